import { sha256 } from '../base/hash.js';
import { copy, isObject } from '../base/json.js';
import type { Key } from '../journal/key.js';
import { messageId } from '../journal/message.js';
import type { Reply, ToolCall } from '../replies/reply.js';
import { asChatContent } from './message-files.js';
import type { Message, ModelOptions, ToolSpec } from './model.js';

/** A conversation is its last message and a link to the rest, so that a new turn costs the same however long it is. */
export interface Conversation {
  id: string;
  message: Message;
  previous: Conversation | null;
  /** The bytes, in base64, of those of the message's files that the record may not have yet. */
  contents?: string[];
}

export function extend(previous: Conversation | null, message: Message): Conversation {
  if (!message.parts) return { id: messageId(previous?.id ?? null, message), message, previous };
  const named = { ...message, parts: message.parts.map(({ data: _, ...part }) => part) };
  const contents = message.parts.flatMap(({ data }) => data ?? []);
  return { id: messageId(previous?.id ?? null, named), message: named, previous, contents };
}

/** Copies of the messages, oldest first. */
export function messagesOf(conversation: Conversation): Message[] {
  const messages: Message[] = [];
  for (let link: Conversation | null = conversation; link; link = link.previous) messages.push(copy(link.message));
  return messages.reverse();
}

export function messageOfReply({ text, providerData }: Reply): Message {
  return { role: 'assistant', content: text, ...(providerData && { providerData }) };
}

/** A message in the form of OpenAI's chat API. */
export function asChatMessage({ role, content, parts, toolCalls, toolCallId = '', name }: Message): object {
  if (role === 'tool') return { role, content, tool_call_id: toolCallId };
  const speaker = name && { name };
  if (!toolCalls) return { role, ...speaker, content: asChatContent({ content, parts }) };
  // Some servers refuse a history with arguments that they cannot parse.
  const tool_calls = toolCalls.map(({ id, name, arguments: given }) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(isObject(given) ? given : {}) },
  }));
  return { role: 'assistant', ...speaker, content, tool_calls };
}

/** Tools as that API and Ollama's take them. Neither wants an empty list. */
export function asChatTools(tools: ToolSpec[]): { type: 'function'; function: ToolSpec }[] | undefined {
  return tools.length > 0 ? tools.map((tool) => ({ type: 'function', function: tool })) : undefined;
}

/** The options of sampling, by the names that those two APIs share. */
export function asSamplingFields(options: ModelOptions): object {
  return {
    temperature: options.temperature,
    top_p: options.topP,
    top_k: options.topK,
    frequency_penalty: options.frequencyPenalty,
    presence_penalty: options.presencePenalty,
    stop: options.stop,
  };
}

/** A server's own ids are random, even with a seed, so they come from the key of the step that asked. */
export function withIds(calls: ToolCall[], key: Key): NonNullable<Message['toolCalls']> {
  return calls.map((call, at) => ({ ...call, id: sha256(`${key.text}/${at}`).slice(0, 9) }));
}
