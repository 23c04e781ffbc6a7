import { messageOf, SimAgentError } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import type { Json } from '../../base/json.js';
import { isObject } from '../../base/json.js';
import { type Line, LineSplitter } from '../../base/lines.js';
import { suggest } from '../../base/text.js';
import { findColumn } from '../../records/rows/columns.js';
import { parsePythonJson } from './python-values.js';
import { MAX_ROW_LENGTH, type RawRow, rowError, rowTooLong } from './text-stream.js';

const MAX_OBJECT_MEGABYTES = 128;

export async function* jsonLinesRows(pieces: AsyncIterable<string>, name: string): AsyncGenerator<RawRow> {
  const cure = 'Each line must be one whole JSON value. A JSON array goes in a .json file.';
  let line = 0;
  const splitter = new LineSplitter(MAX_ROW_LENGTH, () => rowTooLong(name, line + 1));
  function* parseLines(lines: Iterable<Line>): Generator<RawRow> {
    for (const { text } of lines) {
      line += 1;
      if (text.trim() !== '') yield parsed(text, name, line, cure);
    }
  }
  // The pieces are text, because their encoding has been checked and their line ends made plain.
  for await (const piece of pieces) for (const row of parseLines(splitter.push(Buffer.from(piece)))) yield row;
  yield* parseLines(splitter.end());
}

/** The rows of a .json file: an array of them, or an object that holds one. */
export async function* jsonRows(pieces: AsyncGenerator<string>, name: string, rowsAt?: string): AsyncGenerator<RawRow> {
  let start = '';
  while (start.trim() === '' && start.length < MAX_ROW_LENGTH) {
    const next = await pieces.next();
    if (next.done) break;
    start += next.value;
  }
  async function* whole(): AsyncGenerator<string> {
    yield start;
    yield* pieces;
  }
  if (rowsAt === undefined && !start.trimStart().startsWith('{')) return yield* jsonArrayRows(whole(), name);
  for (const value of listIn(await documentOf(whole(), name), name, rowsAt)) yield { value };
}

async function documentOf(pieces: AsyncIterable<string>, name: string): Promise<Json> {
  let text = '';
  for await (const piece of pieces) {
    text += piece;
    if (text.length > MAX_OBJECT_MEGABYTES * MEGABYTE)
      throw new SimAgentError(
        `${name} is one JSON object that is larger than the limit of ${MAX_OBJECT_MEGABYTES} MB. Save its rows as .jsonl.`,
      );
  }
  try {
    return parsePythonJson(text);
  } catch (error) {
    throw rowError(
      name,
      1,
      `this is not one JSON value (${messageOf(error)}). If it has a row on each line, name it .jsonl.`,
    );
  }
}

function listIn(document: Json, name: string, rowsAt: string | undefined): Json[] {
  const isRows = (value: Json): boolean => Array.isArray(value) && value.length > 0 && value.every(isObject);
  const fields = isObject(document) ? Object.entries(document) : [];
  const lists = fields.filter(([, value]) => isRows(value));
  const found = rowsAt !== undefined ? findColumn(document, rowsAt) : lists.length === 1 ? lists[0]?.[1] : undefined;
  if (Array.isArray(found)) return found;
  const names = (lists.length > 0 ? lists : fields).map(([key]) => key);
  if (rowsAt !== undefined) throw new SimAgentError(`${name} has no list at "${rowsAt}".${suggest(rowsAt, names)}`);
  throw rowError(
    name,
    1,
    `this object has ${lists.length > 1 ? 'several lists' : 'no list'} of rows. Say where they are with (rows-at PATH), or if it has a row on each line, name it .jsonl.${suggest('', names)}`,
  );
}

/** Finds where each element of an array ends, so that the array is never held whole. */
async function* jsonArrayRows(pieces: AsyncIterable<string>, name: string): AsyncGenerator<RawRow> {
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
    return { line, value: parsePythonJson(text.trim()) };
  } catch (error) {
    throw rowError(name, line, `this row is not valid JSON (${messageOf(error)}). ${cure}`);
  }
}
