import { jsonrepair } from 'jsonrepair';
import { asText, canonicalJson, isObject, type Json, jsonOrText, parseExactly } from '../../base/json.js';
import { type Found, jsonValuesIn, unfenced } from '../json-values.js';
import type { AnswerSource, Reading } from './answer.js';
import { MAX_DISPUTED } from './kind.js';
import { findPlaces } from './places.js';

const MAX_MENDED_CHARACTERS = 20_000;

/** JSON with sorted keys, so that equal values have equal spellings. Nothing, if the text is not one value. */
export function spellJson(text: string): string | undefined {
  const inner = unfenced(text);
  const value = jsonOrText(inner, parseExactly);
  if (value !== inner) return canonicalJson(value);
  const [only] = jsonValuesIn(inner).found;
  return only?.start === 0 && only.end === inner.length ? spellFound(inner, only) : spellMended(inner);
}

/** An object with comments, unquoted keys or Python's constants. One that was cut off must not be completed. */
function spellMended(text: string): string | undefined {
  if (text.length > MAX_MENDED_CHARACTERS || !/^\{[^{}]{1,200}:.*\}$/s.test(text)) return undefined;
  if (text.split('{').length !== text.split('}').length) return undefined;
  try {
    const value = parseExactly(jsonrepair(text));
    return isObject(value) ? canonicalJson(value) : undefined;
  } catch {
    return undefined;
  }
}

/** The whole output, else what follows its last marker, else its only fenced block, else its last object or list. */
export function readJsonAnswer({ output, extracted, isCutOff, isStrict }: AnswerSource): Reading {
  const text = extracted ?? asText(output);
  const read = (answer: string | undefined, isInferred = false, disputed: string[] = []): Reading => ({
    ...(answer !== undefined && { answer: { text: answer, isInferred } }),
    disputed,
    near: '',
    listAlternatives: () => ({ unmarked: listAnswerField(answer), spelling: [] }),
  });
  const whole = spellJson(text);
  if (whole !== undefined || isStrict || extracted === null) return read(whole);

  const { found, endsInsideOne } = jsonValuesIn(text);
  // Beside other values, one like `[1]` is only a reference.
  const others = found.filter(({ start, end }) => !/^\[\d{0,3}\]$/.test(text.slice(start, end)));
  const values = others.length > 0 ? others : found;
  const place = findPlaces(text)
    .filter(({ at }) => !found.some(({ start, end }) => at > start && at < end))
    .at(0);
  const marked = place && spellJson(place.text.replace(/^[\s*`]+|[\s*`.]+$/g, ''));
  const next = place && values.find(({ start }) => start > place.at);
  const blocks = text.split('```');
  const fenced = blocks.length === 3 ? spellJson((blocks[1] ?? '').replace(/^\w*/, '')) : undefined;
  const stated = marked ?? (next && spellFound(text, next)) ?? fenced;
  const spellings = values.slice(-MAX_DISPUTED - 1).map((each) => spellFound(text, each));
  const answer = stated ?? (isCutOff || endsInsideOne ? undefined : spellings.at(-1));
  const disputed = new Set(stated === undefined ? spellings.filter((each) => each !== answer) : []);
  return read(answer, stated === undefined, [...disputed]);
}

/** Whole numbers too large for a double are kept exact. */
function spellFound(text: string, { start, end, value }: Found): string {
  const source = text.slice(start, end);
  const exact = jsonOrText(source, parseExactly);
  return canonicalJson(exact === source ? value : exact);
}

/** An object may only wrap the value that was asked for. */
function listAnswerField(spelling: string | undefined): string[] {
  const value: Json = spelling === undefined ? null : jsonOrText(spelling);
  return isObject(value) && value.answer !== undefined ? [canonicalJson(value.answer)] : [];
}
