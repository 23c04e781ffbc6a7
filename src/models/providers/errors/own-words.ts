// An error may repeat the request. Only what the server says itself may decide what the error means.

import { listTexts } from '../../../base/json.js';

/** A server gives its reason first, and what it repeats may be as long as the prompt. */
const MOST_CHARACTERS = 10_000;
/** So many words in a row are not shared by chance. */
const RUN = 3;

const WORD = /[\p{L}\p{N}_]+/gu;
/** Where a quotation may begin, end or be cut short. */
const BOUNDARY = /(\\(?:u[\da-f]{4}|x[\da-f]{2}|.)|[^\p{L}\p{N}_ -]+)/iu;
/** Pydantic ends an error with the value that it refused, which may be the whole request. */
const REFUSED_VALUE = /(["']input\\?["']\s*:\s*|input_value=)[{[].*/s;
const FIELD_NAME = /[{,]\s*\\?["']\w+\\?["']\s*:/g;

/** An error's text without the parts that stand in what was sent. Where it could be either, a part is left out. */
export function removeQuotations(error: string, sent: unknown): string {
  const texts = listTexts(sent).map(splitWords);
  const whole = texts.map((words) => words.join(' ')).join('\n');
  const runs = new Set(texts.flatMap(listRuns));
  const isQuoted = (clause: string): boolean => /\p{L}/u.test(clause) && whole.includes(splitWords(clause).join(' '));
  return error
    .slice(0, MOST_CHARACTERS)
    .replace(REFUSED_VALUE, '')
    .replace(FIELD_NAME, ',')
    .split(BOUNDARY)
    .map((part, at) => (at % 2 === 1 ? part : isQuoted(part) ? '…' : removeRuns(part, runs)))
    .join('');
}

/** A quotation need not have marks around it. */
function removeRuns(clause: string, runs: Set<string>): string {
  const words = splitWords(clause);
  const quoted = new Set<number>();
  for (let start = 0; start < words.length; start++)
    for (let end = start + 1; end <= Math.min(start + RUN, words.length); end++)
      if (runs.has(words.slice(start, end).join(' '))) for (let at = start; at < end; at++) quoted.add(at);
  let at = 0;
  return clause.replace(WORD, (word) => (quoted.has(at++) && /\p{L}/u.test(word) ? '…' : word));
}

/** A text that is shorter than a run counts as one. */
function listRuns(words: string[]): string[] {
  return Array.from({ length: Math.max(1, words.length - RUN + 1) }, (_, at) => words.slice(at, at + RUN).join(' '));
}

function splitWords(text: string): string[] {
  return (text.match(WORD) ?? []).map((word) => word.toLowerCase());
}
