// Servers agree on no codes for these faults, so they are known by their words.

import type { Model, ModelRequest } from '../../model.js';
import { removeQuotations } from './own-words.js';

/** An error of a server. */
export interface Complaint {
  /** An error in the middle of a stream may have none. */
  status: number | undefined;
  headers?: Headers | undefined;
  /** As the server gave it, to be shown. */
  message: string;
  /** Its codes, and its message without what that quotes. Only these may decide what it means. */
  words: string;
  /** The chat request that it answers. */
  request: ModelRequest | undefined;
  /** A web page or plain text may be a proxy's. */
  isJson: boolean;
}

/** What a server was asked for: a chat, or the embedding of a text. */
export type Asked = ModelRequest | string | undefined;

const CODE = /"(?:code|error_code|type|reason)"\s*:\s*"([\w.-]+)"/g;
const CONTEXT = /context[ _-]?(length|window|size|limit)|maximum context|maximum model length|max_model_len/i;
const EXCESS = /exceed|too (long|large|many)|(longer|larger|greater) than|maximum|overflow/i;
const LONG_PROMPT =
  /(prompt|input|message|request)s? (is |are )?too long|input length exceeds|reduce the length|exceeds? the maximum number of tokens|maximum prompt length|`inputs` (tokens \+|must have less)/i;
const OUT_OF_MEMORY = /memory|allocat/i;
const FILTERED =
  /content[ _-]?(filter(?!_error)|policy|management|moderation)|ResponsibleAIPolicy|(input|prompt|content|message|output|response|text)s? (was|were|is|has been) flagged|data_inspection_failed/i;
const MALFORMED_CALL =
  /error parsing tool call|tool_use_failed|failed to (parse (the )?(tool|function) call|call a function)|malformed_function_call/i;

export function readComplaint(
  model: Model,
  asked: Asked,
  { body, ...given }: Pick<Complaint, 'status' | 'headers' | 'message'> & { body: string },
): Complaint {
  const request = typeof asked === 'object' ? asked : undefined;
  const { body: extra = {}, stop } = model.options;
  const sent = [
    model.name,
    stop,
    Object.entries(extra),
    request?.messages.map(({ content, toolCalls, providerData }) => [content, toolCalls, providerData]) ?? asked,
    request?.tools,
    request?.schema,
  ];
  const codes = [...body.matchAll(CODE)].map(([, code]) => code);
  const words = [...codes, removeQuotations(given.message, sent)].join(' ');
  return { ...given, words, request, isJson: /^\s*[{[]/.test(body) };
}

export function saysTooLong({ status, words }: Complaint): boolean {
  if (![400, 413, 422, 500].includes(status ?? 0) || OUT_OF_MEMORY.test(words)) return false;
  return LONG_PROMPT.test(words) || (CONTEXT.test(words) && EXCESS.test(words));
}

/** llama.cpp says so to all the requests in flight, once they have filled the cache that they share. */
export function saysCrowded({ words }: Complaint): boolean {
  return /context size has been exceeded/i.test(words);
}

export function saysFiltered({ status, words, isJson }: Complaint): boolean {
  return isJson && [undefined, 400, 403, 422, 451].includes(status) && FILTERED.test(words);
}

export function saysMalformedCall({ status, words, request }: Complaint): boolean {
  if (![undefined, 400, 422, 500].includes(status)) return false;
  // Where no tool was offered, it is llama.cpp's own parser that has failed on plain text.
  return MALFORMED_CALL.test(words) || (Boolean(request?.tools.length) && /failed to parse input at pos/i.test(words));
}

/** Gemini and xAI say so with a 400. */
export function saysBadKey({ words }: Complaint): boolean {
  return /API key not valid|API_KEY_INVALID|Incorrect API key/.test(words);
}

export function saysNoCredit({ status, words }: Complaint): boolean {
  return status === 402 || /insufficient_quota|credit balance is too low/i.test(words);
}
