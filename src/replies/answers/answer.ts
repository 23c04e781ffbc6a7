import { asText, isObject, type Json, jsonOrText, parseExactly } from '../../base/json.js';
import { unfenced } from '../json-values.js';
import { type Kind, UNCLEAR } from './kind.js';
import { choiceKind, yesNoKind } from './labels.js';
import { mathKind } from './math.js';
import { numberKind } from './number.js';
import { placesIn } from './places.js';
import { sentencesOf } from './prose.js';
import { textKind } from './text.js';

export const KINDS = { number: numberKind, choice: choiceKind, 'yes-no': yesNoKind, math: mathKind, text: textKind };
export type KindName = keyof typeof KINDS;

/** An answer in its bare spelling. It is inferred if the reply does not say that this is its answer. */
export type Answer = { text: string; isInferred: boolean };

/** An output, and what else is known of it. The gold is not, so it cannot sway the reading. */
export interface AnswerSource {
  output: Json;
  /** The run's input, whose numbers a reply may only be repeating. */
  input: Json;
  isCutOff: boolean;
  /** What `(extract …)` found. Null if it found nothing, and absent if there is no pattern. */
  extracted?: string | null;
  /** Only a bare answer counts. */
  isStrict?: boolean;
}

/** Gives nothing if the output is unparsed. */
export function readAnswer(name: KindName, source: AnswerSource): Answer | undefined {
  const kind = KINDS[name];
  const { extracted, isCutOff, isStrict } = source;
  const text = extracted ?? textOf(source.output);
  if (isStrict || extracted === null) return stated(kind.bare(text));

  const given = givenText(source.input);
  const places = placesIn(text);
  for (const [at, place] of places.entries()) {
    // A sentence that the cut ran through might have gone on to say anything.
    const isUnfinished =
      isCutOff && sentencesOf(place.text).length === 1 && text.trimEnd().endsWith(place.text.slice(-20));
    const found = place.mayBeHeading || isUnfinished ? kind.bare(place.text) : kind.marked(place.text, given);
    if (found === UNCLEAR) return undefined;
    // A later marker with nothing after it may be small talk, or may take the answer back.
    if (found !== undefined)
      return at > 0 && isCutOff ? undefined : { text: found, isInferred: at > 0 || place.mayBeHeading === true };
  }
  const whole = kind.bare(text) ?? (extracted === undefined ? undefined : kind.marked(text, given));
  if (whole !== undefined || isCutOff) return stated(whole);
  const inferred = kind.inferred(text, given);
  return typeof inferred === 'string' ? { text: inferred, isInferred: true } : undefined;
}

function stated(text: ReturnType<Kind['marked']>): Answer | undefined {
  return typeof text === 'string' ? { text, isInferred: false } : undefined;
}

/** An output with fields has its answer in the one named `answer`, or in its only one. A search's is its last step. */
export function textOf(output: Json): string {
  if (Array.isArray(output) && output.length === 1) return textOf(output[0] ?? null);
  if (Array.isArray(output) && output.every((step) => typeof step === 'string')) return output.join('\n');
  const fields = typeof output === 'string' ? jsonOrText(unfenced(output), parseExactly) : output;
  if (!isObject(fields)) return asText(output);
  const names = Object.keys(fields);
  const name = names.length === 1 ? names[0] : names.find((each) => /^(?:final_?)?answer$/i.test(each));
  return name === undefined ? asText(output) : textOf(fields[name] ?? null);
}

function givenText(input: Json): string {
  if (typeof input !== 'object' || input === null) return asText(input);
  return Object.values(input).map(givenText).join('\n');
}
