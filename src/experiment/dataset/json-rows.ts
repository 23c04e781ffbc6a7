import { messageOf } from '../../base/errors.js';
import { parseJson } from '../../base/json.js';
import { MAX_ROW_LENGTH, type RawRow, rowError, rowTooLong } from './text-stream.js';

export async function* jsonLinesRows(pieces: AsyncIterable<string>, name: string): AsyncGenerator<RawRow> {
  const cure = 'Each line must be one whole JSON value. A JSON array goes in a .json file.';
  let line = 0;
  let held = '';
  for await (const piece of pieces) {
    const lines = piece.split('\n');
    lines[0] = held + lines[0];
    held = lines.pop() ?? '';
    for (const text of lines) {
      line += 1;
      if (text.trim() !== '') yield parsed(text, name, line, cure);
    }
    if (held.length > MAX_ROW_LENGTH) throw rowTooLong(name, line + 1);
  }
  if (held.trim() !== '') yield parsed(held, name, line + 1, cure);
}

/** Finds where each element of an array ends, so that the array is never held whole. */
export async function* jsonArrayRows(pieces: AsyncIterable<string>, name: string): AsyncGenerator<RawRow> {
  const notAnArray = 'a .json dataset must be one array of rows. If it has a row on each line, name it .jsonl.';
  let [line, rowLine, depth] = [1, 0, 0];
  let [inString, escaped, closed] = [false, false, false];
  let held = '';
  for await (const piece of pieces) {
    let start = 0;
    for (let at = 0; at < piece.length; at++) {
      const character = piece[at] as string;
      if (character === '\n') line += 1;
      if (inString) [inString, escaped] = [escaped || character !== '"', !escaped && character === '\\'];
      else if (character <= ' ') continue;
      else if (depth === 0) {
        if (character !== '[' || closed) throw rowError(name, line, notAnArray);
        [depth, start] = [1, at + 1];
      } else if (depth === 1 && (character === ',' || character === ']')) {
        if (rowLine > 0) yield parsed(held + piece.slice(start, at), name, rowLine, 'Mend that row.');
        [held, start, rowLine] = ['', at + 1, 0];
        if (character === ']') [depth, closed] = [0, true];
      } else {
        rowLine ||= line;
        inString = character === '"';
        depth += '{['.includes(character) ? 1 : depth > 1 && '}]'.includes(character) ? -1 : 0;
      }
    }
    if (rowLine > 0) held += piece.slice(start);
    if (held.length > MAX_ROW_LENGTH) throw rowTooLong(name, rowLine);
  }
  if (depth > 0)
    throw rowError(
      name,
      rowLine || line,
      'the array never ends. Is the file cut off, or a bracket or a quote missing?',
    );
}

function parsed(text: string, name: string, line: number, cure: string): RawRow {
  try {
    return { line, value: parseJson(text.trim()) };
  } catch (error) {
    throw rowError(name, line, `this row is not valid JSON (${messageOf(error)}). ${cure}`);
  }
}
