// Below its rows, a spreadsheet often has a row of totals or a note.

import { oneLine } from '../../base/text.js';
import { countFilled, type Table, type TableRecord } from './table.js';
import { rowError } from './text-stream.js';

const TOTAL = /^((grand )?totals?|summe|gesamt|totale|totaal|合计|合計|итого):?$/i;
/** A question may be such a word too. */
const SUMMARY = /^(sum|average|avg|mean|mittelwert|moyenne|promedio|平均):?$/i;
const FIGURE = /^[-+−\p{Sc} ]*\d[\d.,'’\s]*[%\p{Sc}]?$/u;

/** A total may be shown rounded. */
const TOLERANCE = 0.005;

/** Leaves out a last row of totals. `streamAgain` gives the same records once more, to add them up. */
export async function* withoutFooter(
  streamAgain: () => AsyncIterable<TableRecord>,
  { name, onTotal }: Table,
): AsyncGenerator<TableRecord> {
  let previous: TableRecord | undefined;
  let total: TableRecord | undefined;
  for await (const record of streamAgain()) {
    if (total) yield total;
    if (previous && looksLikeNote(record, previous))
      throw rowError(
        name,
        record.line,
        'this may be a note below the table, or a row with blank cells. Remove it, or the blank line above it.',
      );
    total = previous && findLabel(record) ? record : undefined;
    if (!total) yield record;
    previous = record;
  }
  if (!total) return;
  const { isSum, isMean } = await compareWithRows(total, streamAgain());
  const isTotal = findLabel(total) === 'total';
  if (isTotal && isSum) return onTotal?.(`${name}:${total.line}`);
  if (!isTotal && !isSum && !isMean) return yield total;
  const doubt = isTotal
    ? 'may be a total, but the rows above do not add up to it'
    : 'may be the sum or the mean of the rows above';
  throw rowError(
    name,
    total.line,
    `this last row, "${oneLine(total.cells.join(' ').trim(), 40)}", ${doubt}. Remove it, or move it up if it is a row.`,
  );
}

function looksLikeNote({ cells, followsBlank }: TableRecord, previous: TableRecord): boolean {
  return followsBlank && !previous.followsBlank && countFilled(cells) === 1 && countFilled(previous.cells) > 1;
}

/** For a row that has only figures after its label. A `doubtful` one has another word for it, or none. */
function findLabel({ cells }: TableRecord): 'total' | 'doubtful' | undefined {
  const filled = cells.map((cell) => cell.trim()).filter((cell) => cell !== '');
  const [label = '', ...figures] = filled;
  if (!figures.every((figure) => FIGURE.test(figure))) return undefined;
  if (FIGURE.test(label)) return cells[0]?.trim() === '' ? 'doubtful' : undefined;
  if (figures.length === 0) return undefined;
  return TOTAL.test(label) ? 'total' : SUMMARY.test(label) ? 'doubtful' : undefined;
}

async function compareWithRows(
  last: TableRecord,
  records: AsyncIterable<TableRecord>,
): Promise<{ isSum: boolean; isMean: boolean }> {
  const sums = last.cells.map(() => 0);
  let count = 0;
  for await (const { line, cells } of records) {
    if (line >= last.line) break;
    count += 1;
    for (const [at, sum] of sums.entries()) sums[at] = sum + (parseFigure(cells[at]) || 0);
  }
  const matches = (divisor: number): boolean =>
    sums.some(
      (sum, at) => Math.abs(sum / divisor - parseFigure(last.cells[at])) <= TOLERANCE * Math.abs(sum / divisor),
    );
  return { isSum: matches(1), isMean: matches(count) };
}

function parseFigure(cell = ''): number {
  return FIGURE.test(cell.trim()) ? Number(cell.replace('−', '-').replace(/[^-\d.]/g, '')) : Number.NaN;
}
