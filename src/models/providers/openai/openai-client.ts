// Requests to a server that is compatible with OpenAI's. Its own client takes a fifth of a fast sweep's time.

import { Readable } from 'node:stream';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { asText, isObject, type Json, type JsonObject, jsonOrText } from '../../../base/json.js';
import { VERSION } from '../../../base/package.js';
import type { Arrival } from '../../cost/arrival.js';
import { readIfAllowed } from '../../hosts/allowed-hosts.js';
import { hostOf } from '../../hosts/hosts.js';
import { OPENAI_VARIABLES } from '../../hosts/key-hosts.js';
import { keyOf } from '../../hosts/keys.js';
import type { Model } from '../../model.js';
import { connectionError } from '../errors/server-errors.js';
import { type HttpResponse, headersIn, send } from '../http/http.js';
import { readWholeBody } from '../http/whole-body.js';

/** What a server said in place of an answer. */
export class ServerError extends Error {
  readonly status: number | undefined;

  constructor(
    readonly said: Json,
    status?: number,
    readonly headers?: Headers,
  ) {
    // Gemini sends a list of one, and not every server has the field `error`.
    const first = Array.isArray(said) ? (said[0] ?? said) : said;
    const error = isObject(first) && first.error ? first.error : first;
    super(asText((isObject(error) && error.message) || error) || 'it gave no reason');
    const code = isObject(error) ? asText(error.code) : '';
    // OpenRouter may send an error with the status 200, and the real one as its code.
    this.status = status ?? (/^[45]\d\d$/.test(code) ? Number(code) : undefined);
  }
}

export async function post(
  model: Model,
  path: 'chat/completions' | 'completions' | 'embeddings',
  request: object,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const given = { method: 'POST' as const, headers: headersFor(model), body: JSON.stringify(request), signal };
  const response = await send(model, `${hostOf(model)}/${path}`, given, path !== 'embeddings').catch(
    (error: unknown) => {
      throw connectionError(model, 'The connection to', error);
    },
  );
  if (response.statusCode < 300) return response;
  throw new ServerError(jsonOrText(await response.body.text()), response.statusCode, headersIn(response));
}

/** A web page or an empty body is an answer with nothing in it, but JSON that does not parse was cut off. */
export async function wholeAnswer(response: HttpResponse, arrival?: Arrival): Promise<JsonObject> {
  const text = await readWholeBody(response, arrival);
  return answerIn(text !== '' && String(response.headers['content-type']).includes('json') ? JSON.parse(text) : null);
}

export async function* streamedAnswer({ body }: HttpResponse): AsyncGenerator<JsonObject> {
  const text = (Readable.toWeb(body) as ReadableStream).pipeThrough(new TextDecoderStream());
  for await (const { data } of text.pipeThrough(new EventSourceParserStream())) {
    // The reply is whole and paid for, whatever then becomes of the connection.
    if (data.startsWith('[DONE]')) return;
    if (data.trim() !== '') yield answerIn(JSON.parse(data));
  }
}

function answerIn(value: Json): JsonObject {
  if (!isObject(value)) return {};
  // Some gateways send an empty error beside every answer.
  if (isObject(value.error) ? Object.values(value.error).some(Boolean) : value.error) throw new ServerError(value);
  return value;
}

/** With the variables that OpenAI's own clients read. */
function headersFor(model: Model): Record<string, string> {
  const [organization, project, custom] = OPENAI_VARIABLES.map((name) => readIfAllowed(model, name));
  const key = keyOf(model);
  const headers: Record<string, string> = { accept: 'application/json', 'user-agent': `sim-agent/${VERSION}` };
  if (organization) headers['openai-organization'] = organization.trim();
  if (project) headers['openai-project'] = project.trim();
  for (const [, name = '', value = ''] of custom?.matchAll(/^(.+?):(.*)$/gm) ?? [])
    headers[name.trim().toLowerCase()] = value.trim();
  if (key !== undefined) headers.authorization = `Bearer ${key}`;
  headers['content-type'] = 'application/json';
  return headers;
}
