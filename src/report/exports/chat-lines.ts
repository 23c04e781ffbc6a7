import { listFiles } from '../../journal/files/file-ref.js';
import { FileStore } from '../../journal/files/file-store.js';
import { Key } from '../../journal/key.js';
import { asChatMessage, asChatTools, withIds } from '../../models/conversation.js';
import { moveFilesToUser } from '../../models/message-files.js';
import type { Message } from '../../models/model.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import {
  listReportedTrials,
  listScoreCells,
  nameTrial,
  readReportedTrial,
} from '../../records/tables/reported-trials.js';
import { Arrangement } from '../traces/arrangement.js';
import type { RunTrace, TraceEffect } from '../traces/trace.js';
import { replyIn, sentIn } from '../traces/trace.js';

/** A line for each call that was answered: its whole conversation and its reply, in OpenAI's chat format. */
export function* chatLines(
  trace: Pick<RunTrace, 'steps' | 'messages' | 'settings' | 'files'>,
  trial: object = {},
): Generator<string> {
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
        written: effect.written,
        ...trial,
      };
      yield `${JSON.stringify(line)}\n`;
    }
  }
}

/** The same for each trial, with its place and its scores. */
export function* renderSweepChat(record: SweepRecord): Generator<string> {
  const store = FileStore.open(record.folder);
  for (const trial of listReportedTrials(record)) {
    const arranged = new Arrangement();
    readReportedTrial(record, trial, arranged);
    const { steps, messages, settings } = arranged;
    const named = listFiles(messages.map(({ parts }) => parts));
    const files = Object.fromEntries(named.map((file) => [file.$file, store.withData(file).data]));
    const cells = { ...nameTrial(record, trial), ...listScoreCells(record, trial.event) };
    yield* chatLines({ steps, messages, settings, files }, cells);
  }
}

/** A call's reply, as the message that a later call would have. */
export function answerIn(effect: TraceEffect): Message | undefined {
  const reply = replyIn(effect);
  const toolCalls = reply?.toolCalls && withIds(reply.toolCalls, Key.parse(effect.key).parent);
  return reply && { role: 'assistant', content: reply.text, toolCalls };
}
