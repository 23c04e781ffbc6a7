import type { Json } from '../base/json.js';
import { isObject, jsonOrText, roundFloatNoise } from '../base/json.js';
import { findColumn } from '../records/rows/columns.js';
import type { OutputSource } from '../records/runs/output-source.js';
import { computeLikelihood, parseLogprobs } from '../replies/logprobs.js';
import { numberIn } from '../syntax/form.js';

/** `likelihood`, `share`, or the path of a field of the output. Without one, it is the first that the output has. */
export type ConfidenceSource = string | undefined;

/** Null, unless it is from 0 to 1. */
export function findConfidence(
  wanted: ConfidenceSource,
  output: Json,
  { reply, details }: OutputSource,
): number | null {
  const found =
    wanted === undefined
      ? (readField(details, 'confidence') ?? readShare(details) ?? readField(output, 'confidence'))
      : wanted === 'likelihood'
        ? readLikelihood(reply, details)
        : wanted === 'share'
          ? readShare(details)
          : readField(output, wanted);
  return found !== undefined && found >= 0 && found <= 1 ? found : null;
}

/** That of a picked label, or else of the whole reply. */
function readLikelihood(reply: Json, details: Json): number | undefined {
  if (isObject(details) && 'probabilities' in details) return readField(details, 'confidence');
  return isObject(reply) && reply.logprobs ? computeLikelihood(parseLogprobs(reply.logprobs)) : undefined;
}

/** A voter that abstained is one more who did not give the winning answer. */
function readShare(details: Json): number | undefined {
  const counts = findColumn(details, 'tally.votes');
  const votes = Array.isArray(counts) ? counts.map(Number) : [];
  const all = votes.reduce((sum, count) => sum + count, Number(findColumn(details, 'abstentions')));
  return votes[0] === undefined ? undefined : roundFloatNoise(votes[0] / all);
}

/** A model may write its number as text, or with a per cent sign. */
function readField(value: Json, path: string): number | undefined {
  const whole = typeof value === 'string' ? jsonOrText(value) : value;
  const field = isObject(whole) ? findColumn(whole, path) : undefined;
  if (typeof field !== 'string') return typeof field === 'number' ? field : undefined;
  const number = numberIn(field.replace(/%\s*$/, '').trim());
  return number !== undefined && field.includes('%') ? roundFloatNoise(number / 100) : number;
}
