// A reply as the items of the Responses API, and as the events of its stream.

import { asText, type Json } from '../../../base/json.js';
import type { ErrorFields } from '../errors.js';
import { findCustomInput, writeLogprobs } from '../openai-common.js';
import { type Answer, type Choice, type ServerEvent, writeEvents } from '../protocol.js';
import type { OfferedTool } from './tools.js';

type Part =
  { type: 'output_text'; text: string; annotations: []; logprobs: object[] } | { type: 'refusal'; refusal: string };
type Summary = { type: 'summary_text'; text: string };
type Call = { call_id: string; name: string; namespace?: string };

type OutputItem = { id: string; status?: string } & (
  | { type: 'reasoning'; summary: [Summary]; encrypted_content?: string }
  | { type: 'message'; role: 'assistant'; content: [Part] }
  | ({ type: 'function_call'; arguments: string } & Call)
  | ({ type: 'custom_tool_call'; input: string } & Call)
  | { type: 'tool_search_call'; call_id: string; execution: 'client'; arguments: Json }
);

export type Response = { id: string; status: string; output: OutputItem[]; [field: string]: unknown };

/** What a request wants of its reply. */
export type Wanted = { offered: OfferedTool[]; rivals: number | undefined; hasEncryptedReasoning: boolean };

/** `head` has the fields that only repeat the request. */
export function writeResponse(head: object, answer: Answer, wanted: Wanted): Response {
  const { id, inputTokens, outputTokens, cachedTokens, reasoningTokens } = answer;
  const choice = answer.choices[0] as Choice;
  const status = choice.reply.truncated ? 'incomplete' : 'completed';
  return {
    ...head,
    id: `resp_${id}`,
    status,
    error: null,
    incomplete_details: choice.reply.truncated ? { reason: 'max_output_tokens' } : null,
    output: writeItems(id, choice, status, wanted),
    usage: {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: cachedTokens, cache_write_tokens: 0 },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: reasoningTokens },
      total_tokens: inputTokens + outputTokens,
    },
  };
}

function writeItems(id: string, { reply, toolCalls }: Choice, status: string, wanted: Wanted): OutputItem[] {
  const { text, thinking, refusal } = reply;
  const items: OutputItem[] = [];
  if (thinking)
    items.push({
      type: 'reasoning',
      id: `rs_${id}`,
      summary: [{ type: 'summary_text', text: thinking }],
      ...(wanted.hasEncryptedReasoning && { encrypted_content: id }),
    });
  if (text !== '' || toolCalls.length === 0) {
    const logprobs = wanted.rivals === undefined ? [] : writeLogprobs(reply, wanted.rivals);
    const part: Part =
      refusal === undefined ? { type: 'output_text', text, annotations: [], logprobs } : { type: 'refusal', refusal };
    items.push({ type: 'message', id: `msg_${id}`, role: 'assistant', status, content: [part] });
  }
  for (const { id: call_id, name, arguments: given } of toolCalls) {
    const tool = wanted.offered.find(({ spec }) => spec.name === name);
    const call = { call_id, name: tool?.name ?? name, namespace: tool?.namespace, status };
    if (tool?.type === 'custom')
      items.push({ type: 'custom_tool_call', id: `ctc_${call_id}`, ...call, input: findCustomInput(given) });
    else if (tool?.type === 'tool_search')
      items.push({
        type: 'tool_search_call',
        id: `tsc_${call_id}`,
        call_id,
        status,
        execution: 'client',
        arguments: given,
      });
    else items.push({ type: 'function_call', id: `fc_${call_id}`, ...call, arguments: asText(given) });
  }
  return items;
}

export function streamResponse(response: Response): string {
  const events = response.output.flatMap((item, output_index): ServerEvent[] => {
    const { start, steps } = splitItem(item);
    return [
      { type: 'output_item.added', output_index, item: start },
      ...steps.map((step) => ({ ...step, output_index, item_id: item.id })),
      { type: 'output_item.done', output_index, item },
    ].map((event) => ({ ...event, type: `response.${event.type}` }));
  });
  return writeStream(response, events);
}

export function streamFailure(head: object, error: ErrorFields): string {
  const { code, message, param } = error;
  const response = { ...head, id: 'resp_failed', status: 'failed', error: { code, message }, output: [], usage: null };
  // The documented form has the fields at the top, and clients look for them under `error`.
  return writeStream(response, [{ type: 'error', code, message, param, error }]);
}

function writeStream(response: Response, events: ServerEvent[]): string {
  const begun = { ...response, status: 'in_progress', error: null, incomplete_details: null, output: [], usage: null };
  const all = [
    { type: 'response.created', response: begun },
    { type: 'response.in_progress', response: begun },
    ...events,
    { type: `response.${response.status}`, response },
  ];
  return writeEvents(all.map((event, sequence_number) => ({ ...event, sequence_number })));
}

/** An item as a stream has it: empty at first, and then filled. */
function splitItem(item: OutputItem): { start: object; steps: ServerEvent[] } {
  const begun = { ...item, status: 'in_progress' };
  if (item.type === 'tool_search_call') return { start: begun, steps: [] };
  if (item.type === 'function_call')
    return {
      start: { ...begun, arguments: '' },
      steps: fill('function_call_arguments', 'arguments', item.arguments, { name: item.name }),
    };
  if (item.type === 'custom_tool_call')
    return { start: { ...begun, input: '' }, steps: fill('custom_tool_call_input', 'input', item.input) };
  if (item.type === 'reasoning') {
    const [part] = item.summary;
    const steps = [
      { type: 'reasoning_summary_part.added', part: { ...part, text: '' } },
      ...fill('reasoning_summary_text', 'text', part.text),
      { type: 'reasoning_summary_part.done', part },
    ];
    return { start: { ...item, summary: [] }, steps: steps.map((step) => ({ ...step, summary_index: 0 })) };
  }
  const [part] = item.content;
  const isText = part.type === 'output_text';
  const steps = [
    { type: 'content_part.added', part: isText ? { ...part, text: '', logprobs: [] } : { ...part, refusal: '' } },
    ...(isText
      ? fill('output_text', 'text', part.text, { logprobs: part.logprobs })
      : fill('refusal', 'refusal', part.refusal)),
    { type: 'content_part.done', part },
  ];
  return { start: { ...begun, content: [] }, steps: steps.map((step) => ({ ...step, content_index: 0 })) };
}

function fill(kind: string, field: string, text: string, more: object = {}): ServerEvent[] {
  return [
    { type: `${kind}.delta`, delta: text, ...more },
    { type: `${kind}.done`, [field]: text, ...more },
  ];
}
