// Below its rows, a spreadsheet often has a row of totals or a note.

import { oneLine } from '../base/text.js';
import { countFilled, type TableRecord } from './table.js';
import { rowError } from './text-stream.js';

const TOTAL = /^((grand )?totals?|sum|summe|gesamt|totale|totaal|合计|合計|итого):?$/i;
const FIGURE = /^[-+−\p{Sc} ]*\d[\d.,'’\s]*[%\p{Sc}]?$/u;

/** A total may be shown rounded. */
const TOLERANCE = 0.005;

/** Leaves out a last row of totals. `streamAgain` gives the same records once more, to add them up. */
export async function* withoutFooter(
  streamAgain: () => AsyncIterable<TableRecord>,
  name: string,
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
    total = previous && looksLikeTotal(record) ? record : undefined;
    if (!total) yield record;
    previous = record;
  }
  if (total && !(await addsUp(total, streamAgain())))
    throw rowError(
      name,
      total.line,
      `this last row, "${oneLine(total.cells.join(' '), 40)}", may be a total, but the rows above do not add up to it. Remove it, or move it up if it is a row.`,
    );
}

function looksLikeNote({ cells, followsBlank }: TableRecord, previous: TableRecord): boolean {
  return followsBlank && !previous.followsBlank && countFilled(cells) === 1 && countFilled(previous.cells) > 1;
}

function looksLikeTotal({ cells }: TableRecord): boolean {
  const [label = '', ...figures] = cells.map((cell) => cell.trim()).filter((cell) => cell !== '');
  return TOTAL.test(label) && figures.length > 0 && figures.every((figure) => FIGURE.test(figure));
}

async function addsUp(total: TableRecord, records: AsyncIterable<TableRecord>): Promise<boolean> {
  const sums = total.cells.map(() => 0);
  for await (const { line, cells } of records)
    if (line < total.line) for (const [at, sum] of sums.entries()) sums[at] = sum + (parseFigure(cells[at]) || 0);
  return sums.some((sum, at) => Math.abs(sum - parseFigure(total.cells[at])) <= TOLERANCE * Math.abs(sum));
}

function parseFigure(cell = ''): number {
  return FIGURE.test(cell.trim()) ? Number(cell.replace('−', '-').replace(/[^-\d.]/g, '')) : Number.NaN;
}
