import type { Json, JsonObject } from '../base/json.js';
import { isObject, roundFloatNoise } from '../base/json.js';

/** `logprob` is the natural logarithm of the token's probability. */
export type TokenChance = { token: string; logprob: number };

/** One token of a reply, with the likeliest tokens at its place. */
export type TokenLogprobs = TokenChance & { top: TokenChance[] };

/** How one token's probability falls on some labels. A label that is not among the likeliest tokens has null. */
type LabelChances = { probabilities: Record<string, number | null>; confidence: number | null };

/** OpenAI's value for a token that is all but impossible. JSON has no infinity. */
const LEAST_LOGPROB = -9999;

/** Reads a list of tokens as the chat APIs give it, or the parallel lists of OpenAI's older Completions. */
export function parseLogprobs(given: unknown): TokenLogprobs[] {
  if (Array.isArray(given)) return given.filter(isChance).map((each) => addTop(each, each.top ?? each.top_logprobs));
  if (!isObject(given)) return [];
  const { content, tokens, token_logprobs: own, top_logprobs: tops } = given;
  if (!Array.isArray(tokens)) return Array.isArray(content) ? parseLogprobs(content) : [];
  const at = (list: Json | undefined, index: number): Json => (Array.isArray(list) ? (list[index] ?? null) : null);
  return parseLogprobs(tokens.map((token, index) => ({ token, logprob: at(own, index), top: at(tops, index) })));
}

function isChance(value: unknown): value is JsonObject & { token: string } {
  return isObject(value) && typeof value.token === 'string' && 'logprob' in value;
}

function addTop(own: JsonObject & { token: string }, top: Json | undefined): TokenLogprobs {
  const listed: unknown[] = isObject(top)
    ? Object.entries(top).map(([token, logprob]) => ({ token, logprob }))
    : [top ?? []].flat();
  const likeliest = listed.filter(isChance).map(readChance);
  return { ...readChance(own), top: likeliest.sort((left, right) => right.logprob - left.logprob) };
}

function readChance({ token, logprob }: JsonObject & { token: string }): TokenChance {
  return { token, logprob: Number.isFinite(logprob) ? Math.min(0, logprob as number) + 0 : LEAST_LOGPROB };
}

/** "A" and " A" count for the same label. The probabilities of the labels that are there add up to 1. */
export function weighLabels(first: TokenLogprobs | undefined, labels: string[]): LabelChances {
  const top = first?.top ?? [];
  const tokens = !first || top.some(({ token }) => token === first.token) ? top : [...top, first];
  const masses = labels.map((label) =>
    tokens
      // Some servers give a token as their vocabulary spells it, with a mark for the space.
      .filter(({ token }) => token.replace(/^[▁Ġ]/, '').trim() === label)
      .reduce((sum, { logprob }) => sum + Math.exp(logprob), 0),
  );
  const total = masses.reduce((sum, mass) => sum + mass, 0);
  const shares = masses.map((mass) => (mass > 0 ? roundFloatNoise(mass / total) : null));
  return {
    probabilities: Object.fromEntries(labels.map((label, at) => [label, shares[at] ?? null])),
    confidence: total > 0 ? Math.max(...shares.map((share) => share ?? 0)) : null,
  };
}

/** The probability of a whole reply. */
export function computeLikelihood(logprobs: TokenLogprobs[]): number {
  return roundFloatNoise(Math.exp(logprobs.reduce((sum, { logprob }) => sum + logprob, 0)));
}
