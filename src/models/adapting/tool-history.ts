// Bedrock refuses tool calls in a request that offers no tools, and its package drops them with their results. Newer
// Claude models refuse their own thinking once the tools have changed. Sending the tools with `tool_choice: none` would
// not do: Bedrock has no such choice, and other servers ignore it.
// `wording.ts` has a sample that reaches each text here, so that an edit changes the hash of a request.

import { joinSaid, onlyFiles } from '../message-files.js';
import type { Message, ModelRequest } from '../model.js';

const ANSWER_NOW = 'You can use no more tools. Give your answer now.';

/** A request's messages. If it offers no tools, the calls that were made before are told in words. */
export function retellToolCalls({ messages, tools }: Pick<ModelRequest, 'messages' | 'tools'>): Message[] {
  if (tools.length > 0 || !messages.some(({ toolCalls }) => toolCalls)) return messages;
  const told: Message[] = [];
  let calls: NonNullable<Message['toolCalls']> = [];
  for (const { role, content, parts, toolCalls, toolCallId, name } of messages) {
    calls = toolCalls ?? calls;
    if (role !== 'tool') {
      append(told, { role, ...joinSaid([{ content, parts }]), ...(name && { name }) });
      continue;
    }
    // A call in the model's own turn would be imitated. The quotes keep a result apart from the user's words.
    const call = calls.find(({ id }) => id === toolCallId);
    const called = `${call?.name ?? name} with ${JSON.stringify(call?.arguments ?? {})}`;
    const result = `You called the tool ${called}. It returned: ${JSON.stringify(content)}`;
    append(told, { role: 'user', ...joinSaid([result, onlyFiles({ content, parts })]) });
  }
  if (messages.at(-1)?.role === 'tool') append(told, { role: 'user', content: ANSWER_NOW });
  return told;
}

/** Some services want the roles to alternate, and refuse a blank message. */
function append(messages: Message[], message: Message): void {
  if (message.content.trim() === '' && !message.parts) return;
  const last = messages.at(-1);
  if (last?.role === message.role && last.name === message.name) Object.assign(last, joinSaid([last, message], '\n\n'));
  else messages.push(message);
}
