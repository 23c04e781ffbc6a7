import { isSameName } from '../records/columns.js';
import { numberIn } from '../syntax/form.js';
import { rowError } from './text-stream.js';

export interface Table {
  name: string;
  delimiter: string;
  /** The names for a table that has no header. */
  columns: string[] | undefined;
  /** The columns that the experiment names. */
  expected: string[];
}

export type TableRecord = { line: number; cells: string[] };

const DELIMITERS: Record<string, string> = { ',': ',', ';': ';', '\t': '\\t', '|': '|' };

export const NO_HEADER_CURE = 'If the table has no header, name its columns with (columns NAME…).';

/** The names of a table's columns, from its first few records. It throws if the first is not what it is taken for. */
export function columnsOf(records: TableRecord[], table: Table): string[] {
  const { line, cells } = records[0] as TableRecord;
  const problem =
    separatorProblem(cells, table) ??
    (table.columns
      ? declaredProblem(records, table.columns)
      : (titleProblem(records, table) ?? headerProblem(cells, table)));
  if (problem) throw rowError(table.name, line, problem);
  return table.columns ?? cells.map((cell) => cell.trim());
}

function separatorProblem(cells: string[], { delimiter, columns, expected }: Table): string | undefined {
  if (/^sep=/i.test(cells[0] ?? ''))
    return 'the first row must name the columns. Remove this "sep=" line, and give (delimiter "…") instead.';
  const text = cells.join(delimiter);
  const fits = (parts: string[]): boolean =>
    columns
      ? cells.length !== columns.length && parts.length === columns.length
      : cells.length === 1 || missingFrom(parts, expected).length < missingFrom(cells, expected).length;
  const other = Object.keys(DELIMITERS).find(
    (mark) => mark !== delimiter && text.includes(mark) && fits(text.split(mark)),
  );
  return (
    other &&
    `the columns seem to be separated by "${DELIMITERS[other]}". Add (delimiter "${DELIMITERS[other]}") to the dataset.`
  );
}

function declaredProblem(records: TableRecord[], columns: string[]): string | undefined {
  const { cells } = records[0] as TableRecord;
  const filled = records.map((record) => record.cells.filter((cell) => cell.trim() !== '').length);
  if (columns.length > 2 && filled[0] === 1 && filled.includes(columns.length))
    return 'this seems to be a title above the table. With (columns …), every row must be data, so remove the title.';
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

function titleProblem([first, ...rest]: TableRecord[], { expected }: Table): string | undefined {
  const { cells } = first as TableRecord;
  const lacking = missingFrom(cells, expected);
  const names = (record: TableRecord): boolean =>
    missingFrom(
      record.cells.flatMap((cell) => cell.split(/[,;\t|]/)),
      expected,
    ).length === 0;
  const isWider =
    rest.length > 1 && rest.every((record) => record.cells.length > 1 && record.cells.length === rest[0]?.cells.length);
  const header = lacking.length > 0 ? rest.find(names) : undefined;
  const line = (header ?? (cells.length === 1 && isWider ? rest[0] : undefined))?.line;
  return line === undefined
    ? undefined
    : `this seems to be a title above the header, which is on line ${line}. The header must be the first row, so remove the title.`;
}

function headerProblem(cells: string[], { expected }: Table): string | undefined {
  const columns = cells.map((cell) => cell.trim());
  const [lacking] = missingFrom(cells, expected);
  const looksLikeData = columns.some((cell) => numberIn(cell) !== undefined || /\s.*[?.:]$|.{60}/s.test(cell));
  if (lacking !== undefined && looksLikeData)
    return `there is no column "${lacking}", and this first row looks like data, not like a header. ${NO_HEADER_CURE}`;
  const twice = columns.find((column, at) => column !== '' && columns.indexOf(column) < at);
  return twice && `the column "${twice}" is named twice. Rename one. ${NO_HEADER_CURE}`;
}

function missingFrom(cells: string[], expected: string[]): string[] {
  return expected.filter((name) => !cells.some((cell) => isSameName(cell, name)));
}
