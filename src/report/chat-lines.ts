import { Key } from '../journal/key.js';
import { asChatMessage, asChatTools, withIds } from '../models/conversation.js';
import { moveFilesToUser } from '../models/message-files.js';
import type { Message } from '../models/model.js';
import type { RunTrace, TraceEffect } from './trace.js';
import { replyIn, sentIn } from './trace.js';

/** A line for each call that was answered: its whole conversation and its reply, in OpenAI's chat format. */
export function* chatLines(trace: RunTrace): Generator<string> {
  const withData = (message: Message): Message => ({
    ...message,
    parts: message.parts?.map((part) => ({ ...part, data: trace.files?.[part.$file] })),
  });
  for (const { agent, effects } of trace.steps) {
    for (const effect of effects) {
      const answer = answerIn(effect);
      if (!answer) continue;
      const tools = trace.settings[effect.call?.settings ?? -1]?.tools ?? [];
      const line = {
        messages: [...moveFilesToUser(sentIn(trace, effect).map(withData)), answer].map(asChatMessage),
        tools: asChatTools(tools),
        agent,
        key: effect.key,
      };
      yield `${JSON.stringify(line)}\n`;
    }
  }
}

/** A call's reply, as the message that a later call would have. */
export function answerIn(effect: TraceEffect): Message | undefined {
  const reply = replyIn(effect);
  const toolCalls = reply?.toolCalls && withIds(reply.toolCalls, Key.parse(effect.key).parent);
  return reply && { role: 'assistant', content: reply.text, toolCalls };
}
