// The order in which a sweep runs its rows. A file may have all its easy rows first, and a figure half-way should not.

import { type Random, randomStream, shuffled } from '../../base/random.js';
import { RowIndex } from '../../records/rows/row-index.js';
import { groupsOfRow, type SweepPlace, type Trial } from '../../records/rows/sweep-rows.js';

const MOST_SHUFFLED_ROWS = 4096;
const STRATA = 512;

/** The trials in groups that have the same row and repeat, with the rows in an order that the seed gives. */
export function* drawGroups(record: SweepPlace): Generator<Trial[]> {
  const { start } = record;
  const rows = new RowIndex(record);
  const random = randomStream(start.seed, 'order');
  const positions = start.rows <= MOST_SHUFFLED_ROWS ? shuffleUpTo(start.rows, random) : stratify(start.rows, random);
  for (const position of positions) yield* groupsOfRow(start, rows.read(position), position);
}

function shuffleUpTo(count: number, random: Random): number[] {
  return shuffled([...Array(count).keys()], random);
}

/**
 * A full shuffle of many rows would scatter neighbours all over the store, which readers go through by row. So the file is
 * cut into equal strata, and each round takes from every stratum as many neighbours as all the rounds before it did.
 */
function* stratify(rows: number, random: Random): Generator<number> {
  const strata = Array.from({ length: STRATA }, (_, at) => {
    const first = Math.floor((at * rows) / STRATA);
    const size = Math.floor(((at + 1) * rows) / STRATA) - first;
    return { first, size, offset: Math.floor(random() * size) };
  });
  for (let [from, to] = [0, 1]; from < rows / STRATA; [from, to] = [to, 2 * to])
    for (const { first, size, offset } of shuffled(strata, random))
      for (let at = from; at < Math.min(to, size); at++) yield first + ((offset + at) % size);
}
