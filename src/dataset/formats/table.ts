/** How a table is written, where the file itself leaves that open. */
export interface TableFormat {
  delimiter?: string;
  /** The mark before a number's decimals. */
  decimal?: DecimalMark;
  /** Whether quotes enclose cells. Otherwise they are text. */
  isQuoted?: boolean;
}

export type DecimalMark = '.' | ',';

/** What a study does with a file's columns. */
export interface ColumnUses {
  /** The columns that a header must name, by which it is told from a title or from data. */
  expected: string[];
  /** Those that are read as numbers. */
  numeric: string[];
  /** Those whose numbers must not stay ambiguous, though no scorer is known to read them as numbers. */
  gold: string[];
  /** Those whose cells stay as they are spelt. */
  verbatim: string[];
  /** For a file that is written again: a filled cell with no name above it is kept, as `column 9`. */
  keepsNameless?: boolean;
}

/** A CSV or TSV file, which may be read several times. */
export interface Table extends TableFormat {
  name: string;
  open(): AsyncIterable<string>;
  /** The delimiter that its extension stands for. */
  usualDelimiter: string;
  /** The names for a table that has no header. */
  columns: string[] | undefined;
  uses: ColumnUses;
  /** Is told the place of a last row of totals that is left out. */
  onTotal?: (place: string) => void;
}

export interface TableRecord {
  line: number;
  cells: string[];
  followsBlank: boolean;
}

/** Where a table starts in its file, and how its lines are split. */
export interface Layout {
  delimiter: string;
  /** Each delimiter has a space after it, which is no part of the cell. */
  isSpaced: boolean;
  /** The header, or the first row of a table that has none. */
  start: TableRecord;
  /** With a blank for each column that has no name. */
  columns: string[];
}

export function countFilled(cells: string[]): number {
  return cells.filter((cell) => cell.trim() !== '').length;
}

/** Whether a record has a cell for each named column, and nothing beyond the last column. */
export function fitsColumns(cells: string[], columns: string[]): boolean {
  return countFilled(columns.slice(cells.length)) === 0 && countFilled(cells.slice(columns.length)) === 0;
}
