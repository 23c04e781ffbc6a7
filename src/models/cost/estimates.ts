// The tokens of a try that its server did not count, judged by the tries that it did.

import type { Reply } from '../../replies/reply.js';
import type { Model, ModelRequest, Tokens } from '../model.js';
import { findServedModel } from '../sdk-objects.js';
import type { Arrival } from './arrival.js';
import { BYTES_PER_TOKEN, describePlace } from './prices.js';

const MOST_SAMPLES = 16;
/** About how much more a token of output costs than one of input. It only shares out a service's own bill. */
const OUTPUT_WEIGHT = 4;

/** A chat's request, or a text to embed. */
export type Prompt = Pick<ModelRequest, 'messages' | 'tools' | 'schema'> | string;

/** A call whose tokens were counted. Few are ever needed, so it is measured only then. */
export type Sample = { prompt: Prompt; reply?: Reply; tokens: Tokens };

/** `replyBytes` is absent if the reply was made, but not seen. */
type Size = { promptBytes: number; replyBytes?: number };

const samples = new Map<string, Sample[]>();

/** The latest calls of this process to one model at one host. */
function listSamples(given: Model): Sample[] {
  const place = describePlace(findServedModel(given) ?? given);
  const known = samples.get(place) ?? [];
  samples.set(place, known);
  return known;
}

export function addSample(model: Model, sample: Sample): void {
  const known = listSamples(model);
  if (known.push(sample) > MOST_SAMPLES) known.shift();
}

export function measurePrompt(prompt: Prompt): number {
  if (typeof prompt === 'string') return Buffer.byteLength(prompt);
  // The JSON around each message stands in for the tokens that a chat template adds.
  const parts = [...prompt.messages, ...prompt.tools, ...(prompt.schema ? [prompt.schema] : [])];
  return Buffer.byteLength(JSON.stringify(parts));
}

/** What these tokens would cost at the rate of the service's latest bills, if it sends any. */
export function estimateBill(model: Model, tokens: Tokens): number | undefined {
  return model.price || !findServedModel(model) ? undefined : withBill(tokens, listSamples(model)).billedUsd;
}

export function findLongestReply(model: Model): number {
  return Math.max(0, ...listSamples(model).map(({ tokens }) => tokens.outputTokens));
}

/** By what the model has reported so far. */
export function estimateTry(model: Model, prompt: Prompt, arrival: Arrival): Tokens & Size {
  const known = listSamples(model);
  const size = { promptBytes: measurePrompt(prompt), replyBytes: arrival.replyBytes };
  const outputTokens = typeof prompt === 'string' ? 0 : estimateOutput(model, known, arrival);
  return { ...withBill({ ...estimateInput(known, size.promptBytes), outputTokens }, known), ...size };
}

/**
 * By a later try of the same call, and by nothing else, so that the order of other calls does not matter.
 * The first try filled the cache that later ones read, so it keeps the share of cached tokens that it was given.
 */
export function estimateAgain(earlier: Tokens & Size, later: Sample, isFirst: boolean): Tokens {
  const input = estimateInput([later], earlier.promptBytes);
  const share = (earlier.cachedTokens ?? 0) / Math.max(1, earlier.inputTokens);
  if (isFirst) input.cachedTokens = Math.min(input.cachedTokens ?? 0, Math.round(share * input.inputTokens));
  const outputTokens =
    earlier.replyBytes === undefined ? later.tokens.outputTokens : countStreamed([later], earlier.replyBytes);
  return withBill({ ...input, outputTokens }, [later]);
}

/** Scales the sample that is nearest in size, since a short prompt is mostly its template. */
function estimateInput(known: Sample[], promptBytes: number): Omit<Tokens, 'outputTokens'> {
  const [nearest] = known
    .map(({ prompt, tokens }) => ({ tokens, scale: promptBytes / Math.max(1, measurePrompt(prompt)) }))
    .reverse()
    .sort((a, b) => Math.abs(Math.log(a.scale)) - Math.abs(Math.log(b.scale)));
  if (!nearest) return { inputTokens: Math.ceil(promptBytes / BYTES_PER_TOKEN) };
  const { inputTokens, cachedTokens, cacheWriteTokens, hourCacheWriteTokens, serviceTier } = nearest.tokens;
  const scale = (count = 0): number => Math.round(count * nearest.scale);
  return {
    inputTokens: scale(inputTokens),
    cachedTokens: scale(cachedTokens),
    cacheWriteTokens: scale(cacheWriteTokens),
    hourCacheWriteTokens: scale(hourCacheWriteTokens),
    serviceTier,
  };
}

function estimateOutput({ options: { maxTokens } }: Model, known: Sample[], arrival: Arrival): number {
  const { replyBytes, pieces, unreadBytes, wasSilent } = arrival;
  const counts = known.map(({ tokens }) => tokens.outputTokens);
  const longest = Math.max(0, ...counts);
  if (replyBytes !== undefined)
    return Math.min(Math.max(pieces, countStreamed(known, replyBytes)), Math.max(maxTokens, longest));
  if (known.length === 0) return Math.min(maxTokens, Math.ceil(unreadBytes / BYTES_PER_TOKEN) || maxTokens);
  // A reply that took too long is no shorter than those that came in time.
  return wasSilent ? longest : Math.round(sum(counts) / counts.length);
}

/** Reasoning that is not shown comes before the text, so all of it is paid for once any text has come. */
function countStreamed(known: Sample[], bytes: number): number {
  const hidden = sum(known.map(({ reply, tokens }) => (reply?.thinking ? 0 : (tokens.reasoningTokens ?? 0))));
  const shown = Math.max(0, sum(known.map(({ tokens }) => tokens.outputTokens)) - hidden);
  const shownBytes = sum(known.map(({ reply }) => (reply ? measureReply(reply) : 0)));
  const perByte = shownBytes > 0 ? shown / shownBytes : 1 / BYTES_PER_TOKEN;
  return Math.round(bytes * perByte + hidden / Math.max(1, known.length));
}

function measureReply({ text, thinking = '', refusal = '', toolCalls = [] }: Reply): number {
  const calls = toolCalls.map((call) => call.name + JSON.stringify(call.arguments));
  return Buffer.byteLength(text + thinking + refusal + calls.join(''));
}

/** A service that tells what it charged may have no list price, or another one. */
function withBill(tokens: Tokens, known: Sample[]): Tokens {
  const weigh = ({ inputTokens, outputTokens }: Tokens): number => inputTokens + OUTPUT_WEIGHT * outputTokens;
  const billed = known.map((sample) => sample.tokens).filter(({ billedUsd }) => billedUsd !== undefined);
  if (billed.length === 0) return tokens;
  const rate = sum(billed.map(({ billedUsd = 0 }) => billedUsd)) / Math.max(1, sum(billed.map(weigh)));
  return { ...tokens, billedUsd: rate * weigh(tokens) };
}

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
