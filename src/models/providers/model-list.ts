import { isObject, type Json, type JsonObject, jsonOrText } from '../../base/json.js';
import { suggest } from '../../base/text.js';
import { findServerName, hostOf, isRemote } from '../hosts/hosts.js';
import { keyOf, keyVariableOf } from '../hosts/keys.js';
import { type Model, ModelError } from '../model.js';
import { statusError } from './errors/server-errors.js';
import { readComplaint } from './errors/server-words.js';
import { fetchFor, rootCause } from './http/http.js';

type Headers = Record<string, string>;

/** How the services that do not take a bearer token want their key. */
const KEY_HEADERS: Record<string, (key: string) => Headers> = {
  anthropic: (key) => ({ 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
  google: (key) => ({ 'x-goog-api-key': key }),
};

/** Asks a server for its list of models, which no service charges for. */
export async function findInModelList(model: Model, signal: AbortSignal): Promise<string> {
  const [host, key] = [hostOf(model), keyOf(model)];
  if (
    key === undefined &&
    isRemote(model) &&
    model.host === undefined &&
    !model.headers &&
    !process.env[model.provider.server?.hostVariable ?? '']
  )
    throw new ModelError(`${keyVariableOf(model)} is not set. Set it to the API key, here or in .env.`);
  if (!host.startsWith('http')) return 'its package and key are there, but its server was not asked';
  const get = (path: string): Promise<Response> =>
    askServer(model, path, signal).catch((error: unknown) => {
      if (error instanceof ModelError) throw error;
      throw new ModelError(`Cannot reach ${host} (${rootCause(error)}). Start its server, or correct the host.`);
    });
  const response = await get('models');
  const body = await response.text();
  if (!response.ok && ![404, 405].includes(response.status))
    throw statusError(model, readComplaint(model, undefined, { status: response.status, message: body, body }));
  const names = response.ok ? namesIn(jsonOrText(body)) : [];
  if (names.length === 0) return `${host} answers, but lists no models, so the name was not checked`;
  const name = findServerName(model);
  // A list may come in pages, and leaves aliases out.
  if (names.includes(name) || names.includes(`${name}:latest`) || (await get(`models/${name}`)).ok)
    return `${host} has it`;
  throw new ModelError(`${host} does not list the model "${name}".${suggest(name, names)}`);
}

export function askServer(model: Model, path: string, signal: AbortSignal): Promise<Response> {
  const key = keyOf(model);
  const asHeaders =
    KEY_HEADERS[model.provider.priceId ?? ''] ?? ((token): Headers => ({ authorization: `Bearer ${token}` }));
  const send = fetchFor(model, signal, false);
  return send(`${hostOf(model)}/${path}`, { method: 'GET', headers: key ? asHeaders(key) : {} });
}

export function listEntries(body: Json): JsonObject[] {
  const list = isObject(body) ? (body.data ?? body.models) : body;
  return Array.isArray(list) ? list.filter(isObject) : [];
}

function namesIn(body: Json): string[] {
  return listEntries(body).map(({ id, name }) => String(id ?? name).replace(/^models\//, ''));
}
