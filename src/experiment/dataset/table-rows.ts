import { pipeline } from 'node:stream';
import { CsvError, type Info, parse } from 'csv-parse';
import { MAX_ROW_LENGTH, type RawRow, rowError, rowTooLong } from './text-stream.js';

const DELIMITERS: Record<string, string> = { ',': ',', ';': ';', '\t': '\\t', '|': '|' };

/** The rows of a CSV or TSV file, as objects of text. Blank rows, and columns with no name, are left out. */
export async function* tableRows(
  pieces: AsyncIterable<string>,
  name: string,
  delimiter: string,
): AsyncGenerator<RawRow> {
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
  let columns: string[] | undefined;
  try {
    for await (const [first, ...cells] of pipeline(pieces, parser, () => {}) as AsyncIterable<string[]>) {
      const line = Number(first);
      if (cells.every((cell) => cell.trim() === '')) continue;
      if (columns) yield { line, value: rowOf(columns, cells, name, line) };
      else columns = columnsOf(cells, name, line, delimiter);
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

function columnsOf(cells: string[], name: string, line: number, delimiter: string): string[] {
  const columns = cells.map((cell) => cell.trim());
  if (/^sep=/i.test(cells[0] ?? ''))
    throw rowError(
      name,
      line,
      'the first row must name the columns. Remove this "sep=" line, and give (delimiter "…") instead.',
    );
  const other =
    columns.length === 1 && Object.keys(DELIMITERS).find((mark) => mark !== delimiter && cells[0]?.includes(mark));
  if (other)
    throw rowError(
      name,
      line,
      `the columns seem to be separated by "${DELIMITERS[other]}". Add (delimiter "${DELIMITERS[other]}") to the dataset.`,
    );
  const seen = new Set<string>();
  for (const column of columns) {
    if (column !== '' && seen.has(column))
      throw rowError(name, line, `the column "${column}" is named twice. Rename one.`);
    seen.add(column);
  }
  return columns;
}

function rowOf(columns: string[], cells: string[], name: string, line: number): Record<string, string> {
  if (columns.slice(cells.length).some(Boolean) || cells.slice(columns.length).some((cell) => cell.trim() !== '')) {
    throw rowError(
      name,
      line,
      `this row has ${cells.length} cells, and the header has ${columns.length}. Mend it, and put quotes around a cell that has the delimiter in it. The header must be the first row.`,
    );
  }
  if (columns.every((column, at) => (cells[at] ?? '').trim() === column))
    throw rowError(name, line, 'this row repeats the header. Remove it.');
  return Object.fromEntries(columns.flatMap((column, at) => (column === '' ? [] : [[column, cells[at] ?? '']])));
}
