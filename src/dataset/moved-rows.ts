import { SimAgentError } from '../base/errors.js';
import { isObject, type Json } from '../base/json.js';
import { withoutColumn } from '../records/rows/columns.js';
import { getDrawId, questionKey, type Row } from '../records/rows/row.js';
import { type Dataset, hasWholeRows } from './dataset.js';
import type { FileRow } from './files.js';
import { RowFiles } from './row-files.js';
import { RowMaker } from './row-maker.js';

type Id = Row['id'];

/**
 * Without an id column, a row's id is its position, which changes when a row is added above it. This finds the rows of
 * a fork's parent by their content, and gives each row that has moved the id that its draws went by there.
 */
export async function findMovedRows(dataset: Dataset, rows: AsyncIterable<FileRow>): Promise<Map<Id, Id>> {
  const drawIds = new Map<Id, Id>();
  if (!dataset.parentRows || dataset.id !== undefined || dataset.isRecorded || hasWholeRows(dataset)) return drawIds;
  const maker = new RowMaker({ ...dataset, gold: [], hidden: [...dataset.gold, ...dataset.hidden] }, 0);
  const files = new RowFiles(dataset);
  const elsewhere = new Map<Id, Set<Id> | undefined>();
  let findCandidates: ReturnType<typeof indexRows> | undefined;
  for await (const row of rows) {
    const input = await readInput(maker, files, row);
    if (input !== undefined) findCandidates ??= indexRows(dataset.parentRows, input);
    const candidates = input === undefined ? undefined : findCandidates?.(input);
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

/** Gives a function that finds the ids of the rows that ask the same. Columns that only one side has do not count. */
function indexRows(readRows: () => Iterable<Row>, sample: Json): (input: Json) => Set<Id> | undefined {
  const listColumns = (input: Json | undefined): string[] => (isObject(input) ? Object.keys(input) : []);
  const [first] = readRows();
  const [before, now] = [listColumns(first?.input), listColumns(sample)];
  const unshared = [...before, ...now].filter((name) => before.includes(name) !== now.includes(name));
  const computeKey = (input: Json): string => questionKey(unshared.reduce(withoutColumn, input));
  const ids = new Map<string, Set<Id>>();
  for (const row of readRows()) {
    const key = computeKey(row.input);
    ids.set(key, (ids.get(key) ?? new Set()).add(getDrawId(row)));
  }
  return (input) => ids.get(computeKey(input));
}

/** A faulty row is named later, if it is among those that are run. */
async function readInput(maker: RowMaker, files: RowFiles, row: FileRow): Promise<Json | undefined> {
  try {
    return maker.make(await files.read(row)).input;
  } catch (error) {
    if (error instanceof SimAgentError) return undefined;
    throw error;
  }
}
