// Who meets whom in a ranking.

import { seededRank, sortByRank } from '../../base/random.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import { getDrawId, type Row } from '../rows/row.js';

/** Two variants' places. The game is judged with the host's trial. */
export type Meeting = { host: number; guest: number };

/** The variants' places in the order of their names, so that their declared order changes nothing. */
export function orderByName({ variants }: SweepEvent): number[] {
  return [...variants.entries()].sort(([, left], [, right]) => (left.name < right.name ? -1 : 1)).map(([at]) => at);
}

/** So many of all the pairs. The draw is the row's own, and the same for all its repeats. */
export function drawMeetings(start: SweepEvent, row: Row, pairs: number): Meeting[] {
  const order = orderByName(start);
  const all = order.flatMap((host, at) => order.slice(at + 1).map((guest) => ({ host, guest })));
  if (pairs >= all.length) return all;
  const id = getDrawId(row);
  return sortByRank(all, ({ host, guest }) => {
    const names = [host, guest].map((variant) => start.variants[variant]?.name);
    return seededRank(start.seed, 'pair', JSON.stringify([id, ...names]));
  }).slice(0, pairs);
}
