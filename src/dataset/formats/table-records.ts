import { pipeline } from 'node:stream';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseWhole } from 'csv-parse/sync';
import { countFilled, type Table, type TableRecord } from './table.js';
import { MAX_ROW_LENGTH, rowError, rowTooLong } from './text-stream.js';

/** `lenient` takes a quote inside a cell for text, as people type it, and `strict` refuses it. */
export type Quoting = 'none' | 'lenient' | 'strict';

export interface Dialect {
  delimiter: string;
  quoting: Quoting;
  isSpaced?: boolean;
}

type Parsed = { record: string[]; raw: string };

/** The records of a table from a line on, without the blank ones. */
export async function* streamRecords(table: Table, dialect: Dialect, fromLine: number): AsyncGenerator<TableRecord> {
  const counter = new LineCounter();
  // The parser reads ahead, so only it knows where the row before a broken one ended.
  const parser = parse(
    makeOptions(dialect, (parsed, lines) => {
      const record = counter.place(parsed.record, lines);
      if (!record || record.line < fromLine) return null;
      const problem = dialect.quoting === 'lenient' && findQuoteProblem(parsed);
      if (problem) throw rowError(table.name, record.line, `${problem} ${describeQuoteCure(dialect)}`);
      return record;
    }),
  );
  try {
    yield* pipeline(table.open(), parser, () => {}) as AsyncIterable<TableRecord>;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === 'CSV_MAX_RECORD_SIZE') throw rowTooLong(table.name, counter.nextLine);
    throw rowError(table.name, counter.nextLine, `a quote in this row is never closed. ${describeQuoteCure(dialect)}`);
  }
}

/** The first records of a text, up to any that is broken. */
export function parseFirstRecords(text: string, dialect: Dialect, most: number): TableRecord[] {
  const counter = new LineCounter();
  const records: TableRecord[] = [];
  const keep = ({ record: cells }: Parsed, lines: number): TableRecord | null => {
    const record = counter.place(cells, lines);
    if (record) records.push(record);
    return record;
  };
  try {
    parseWhole(text, { ...makeOptions(dialect, keep), to: most });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
  }
  return records;
}

function makeOptions(
  { delimiter, quoting, isSpaced }: Dialect,
  take: (parsed: Parsed, lines: number) => TableRecord | null,
): Options {
  const onRecord = (parsed: Parsed, { lines }: { lines: number }): TableRecord | null => take(parsed, lines);
  return {
    delimiter,
    // The library's types do not know that `raw` changes what a record is.
    on_record: onRecord as unknown as Options['on_record'],
    raw: true,
    ltrim: isSpaced,
    record_delimiter: '\n',
    relax_column_count: true,
    quote: quoting === 'none' ? false : '"',
    relax_quotes: quoting === 'lenient',
    max_record_size: MAX_ROW_LENGTH,
  };
}

class LineCounter {
  nextLine = 1;
  private followsBlank = false;

  /** Gives null for a blank record. */
  place(cells: string[], lastLine: number): TableRecord | null {
    const record = { line: this.nextLine, cells, followsBlank: this.followsBlank };
    this.nextLine = lastLine + 1;
    this.followsBlank = countFilled(cells) === 0;
    return this.followsBlank ? null : record;
  }
}

/** The lenient parser ends a quoted cell at any quote, even one that is rows further down, and keeps its first quote. */
function findQuoteProblem({ record: cells, raw }: Parsed): string | undefined {
  const broken = cells.filter((cell) => cell.startsWith('"') && !raw.includes(`"${cell.replaceAll('"', '""')}"`));
  if (broken.some((cell) => cell.includes('\n'))) return 'a quote in this row is never closed.';
  return broken.some((cell) => cell.includes('\\"')) ? 'a quote in this row is escaped with a backslash.' : undefined;
}

function describeQuoteCure({ delimiter }: Dialect): string {
  const cure = 'Put quotes around the whole cell, and write a quote inside it as "".';
  return delimiter === ',' ? cure : `${cure} If quotes are only text in this table, add (quoted false).`;
}
