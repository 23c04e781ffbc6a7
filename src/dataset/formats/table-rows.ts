import { fitsColumns, type Table, type TableRecord } from './table.js';
import { withoutFooter } from './table-footer.js';
import { findHeaderProblem } from './table-header.js';
import { findLayout } from './table-layout.js';
import { NumberReader } from './table-numbers.js';
import { findQuoting } from './table-quotes.js';
import { streamRecords } from './table-records.js';
import { type RawRow, rowError } from './text-stream.js';

/** The rows of a CSV or TSV file, as objects of text. Titles, totals, blank rows, and columns with no name are left out. */
export async function* tableRows(table: Table): AsyncGenerator<RawRow> {
  const layout = await findLayout(table);
  if (!layout) return;
  const { delimiter, isSpaced, start, columns } = layout;
  const problem = findHeaderProblem(start.cells, table);
  if (problem) throw rowError(table.name, start.line, problem);
  const dialect = { delimiter, isSpaced, quoting: await findQuoting(table, layout) };
  const firstLine = table.columns || start.cells.length === 0 ? start.line : start.line + 1;
  const streamRows = (): AsyncGenerator<TableRecord> => streamRecords(table, dialect, firstLine);
  const numbers = new NumberReader(table, layout, streamRows);
  async function* streamSpelt(): AsyncGenerator<TableRecord> {
    for await (const record of streamRows()) {
      checkRecord(record, columns, table);
      yield { ...record, cells: await numbers.respell(record) };
    }
  }
  for await (const { line, cells } of withoutFooter(streamSpelt, table)) {
    const named = columns.flatMap((column, at) => {
      if (column !== '') return [[column, cells[at] ?? '']];
      return table.uses.keepsNameless && cells[at]?.trim() ? [[makeName(`column ${at + 1}`, columns), cells[at]]] : [];
    });
    yield { line, value: Object.fromEntries(named) };
  }
}

function makeName(name: string, taken: string[]): string {
  return taken.includes(name) ? makeName(`${name}+`, taken) : name;
}

function checkRecord({ line, cells }: TableRecord, columns: string[], { name, columns: declared }: Table): void {
  if (!fitsColumns(cells, columns))
    throw rowError(
      name,
      line,
      `this row has ${cells.length} cells, and ${declared ? '(columns …) names' : 'the header has'} ${columns.length}. Mend it, and put quotes around a cell that has the delimiter in it.`,
    );
  if (columns.every((column, at) => (cells[at] ?? '').trim() === column))
    throw rowError(name, line, 'this row repeats the header. Remove it.');
}
