import { fitsColumns, type Layout, type Table } from './table.js';
import { findStart, listMissing } from './table-header.js';
import { type Dialect, parseFirstRecords } from './table-records.js';
import { MAX_ROW_LENGTH, rowError } from './text-stream.js';

/** A table's layout is judged by this many records, out of this many lines. */
const FIRST_RECORDS = 50;
const FIRST_LINES = 1000;

const DELIMITERS = [',', ';', '\t', '|'];

/** Excel's line that names the delimiter. Saved again, it has blank cells after it. */
const SEP_LINE = /^"?sep=(.)"?[,;\t]*$/im;

/** A layout, and how well it explains the start of the file. */
interface Candidate extends Layout {
  problem: string | undefined;
  /** From 0 to 1: the share of the first records that fit its columns. */
  fit: number;
  /** Naming the study's columns counts most, then having several columns, then `fit`, and last having fewer titles. */
  rank: number;
}

/** Finds a table's delimiter and its first row. A file with nothing in it has no layout. */
export async function findLayout(table: Table): Promise<Layout | undefined> {
  const head = await readHead(table);
  const sep = SEP_LINE.exec(head);
  const named = sep?.index === 0 ? sep[1] : undefined;
  const text = named === undefined ? head : head.replace(SEP_LINE, '');
  if (text.trim() === '') return undefined;
  const given = table.delimiter ?? named;
  const others = DELIMITERS.filter((mark) => mark !== table.usualDelimiter && text.includes(mark));
  const candidates = (given === undefined ? [table.usualDelimiter, ...others] : [given])
    .flatMap((delimiter) => listDialects(table, delimiter))
    .map((dialect) => judgeDialect(text, dialect, table))
    .sort((left, right) => right.rank - left.rank);
  const best = candidates[0] as Candidate;
  const rival = candidates.find(({ rank, delimiter }) => rank === best.rank && delimiter !== best.delimiter);
  const problem = best.problem ?? (rival && findRivalProblem(best, rival));
  if (problem) throw rowError(table.name, best.start.line, problem);
  return best;
}

async function readHead(table: Table): Promise<string> {
  let [head, lines] = ['', 0];
  for await (const piece of table.open()) {
    head += piece;
    lines += piece.split('\n').length - 1;
    if (lines > FIRST_LINES || head.length > MAX_ROW_LENGTH) return head.slice(0, head.lastIndexOf('\n') + 1) || head;
  }
  return head;
}

/** Whether a table of tabs has quoted cells is not known yet, so its start is tried both ways. */
function listDialects({ isQuoted }: Table, delimiter: string): Dialect[] {
  const ways = isQuoted !== undefined ? [isQuoted] : delimiter === '\t' ? [true, false] : [true];
  return ways.map((quotes) => ({ delimiter, quoting: quotes ? 'lenient' : 'none' }));
}

function judgeDialect(text: string, dialect: Dialect, table: Table): Candidate {
  const records = parseFirstRecords(text, dialect, FIRST_RECORDS);
  const { at, problem } = findStart(records, table);
  // With no whole record, reading the rows will say what is broken.
  const start = records[at] ?? { line: 1, cells: [], followsBlank: false };
  const { delimiter, isSpaced = false } = dialect;
  if (!isSpaced && !table.columns && delimiter !== '\t' && hasSpacedNames(start.cells))
    return judgeDialect(text, { ...dialect, isSpaced: true }, table);
  const columns = table.columns ?? start.cells.map((cell) => cell.trim());
  const body = records.slice(at);
  const fit = body.filter(({ cells }) => fitsColumns(cells, columns)).length / Math.max(1, body.length);
  const namesAll = listMissing(columns, table.uses.expected).length === 0;
  const isSplit = table.columns ? fit > 0 : columns.length > 1;
  const rank = 4 * Number(namesAll) + 2 * Number(isSplit) + fit - at / FIRST_RECORDS ** 3;
  return { delimiter, isSpaced, start, columns, problem, fit, rank };
}

function hasSpacedNames([, ...names]: string[]): boolean {
  return names.length > 0 && names.every((name) => name.startsWith(' '));
}

/** Tabs that split every line alike are no accident, where commas and semicolons may be. */
function findRivalProblem(best: Candidate, rival: Candidate): string | undefined {
  if (best.delimiter === '\t' || best.columns.length < 2 || best.fit < 1) return undefined;
  const [first, second] = [best, rival].map(({ delimiter }) => JSON.stringify(delimiter));
  return `the columns may be separated by ${first} or by ${second}. Say which, with (delimiter ${first}) or (delimiter ${second}).`;
}
