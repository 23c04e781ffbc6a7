// Python writes some values in ways that are not JSON.

import type { Json } from '../../base/json.js';
import { jsonOrText, parseExactly } from '../../base/json.js';

/** JSON as Python's `json` writes it. `NaN` is a missing value, and an infinity becomes text. */
export function parsePythonJson(text: string): Json {
  if (!/NaN|Infinity/.test(text)) return parseExactly(text);
  let inString = false;
  return parseExactly(
    text.replace(/\\.|"|\bNaN\b|-?\bInfinity\b/g, (token) => {
      if (token === '"') inString = !inString;
      if (inString || /^["\\]/.test(token)) return token;
      return token === 'NaN' ? 'null' : `"${token}"`;
    }),
  );
}

/** A string, a number or a constant; the brackets of a NumPy array; or any other sign. */
const TOKEN = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|array\(|,\s*dtype=[^)]*\)|[\w.+-]+|[^\s)]/gs;
const CONSTANTS = new Map(Object.entries({ None: 'null', nan: 'null', True: 'true', False: 'false' }));
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/** A list or an object in a table's cell: as JSON, or as pandas prints it, like `['a', 'b']` or `['a' 'b']`. */
export function parseListCell(cell: string): Json {
  const json = jsonOrText(cell, parseExactly);
  if (json !== cell || !/^\s*[[{]/.test(cell)) return json;
  const tokens = (cell.match(TOKEN) ?? []).filter((token) => !/^array\(|^,\s*dtype/.test(token));
  // NumPy puts no commas between members. Bare words are no members, so they leave the cell as text.
  const spelt = tokens.map((token, at) => {
    const lacksComma = at > 0 && !/^[[{,:]$/.test(tokens[at - 1] as string) && !/^[\]},:]$/.test(token);
    return `${lacksComma ? ',' : ''}${spellAsJson(token)}`;
  });
  const value = jsonOrText(spelt.join(''), parseExactly);
  return typeof value === 'string' ? cell : value;
}

function spellAsJson(token: string): string {
  if (!/^["']./s.test(token)) return CONSTANTS.get(token) ?? token.replace(/(?<=\d)\.$/, '');
  const text = token
    .slice(1, -1)
    .replace(/\\(x[\da-f]{2}|u[\da-f]{4}|U000[\da-f]{5}|.)/gs, (_, code: string) =>
      code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
    );
  return JSON.stringify(text);
}
