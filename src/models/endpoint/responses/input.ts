// The items of a conversation in the Responses API, and the messages that they make.

import * as z from 'zod/mini';
import { type Json, jsonOrText } from '../../../base/json.js';
import { joinSaid, type Said } from '../../message-files.js';
import type { Message, ToolCall } from '../../model.js';
import { joinPieces, type Piece, withToolNames } from '../content.js';
import { readImage } from '../openai-common.js';
import type { Backend } from '../protocol.js';
import { joinName, readTools, TOOL, TOOL_NAME } from './tools.js';

const PART = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['input_text', 'output_text']), text: z.string() }),
  z.object({ type: z.literal('refusal'), refusal: z.string() }),
  z.object({ type: z.literal('input_image'), image_url: z.string(), detail: z.nullish(z.string()) }),
  z.object({ type: z.literal('input_file'), file_data: z.string() }),
]);
const CONTENT = z.union([z.string(), z.array(PART)]);

export const ITEM = z.discriminatedUnion('type', [
  z.object({
    type: z.optional(z.literal('message')),
    role: z.enum(['system', 'developer', 'user', 'assistant']),
    content: CONTENT,
  }),
  z.extend(TOOL_NAME, { type: z.literal('function_call'), call_id: z.string(), arguments: z.string() }),
  z.extend(TOOL_NAME, { type: z.literal('custom_tool_call'), call_id: z.string(), input: z.string() }),
  z.object({ type: z.enum(['function_call_output', 'custom_tool_call_output']), call_id: z.string(), output: CONTENT }),
  // What the provider wants back of it is found by the ids of the calls.
  z.object({ type: z.literal('reasoning') }),
  z.object({ type: z.literal('tool_search_call'), call_id: z.string(), arguments: z.custom<Json>() }),
  z.object({ type: z.literal('tool_search_output'), call_id: z.string(), tools: z.array(TOOL) }),
  z.object({ type: z.literal('additional_tools'), tools: z.array(TOOL) }),
  z.object({ type: z.literal('item_reference'), id: z.string() }),
]);

export type Item = z.infer<typeof ITEM>;

/** The text and the calls of one turn are items of their own here, and one message elsewhere. */
export function readMessages(items: Item[], backend: Backend): Message[] {
  const messages: Message[] = [];
  for (const item of items) {
    const last = messages.at(-1);
    if ('output' in item)
      messages.push({ role: 'tool', ...readContent(item.output, backend), toolCallId: item.call_id });
    else if (item.type === 'tool_search_output') {
      const found = readTools(item.tools, backend).map(({ spec }) => spec.name);
      messages.push({ role: 'tool', content: JSON.stringify(found), toolCallId: item.call_id });
    } else if ('call_id' in item) {
      const call = { id: item.call_id, ...readCall(item) };
      if (last?.role === 'assistant') last.toolCalls = [...(last.toolCalls ?? []), call];
      else messages.push({ role: 'assistant', content: '', toolCalls: [call] });
    } else if ('content' in item) {
      const said = readContent(item.content, backend);
      if (item.role === 'assistant' && last?.toolCalls)
        Object.assign(last, joinSaid([last, said], last.content && said.content && '\n'));
      else messages.push({ role: item.role === 'developer' ? 'system' : item.role, ...said });
    }
  }
  return withToolNames(messages);
}

function readCall(item: Extract<Item, { type: `${string}_call` }>): ToolCall {
  if (item.type === 'tool_search_call') return { name: 'tool_search', arguments: item.arguments ?? {} };
  return { name: joinName(item), arguments: 'input' in item ? { input: item.input } : jsonOrText(item.arguments) };
}

function readContent(content: z.infer<typeof CONTENT>, backend: Backend): Said {
  return typeof content === 'string' ? { content } : joinPieces(content.map((part) => readPart(part, backend)));
}

function readPart(part: z.infer<typeof PART>, backend: Backend): Piece {
  if (part.type === 'input_image') return readImage(part.image_url, part.detail, backend);
  if (part.type === 'input_file') return { data: part.file_data };
  return { text: part.type === 'refusal' ? part.refusal : part.text };
}
