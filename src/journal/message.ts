import { sha256 } from '../base/hash.js';
import type { Json, JsonObject } from '../base/json.js';
import { canonicalJson } from '../base/json.js';
import type { FilePart } from './files/file-ref.js';

/** One message of a conversation. */
export type Message = {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string;
  /** Its images and other files, in their order. */
  parts?: FilePart[];
  toolCalls?: { id: string; name: string; arguments: Json }[];
  /** For a tool's result: the call that it answers. */
  toolCallId?: string;
  /** That tool, or in a program's other messages who speaks. */
  name?: string;
  /** What the provider wants back with this message, such as signatures. Only its adapter reads it. */
  providerData?: JsonObject;
};

/** The type checker refuses a field that is missing here. */
const FIELDS = Object.keys({
  role: true,
  content: true,
  parts: true,
  toolCalls: true,
  toolCallId: true,
  name: true,
  providerData: true,
} satisfies Record<keyof Message, true>) as (keyof Message)[];

/** The fields of a message, out of an event that has others too. */
export function pickMessage(source: Message): Message {
  const message: Partial<Record<keyof Message, unknown>> = {};
  for (const field of FIELDS) if (source[field] !== undefined) message[field] = source[field];
  return message as Message;
}

/** A message's id covers the whole conversation up to it. It is part of the journal format. */
export function messageId(previous: string | null, message: Message): string {
  const { role, content, toolCalls, toolCallId, name, providerData, ...others } = pickMessage(message);
  const tools = toolCalls || toolCallId || name ? ` ${JSON.stringify([toolCalls, toolCallId, name])}` : '';
  const data = providerData ? ` ${JSON.stringify(providerData)}` : '';
  const more = Object.keys(others).length > 0 ? ` ${canonicalJson(others)}` : '';
  return sha256(`${previous ?? ''}\n${role}${tools}${data}${more}\n${content}`);
}
