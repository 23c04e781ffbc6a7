import { SimAgentError } from '../base/errors.js';
import { getDrawId, questionKey, type Row } from '../records/row.js';
import type { Dataset } from './dataset.js';
import type { FileRow } from './files.js';
import { RowMaker } from './row-maker.js';

type Id = Row['id'];

/**
 * Without an id column, a row's id is its position, which changes when a row is added above it. This finds the rows of
 * a fork's parent by their content, and gives each row that has moved the id that its draws went by there.
 */
export async function findMovedRows(dataset: Dataset, rows: AsyncIterable<FileRow>): Promise<Map<Id, Id>> {
  const drawIds = new Map<Id, Id>();
  if (!dataset.parentRows || dataset.id !== undefined || dataset.isRecorded || dataset.isScenarios) return drawIds;
  const earlier = new Map<string, Set<Id>>();
  for (const row of dataset.parentRows()) {
    const key = questionKey(row.input);
    earlier.set(key, (earlier.get(key) ?? new Set()).add(getDrawId(row)));
  }
  const maker = new RowMaker({ ...dataset, gold: [], hidden: [...dataset.gold, ...dataset.hidden] }, 0);
  const elsewhere = new Map<Id, Set<Id> | undefined>();
  for await (const row of rows) {
    const candidates = earlier.get(findKey(maker, row));
    // Of rows that ask the same, one that is still in its place keeps it.
    if (!candidates?.delete(row.id)) elsewhere.set(row.id, candidates);
  }
  for (const [id, candidates] of elsewhere) {
    const [earlierId] = candidates ?? [];
    if (earlierId !== undefined && candidates?.delete(earlierId)) drawIds.set(id, earlierId);
  }
  // A row whose id was taken gets one that was given up. So no two share a seed, and a sample stays much the same.
  const taken = new Set(drawIds.values());
  const givenUp = [...drawIds.keys()].filter((id) => !taken.has(id));
  for (const id of elsewhere.keys()) if (taken.has(id) && !drawIds.has(id)) drawIds.set(id, givenUp.pop() as Id);
  return drawIds;
}

/** A faulty row is named later, if it is among those that are run. */
function findKey(maker: RowMaker, row: FileRow): string {
  try {
    return questionKey(maker.make(row).input);
  } catch (error) {
    if (error instanceof SimAgentError) return '';
    throw error;
  }
}
