import { jsonrepair } from 'jsonrepair';
import { type Json, tryParseJson } from '../base/json.js';

/** An object or a list that stands in a text, from `start` up to `end`. */
export type Found = { value: Json; start: number; end: number };

const SCALAR = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const OPENS_LIKE_JSON = /^[\s[]*(?:\{\s*["']|["'])/;

/** A text without the code fence around it, if it has one. */
export function unfenced(text: string): string {
  return (/^```\w*[ \t]*\r?\n(.*)```$/is.exec(text.trim())?.[1] ?? text).trim();
}

/**
 * The outermost objects and lists in a text, in one pass. Only trailing commas and the spelling of strings are mended:
 * `jsonrepair` on a whole value would also complete one that was cut off, and make JSON of prose.
 */
export function jsonValuesIn(text: string): { found: Found[]; endsInsideOne: boolean } {
  const found: Found[] = [];
  const opening = /[{[]/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const start = match.index;
    const { json, end } = scan(text, start);
    const value = json === undefined ? undefined : tryParseJson(json);
    opening.lastIndex = end;
    if (value !== undefined) found.push({ value, start, end });
    else if (json === undefined && OPENS_LIKE_JSON.test(text.slice(start, end + 1))) {
      // What stands inside a broken value is no value of its own.
      const closed = endOfBrackets(text, start);
      if (closed === undefined && text.slice(start).includes(':')) return { found, endsInsideOne: true };
      opening.lastIndex = closed ?? text.length;
    }
  }
  return { found, endsInsideOne: false };
}

/** Reads JSON's tokens up to the matching bracket. Without `json`, something else stands at `end`. */
function scan(text: string, start: number): { json?: string; end: number } {
  const tokens: string[] = [];
  let depth = 0;
  let at = start;
  while (at < text.length) {
    const token = tokenAt(text, at);
    if (token === undefined) break;
    at += token.length;
    if (token === '{' || token === '[') depth += 1;
    if (token === '}' || token === ']') {
      depth -= 1;
      if (tokens.at(-1) === ',') tokens.pop();
    }
    if (token.trim() !== '') tokens.push(token);
    if (depth === 0) return { json: tokens.map(withDoubleQuotes).join(' '), end: at };
  }
  return { end: at };
}

function tokenAt(text: string, at: number): string | undefined {
  const character = text.charAt(at);
  if (/[\s{}[\]:,]/.test(character)) return character;
  if (character === '"' || character === "'") {
    // An apostrophe after a word, as in "[1990's]", opens no string.
    const end = /[\s{[:,]/.test(text.charAt(at - 1)) ? endOfString(text, at) : undefined;
    return end === undefined ? undefined : text.slice(at, end);
  }
  SCALAR.lastIndex = at;
  return SCALAR.exec(text)?.[0];
}

function endOfString(text: string, start: number): number | undefined {
  for (let at = start + 1; at < text.length; at += text[at] === '\\' ? 2 : 1) {
    if (text[at] === text[start]) return at + 1;
  }
  return undefined;
}

function endOfBrackets(text: string, start: number): number | undefined {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') at = (endOfString(text, at) ?? text.length) - 1;
    else if ('{['.includes(character)) depth += 1;
    else if ('}]'.includes(character) && --depth === 0) return at + 1;
  }
  return undefined;
}

/** A string in single quotes, or with a raw line end, is spelled as JSON wants it. */
function withDoubleQuotes(token: string): string {
  if (!/^["']/.test(token) || tryParseJson(token) !== undefined) return token;
  try {
    // A backslash that is no escape, as in `\sqrt`, was meant as text. Left alone, it would be dropped.
    return jsonrepair(token.replace(/\\(u[\da-f]{4}|["'\\/bfnrt])?/gi, (all, escaped) => (escaped ? all : '\\\\')));
  } catch {
    return token;
  }
}
