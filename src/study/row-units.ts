import { seededRank, sortByRank } from '../base/random.js';
import type { Row } from '../records/rows/row.js';
import { groupOf, questionKey } from '../records/rows/row.js';
import { placesByKey } from '../stats/columns.js';

type RowColumns = { id: string | undefined; gold: string[]; cluster: string | undefined };

/** The positions of the rows, in groups that a split must not part, and those in a seeded order. */
export function drawRowUnits(rows: Row[], columns: RowColumns, seed: number, purpose: string): number[][] {
  const units = [...placesByKey(findUnitKeys(rows, columns))];
  return sortByRank(units, ([key]) => seededRank(seed, purpose, key)).map(([, places]) => places);
}

/** Rows of one cluster, or with the same input, have one key. Clusters that share a question go by the name of one of them. */
function findUnitKeys(rows: Row[], { id, gold, cluster }: RowColumns): string[] {
  const questions = rows.map(({ input }) => questionKey(input, id));
  if (cluster === undefined) return questions;
  const clusters = rows.map((row) => groupOf(row, cluster, gold));
  const joinedTo = new Map<string, string>();
  const keyOf = (place: number): string => {
    let name = clusters[place] as string;
    while (joinedTo.has(name)) name = joinedTo.get(name) as string;
    return name;
  };
  for (const [first = 0, ...others] of placesByKey(questions).values())
    for (const other of others) if (keyOf(other) !== keyOf(first)) joinedTo.set(keyOf(other), keyOf(first));
  return rows.map((_, place) => keyOf(place));
}
