import { isSameName } from '../../records/rows/columns.js';
import { numberIn } from '../../syntax/form.js';
import { countFilled, fitsColumns, type Table, type TableRecord } from './table.js';

export const NO_HEADER_CURE = 'If the table has no header, name its columns with (columns NAME…).';

/** The place of the record that a table starts with, below any titles, and why that is in doubt. */
type Start = { at: number; problem?: string };

export function findStart(records: TableRecord[], { columns, uses: { expected } }: Table): Start {
  if (columns) return findFirstRow(records, columns);
  return (expected.length > 0 ? findNamedHeader(records, expected) : undefined) ?? findHeaderByShape(records);
}

/** The header is the record that names the study's columns. A title may name them too, but no rows fit below it. */
function findNamedHeader(records: TableRecord[], expected: string[]): Start | undefined {
  const naming = records.filter(({ cells }) => listMissing(cells, expected).length === 0);
  const header = naming.find(({ cells }) => countFilled(cells) > 1 && hasRowBelow(records, cells)) ?? naming[0];
  if (!header) return undefined;
  const at = records.indexOf(header);
  const isLikeRow = ({ cells }: TableRecord): boolean =>
    fitsColumns(cells, header.cells) && countFilled(cells) >= countFilled(header.cells) && !cells[0]?.startsWith('#');
  if (!records.slice(0, at).some(isLikeRow) || isSetApart(records, at)) return { at };
  if (looksLikeData(header.cells)) return undefined;
  return {
    at,
    problem: `this seems to be the header, but what is above it may be rows. Remove that, or put a blank line below it. ${NO_HEADER_CURE}`,
  };
}

function hasRowBelow(records: TableRecord[], header: string[]): boolean {
  const below = records[records.findIndex(({ cells }) => cells === header) + 1];
  return below === undefined || fitsColumns(below.cells, header);
}

/** With no column to go by, titles are told by being narrower than the names below them, or by a blank line. */
function findHeaderByShape(records: TableRecord[]): Start {
  const apart = records.findIndex((_, at) => at > 0 && isSetApart(records, at));
  const above = records.slice(0, Math.max(apart, 0));
  const areNotes = above.every(({ cells }) => countFilled(cells) <= 2 && !cells.some(isNumber));
  if (apart > 0 && areNotes && headsNumbers(records.slice(apart))) return { at: apart };

  const widest = Math.max(...records.filter((record) => !isComment(record)).map(({ cells }) => countFilled(cells)));
  const isWide = ({ cells }: TableRecord): boolean => countFilled(cells) >= Math.min(widest, 3);
  // A header that starts with a blank cell stands above an index.
  const at = records.findIndex((record) => (isWide(record) || record.cells[0] === '') && !isComment(record));
  const [header, ...rows] = records.slice(at);
  if (at <= 0 || !header || looksLikeData(header.cells)) return { at: 0 };
  if (!rows.some(isWide) || !rows.every(({ cells }) => fitsColumns(cells, header.cells))) return { at: 0 };
  if (headsNumbers(records.slice(at)) || isSetApart(records, at) || records.slice(0, at).every(isComment))
    return { at };
  return {
    at,
    problem:
      'this may be the header below a title, or a row below the header. Put a blank line below a title. Otherwise name every column in the first row, or give the (delimiter "…").',
  };
}

/** Whether the first of these records has a word above a column of numbers. */
function headsNumbers([header, ...rows]: TableRecord[]): boolean {
  if (!header || rows.length === 0 || looksLikeData(header.cells)) return false;
  return header.cells.some((name, at) => name !== '' && rows.every(({ cells }) => isNumber(cells[at] ?? '')));
}

/** With no header, a title is told from a row with blank cells only by the blank line below it. */
function findFirstRow(records: TableRecord[], columns: string[]): Start {
  const at = records.findIndex(({ cells }) => countFilled(cells) > 1);
  if (at <= 0 || columns.length < 2) return { at: 0 };
  if (isSetApart(records, at)) return { at };
  if (columns.length === 2 || !records.some(({ cells }) => countFilled(cells) === columns.length)) return { at: 0 };
  return {
    at: 0,
    problem:
      'this may be a title above the table, or a row with blank cells. Put a blank line below a title, or fill in the row.',
  };
}

/** A blank line means nothing in a file that has one after every row. */
function isSetApart(records: TableRecord[], at: number): boolean {
  return records[at]?.followsBlank === true && !records[at + 1]?.followsBlank;
}

function isComment(record: TableRecord | undefined): boolean {
  return /^# ?\p{L}+ /u.test(record?.cells[0] ?? '');
}

/** Why the record that a table starts with is not what it is taken for. */
export function findHeaderProblem(cells: string[], { columns, uses }: Table): string | undefined {
  if (columns) return findDeclaredProblem(cells, columns);
  const names = cells.map((cell) => cell.trim());
  const [lacking] = listMissing(cells, uses.expected);
  if (lacking !== undefined && looksLikeData(names))
    return `there is no column "${lacking}", and this first row looks like data, not like a header. ${NO_HEADER_CURE}`;
  const twice = names.find((name, at) => name !== '' && names.indexOf(name) < at);
  return twice && `the column "${twice}" is named twice. Rename one. ${NO_HEADER_CURE}`;
}

function findDeclaredProblem(cells: string[], columns: string[]): string | undefined {
  const named = columns.filter((column, at) => isSameName(column, cells[at] ?? ''));
  if (named.length === columns.length)
    return 'this table has a header of its own. Remove (columns …) from the dataset.';
  // One letter may well be the text of a choice.
  const name = named.find((column) => column.length > 1);
  return (
    name &&
    `this row may be a header, since its column ${name} holds that very word. If it is, remove (columns …). If it is data, give that column another name.`
  );
}

function looksLikeData(cells: string[]): boolean {
  return cells.some((cell) => isNumber(cell) || cell.length >= 60 || /\s.*[?.:]$/s.test(cell.trim()));
}

function isNumber(cell: string): boolean {
  return numberIn(cell.trim().replace(',', '.')) !== undefined;
}

export function listMissing(cells: string[], expected: string[]): string[] {
  return expected.filter((name) => !cells.some((cell) => isSameName(cell, name)));
}
