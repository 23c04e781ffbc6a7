// What a server's list of models tells of the weights behind a name.

import { hashJson } from '../../base/hash.js';
import { isObject, type Json, type JsonObject, jsonOrText } from '../../base/json.js';
import { hasListPrice } from '../cost/prices.js';
import { findServerName, hostOf, isRemote } from '../hosts/hosts.js';
import type { Identity } from '../identity.js';
import type { Model } from '../model.js';
import { UNTOLD } from '../origin.js';
import { askServer, listEntries } from './model-list.js';

const TIMEOUT_MS = 10_000;
const NO_SUCH_PATH = [404, 405, 501];
/** llama.cpp's. The size of its context is left out, since a restart may change that alone. */
const SIZES = ['n_params', 'size', 'n_vocab', 'n_embd', 'vocab_type'];
/** The owners that servers of weights name in their lists. The last is Ollama's. */
const WEIGHT_SERVERS = ['vllm', 'llamacpp', 'sglang', 'library'];

/** Gives nothing if the server cannot say now, as while it is down or loading. A call then finds out why. */
export async function identifyByList(model: Model, signal: AbortSignal): Promise<Identity | undefined> {
  if (isKnownService(model)) return { digest: '', version: '' };
  // The call that follows a list that never comes must still have time.
  const timeoutMs = Math.min(TIMEOUT_MS, (model.timeoutS * 1000) / 4);
  // Node 20 may collect an `AbortSignal.timeout` that only `AbortSignal.any` holds, which then never fires.
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  try {
    const response = await askServer(model, 'models', AbortSignal.any([signal, timeout.signal]));
    const body = await response.text();
    if (!response.ok && !NO_SUCH_PATH.includes(response.status)) return undefined;
    const list = response.ok ? jsonOrText(body) : null;
    const entries = listEntries(list);
    const digest = computeDigest(model, entries);
    const { entry } = findEntry(model, entries);
    const lacksImages = saysNoImages(entry, list) || undefined;
    const hasOwnWeights = WEIGHT_SERVERS.includes(String(entry?.owned_by)) || undefined;
    return digest === undefined ? undefined : { digest, version: '', lacksImages, hasOwnWeights };
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

/** No such service tells of its weights, so none is asked. */
function isKnownService(model: Model): boolean {
  const [host, usual] = [hostOf(model), model.provider.server?.defaultHost];
  if (!host.startsWith('http') || new URL(host).origin === usual) return true;
  return model.provider.priceId === undefined && isRemote(model) && hasListPrice(model);
}

function findEntry(model: Model, entries: JsonObject[]): { entry?: JsonObject; named?: JsonObject } {
  const name = findServerName(model);
  const named = entries.find(({ id }) => id === name || id === `${name}:latest`);
  // A server with one model may answer to any name.
  return { entry: named ?? (entries.length === 1 ? entries[0] : undefined), named };
}

/** Gateways list what a model takes in. llama.cpp has a second list, in the form of Ollama's. */
function saysNoImages(entry: JsonObject | undefined, list: Json): boolean {
  const takes = isObject(entry?.architecture) && entry.architecture.input_modalities;
  if (Array.isArray(takes)) return !takes.includes('image');
  const [own] = entry?.owned_by === 'llamacpp' && isObject(list) ? listEntries(list.models ?? null) : [];
  return Array.isArray(own?.capabilities) && !own.capabilities.includes('multimodal');
}

function computeDigest(model: Model, entries: JsonObject[]): string | undefined {
  const { entry, named } = findEntry(model, entries);
  if (!entry) return UNTOLD;
  const isLoading = entry.owned_by === 'llamacpp' && entry.meta === null;
  if (isLoading) return undefined;
  const signs = listSigns(entry);
  return named && signs.length === 0 ? UNTOLD : hashJson([entry.id ?? null, signs]).slice(0, 32);
}

/** Only the fields that change with the weights, and with nothing else. */
function listSigns({ id, root, parent, digest, meta, status, created, owned_by: owner }: JsonObject): Json[] {
  return [
    // vLLM gives the path that it loaded. Hosted services only repeat the name there.
    (root !== id || owner === 'vllm') && root,
    parent,
    digest,
    // A router of llama.cpp gives a status, and the sizes only while the model is loaded.
    ...(isObject(meta) && !status ? SIZES.map((field) => meta[field]) : []),
    // Ollama gives the time at which the model was made. Others give that of the request.
    owner === 'library' && created,
  ].flatMap((sign) => sign || []);
}
