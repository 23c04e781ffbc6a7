// Excel and pandas put quotes around some cells of a TSV file. To most other writers, a quote is only text.

import { SimAgentError } from '../../base/errors.js';
import { fitsColumns, type Layout, type Table } from './table.js';
import { type Quoting, streamRecords } from './table-records.js';
import { rowError } from './text-stream.js';

/** Decides by the whole file whether its quotes enclose cells. */
export async function findQuoting(table: Table, layout: Layout): Promise<Quoting> {
  if (table.isQuoted !== undefined) return table.isQuoted ? 'lenient' : 'none';
  const { delimiter, start, columns } = layout;
  if (delimiter !== '\t' || !(await hasQuote(table))) return 'lenient';
  let strayLine: number | undefined;
  for await (const { line, cells } of streamRecords(table, { delimiter, quoting: 'none' }, start.line)) {
    const isQuotedHeader = !table.columns && line === start.line && cells.some(isEnclosed);
    if (isQuotedHeader || !fitsColumns(cells, columns) || cells.some(hasDoubledQuotes)) return 'lenient';
    if (cells.some((cell) => cell.includes('"') && !isEnclosed(cell))) strayLine ??= line;
  }
  if (strayLine === undefined) return 'lenient';
  if (!(await fitsWhenQuoted(table, layout))) return 'none';
  throw rowError(
    table.name,
    strayLine,
    'the quote here may open a cell of several lines, or be only text, and the table is whole either way. Add (quoted true) for the first, or (quoted false).',
  );
}

async function hasQuote(table: Table): Promise<boolean> {
  for await (const piece of table.open()) if (piece.includes('"')) return true;
  return false;
}

function isEnclosed(cell: string): boolean {
  return cell.length > 1 && cell.startsWith('"') && cell.endsWith('"') && !hasLoneQuote(cell.slice(1, -1));
}

function hasLoneQuote(text: string): boolean {
  return text.replaceAll('""', '').includes('"');
}

function hasDoubledQuotes(cell: string): boolean {
  return isEnclosed(cell) && cell.slice(1, -1).includes('"');
}

async function fitsWhenQuoted(table: Table, { delimiter, start, columns }: Layout): Promise<boolean> {
  try {
    for await (const { cells } of streamRecords(table, { delimiter, quoting: 'strict' }, start.line))
      if (!fitsColumns(cells, columns)) return false;
    return true;
  } catch (error) {
    if (error instanceof SimAgentError) return false;
    throw error;
  }
}
