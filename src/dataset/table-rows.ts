import { pipeline } from 'node:stream';
import { CsvError, type Info, parse } from 'csv-parse';
import type { Table, TableRecord } from './table-header.js';
import { columnsOf } from './table-header.js';
import { MAX_ROW_LENGTH, type RawRow, rowError, rowTooLong } from './text-stream.js';

/** The header is judged by this many records. */
const FIRST_RECORDS = 10;

/** The rows of a CSV or TSV file, as objects of text. Blank rows, and columns with no name, are left out. */
export async function* tableRows(pieces: AsyncIterable<string>, table: Table): AsyncGenerator<RawRow> {
  const records = recordsOf(pieces, table);
  try {
    const first: TableRecord[] = [];
    while (first.length < FIRST_RECORDS) {
      const next = await records.next();
      if (next.done) break;
      first.push(next.value);
    }
    if (first.length === 0) return;
    const columns = columnsOf(first, table);
    for (const record of first.slice(table.columns ? 0 : 1)) yield rowOf(columns, record, table);
    for await (const record of records) yield rowOf(columns, record, table);
  } finally {
    await records.return(undefined);
  }
}

async function* recordsOf(pieces: AsyncIterable<string>, { name, delimiter }: Table): AsyncGenerator<TableRecord> {
  let linesRead = 0;
  // The parser reads ahead, so only it knows where the row before a broken one ended.
  const on_record = (cells: string[], { lines }: Pick<Info, 'lines'>): string[] => {
    const line = linesRead + 1;
    linesRead = lines;
    return [String(line), ...cells];
  };
  const parser = parse({
    delimiter,
    on_record,
    record_delimiter: '\n',
    relax_column_count: true,
    relax_quotes: true,
    max_record_size: MAX_ROW_LENGTH,
  });
  try {
    for await (const [line, ...cells] of pipeline(pieces, parser, () => {}) as AsyncIterable<string[]>) {
      if (cells.some((cell) => cell.trim() !== '')) yield { line: Number(line), cells };
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === 'CSV_MAX_RECORD_SIZE') throw rowTooLong(name, linesRead + 1);
    throw rowError(
      name,
      linesRead + 1,
      'a quote in this row is never closed. Close it, and write a quote inside a cell as "".',
    );
  }
}

function rowOf(columns: string[], { line, cells }: TableRecord, { name, columns: declared }: Table): RawRow {
  if (columns.slice(cells.length).some(Boolean) || cells.slice(columns.length).some((cell) => cell.trim() !== '')) {
    throw rowError(
      name,
      line,
      `this row has ${cells.length} cells, and ${declared ? '(columns …) names' : 'the header has'} ${columns.length}. Mend it, and put quotes around a cell that has the delimiter in it.`,
    );
  }
  if (columns.every((column, at) => (cells[at] ?? '').trim() === column))
    throw rowError(name, line, 'this row repeats the header. Remove it.');
  const value = Object.fromEntries(columns.flatMap((column, at) => (column === '' ? [] : [[column, cells[at] ?? '']])));
  return { line, value };
}
