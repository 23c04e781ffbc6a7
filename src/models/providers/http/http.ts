import { Readable } from 'node:stream';
import { codeOf, messageOf } from '../../../base/errors.js';
import type { JsonObject } from '../../../base/json.js';
import { isObject, merged } from '../../../base/json.js';
import type { Arrival } from '../../cost/arrival.js';
import { requireAllowedHost } from '../../hosts/allowed-hosts.js';
import { queryOf } from '../../hosts/hosts.js';
import { headersOf } from '../../hosts/keys.js';
import type { Failure, Model, ModelOptions } from '../../model.js';
import { type Complaint, saysBadKey, saysNoCredit } from '../errors/server-words.js';
import { deliver, type HttpRequest, type HttpResponse } from './delivery.js';
import { readWholeBody } from './whole-body.js';

/** Where Ollama and Gemini keep the fields that others have at the top. */
const NESTED_OPTIONS = ['options', 'generationConfig'];

export type { HttpResponse };

/** Sends a request with the model's query and headers, and waits as long as it takes. For a chat, `omit` and `body` apply too. */
export function send(model: Model, address: string, given: HttpRequest, isChat: boolean): Promise<HttpResponse> {
  const url = new URL(address);
  requireAllowedHost(model, url);
  for (const [name, value] of new URLSearchParams(queryOf(model))) url.searchParams.set(name, value);
  // `request` does not unpack a compressed body.
  const headers: HttpRequest['headers'] = { 'accept-encoding': 'identity', ...given.headers };
  for (const [name, value] of headersOf(model)) headers[name.toLowerCase()] = value;
  const body = isChat ? edited(given.body as string, model.options) : given.body;
  return deliver(url, { method: given.method, signal: given.signal, headers, body });
}

/** `send`, for a client that takes a `fetch`. `onAnswer` is told as soon as a response with a good status begins. */
export function fetchFor(
  model: Model,
  signal: AbortSignal | undefined,
  isChat: boolean,
  onAnswer?: () => void,
  arrival?: Arrival,
): typeof fetch {
  // A missing header or a host that is not allowed is the user's fault, and a client would pass it off as the connection's.
  requireAllowedHost(model);
  headersOf(model);
  return (address, init) => {
    const given = {
      method: (init?.method ?? 'GET') as HttpRequest['method'],
      headers: Object.fromEntries(new Headers(init?.headers)),
      body: init?.body as string | undefined,
      signal: signal ?? init?.signal,
    };
    return send(model, address as string, given, isChat).then((response) => {
      if (response.statusCode < 300) onAnswer?.();
      return asResponse(response, arrival);
    });
  };
}

export function headersIn({ headers }: HttpResponse): Headers {
  const pairs = Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]);
  // `Headers` throws on a value beyond Latin-1.
  return new Headers(pairs.filter(([, value]) => !/[\u0100-\uffff]/.test(value)));
}

async function asResponse(response: HttpResponse, arrival?: Arrival): Promise<Response> {
  const { statusCode: status, headers, body } = response;
  const isStream = status === 200 && !String(headers['content-type']).includes('application/json');
  return new Response(
    isStream ? (Readable.toWeb(body) as ReadableStream) : (await readWholeBody(response, arrival)) || null,
    {
      status,
      headers: headersIn(response),
    },
  );
}

function edited(text: string, { omit, body }: ModelOptions): string {
  if (!omit && !body) return text;
  const request: JsonObject = JSON.parse(text);
  const omitted = new Set(omit?.map(looseName));
  for (const part of [request, ...NESTED_OPTIONS.map((name) => request[name])])
    if (isObject(part)) for (const name of Object.keys(part)) if (omitted.has(looseName(name))) delete part[name];
  return JSON.stringify(merged(request, body ?? {}));
}

/** `top-p`, `top_p` and `topP` are one field. */
function looseName(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '');
}

/** The innermost cause, which for a failed fetch is the only one that says anything. */
export function rootCause(error: unknown): string {
  const cause = (error as { cause?: unknown } | undefined)?.cause;
  return cause ? rootCause(cause) : messageOf(error) || (codeOf(error) ?? 'no cause given');
}

const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|Connect Timeout/;

/** A request that got no answer. If no connection was made, it was never served. */
export function connectionFailure(error: unknown): Failure {
  return { retryable: true, ...(UNREACHABLE.test(rootCause(error)) && { turnedAway: 'unreachable' }) };
}

/** What a status, and the words that came with it, say of another try. */
export function statusFailure(complaint: Complaint): Failure {
  const { status = 0, headers } = complaint;
  if ([401, 403, 404].includes(status) || saysNoCredit(complaint) || saysBadKey(complaint)) return { isFatal: true };
  return retryFailure(status, headers);
}

export function retryFailure(status: number, headers: Headers | undefined): Failure {
  const after = headers?.get('retry-after')?.trim() ?? '';
  const ms = /^\d+(\.\d+)?$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return {
    retryable: status === 408 || status === 429 || status >= 500,
    retryAfterMs: Number.isNaN(ms) ? undefined : Math.max(0, ms),
    turnedAway: status === 429 ? 'rate limit' : status === 503 || status === 529 ? 'busy' : undefined,
  };
}
