import { asText, isObject, type Json, jsonOrText, parseExactly } from '../../base/json.js';
import { unfenced } from '../json-values.js';

const ANSWER_NAME = '(?:final[_ ]?|correct[_ ]?)?answer';
const IS_ANSWER_NAME = new RegExp(`^${ANSWER_NAME}$`, 'i');

/** The field of an answer in what is almost JSON. A text ends at the quote before the next field or the closing brace. */
export const ANSWER_FIELD = new RegExp(
  String.raw`(?<=[{,"\n]\s{0,20})(["'])${ANSWER_NAME}\1\s?:\s{0,20}(?:(["'])(.{0,2000}?)\2|(\[.{0,2000}?\]|[^\n]{1,200}?))(?=\s{0,20}(?:,\s{0,20}["'}]|\}(?![^\s\x60,.\]<])|$))`,
  'gis',
);

/** JSON takes the start of `\frac`, `\boxed`, `\times`, `\right` and `\neq` for an escape of its own. */
const SWALLOWED = /[\f\b](?=[a-z])|\t(?=imes|ext|frac|heta|an\b)|\r(?=ight|ho\b)|\n(?=eq\b)/g;

/** An output with fields has its answer in the one named `answer`, or in its only one. A search's is its last step. */
export function findAnswerText(output: Json): string {
  if (Array.isArray(output) && output.length === 1) return findAnswerText(output[0] ?? null);
  if (Array.isArray(output) && output.every((step) => typeof step === 'string')) return output.join('\n');
  const fields = typeof output === 'string' ? jsonOrText(unfenced(output), parseExactly) : output;
  if (!isObject(fields)) return asText(output);
  const names = Object.keys(fields);
  const name =
    names.length === 1
      ? names[0]
      : (names.find((each) => IS_ANSWER_NAME.test(each)) ?? names.find((each) => /^(?:choice|verdict)$/i.test(each)));
  return name === undefined ? asText(output) : findAnswerText(fields[name] ?? null);
}

export function restoreLatex(text: string): string {
  return text.replace(SWALLOWED, (control) => JSON.stringify(control).slice(1, -1));
}

/** The text of a field whose backslashes may or may not have been doubled. */
export function unescapeField(raw: string): string {
  return raw.replace(/\\(?:u([\da-f]{4})|([\\"'/])|n(?![a-z]))/g, (_, code?: string, sign?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (sign ?? '\n'),
  );
}

/** A reply that opens a JSON object and never closes it was cut off, whatever its server said. */
export function isUnclosedObject(text: string): boolean {
  return /^\s*(?:```\w*\s*)?\{\s*"/.test(text) && !/["\d\]el]\s{0,20}\}(?:\s{0,20}(?:```|$)|\s*\n)/.test(text);
}
