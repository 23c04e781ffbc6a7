import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { seededRank } from '../dataset/sample.js';
import { readSoundEvents } from '../journal/ancestors.js';
import { listJournals } from '../journal/folders.js';
import { ROWS_FILE } from '../journal/format.js';
import { firstLineSource } from '../journal/source.js';
import type { Schedule } from '../journal/sweep-events.js';
import type { Row } from '../records/row.js';
import { groupOf, questionKey } from '../records/row.js';
import type { SweepPlace } from '../records/sweep-rows.js';
import { readRows } from '../records/sweep-rows.js';
import { placesByKey } from '../stats/columns.js';
import type { Study } from '../study/study.js';
import type { OptimizeSettings } from './settings.js';

const DEFAULT_SHARES = { feedback: 0.15, test: 0.4 };

/**
 * Parts the rows by the seed, and gives them in the order feedback, selection, test. Rows of one cluster, or with the
 * same input, never lie in two parts. The test rows are drawn first, so they stay if the other sizes change.
 */
export function splitRows(
  rows: Row[],
  study: Study,
  settings: OptimizeSettings,
  seed: number,
): { rows: Row[]; split: Schedule['split'] } {
  const keys = keysOf(rows, study);
  const ranked = [...placesByKey(keys)].map(([key, places]) => ({ rank: seededRank(seed, 'split', key), places }));
  ranked.sort((left, right) => (left.rank < right.rank ? 1 : -1));
  const take = (size: number): Row[] => {
    const places: number[] = [];
    while (places.length < size && ranked.length > 0)
      for (const place of ranked.pop()?.places ?? []) places.push(place);
    return places.slice(0, size).map((place) => rows[place] as Row);
  };
  const wanted = settings.split;
  const test = take(wanted?.test ?? Math.ceil(rows.length * DEFAULT_SHARES.test));
  const feedback = take(wanted?.feedback ?? Math.ceil(rows.length * DEFAULT_SHARES.feedback));
  const selection = take(wanted?.selection ?? rows.length);
  const split = { feedback: feedback.length, selection: selection.length, test: test.length };
  if (selection.length < (wanted?.selection ?? 1)) {
    const needed = wanted ? wanted.feedback + wanted.selection + wanted.test : 3;
    const why = rows.length < needed ? '' : ', but rows of one cluster or with one input have to stay together';
    settings.field.error(
      `The split needs ${needed} rows. ${study.dataset.name} has ${rows.length}${why}. Make (split …) smaller.`,
    );
  }
  if (feedback.length === 0 && settings.changes.some(({ kind }) => kind !== 'vary'))
    settings.field.error('Tuning and demos learn from feedback rows, and there are none. Raise (feedback N).');
  study.diagnostics.throwIfErrors();
  return { rows: [...feedback, ...selection, ...test], split };
}

/** Rows with one key stay together. Clusters that share a question go by the name of one of them. */
function keysOf(rows: Row[], { analysis: { cluster }, dataset }: Study): string[] {
  const questions = rows.map(({ input }) => questionKey(input, dataset.id));
  if (cluster === undefined) return questions;
  const clusters = rows.map((row) => groupOf(row, cluster, dataset.gold));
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

/** How many optimisations beside this one have tested on some of its test rows. */
export function countEarlierUses(record: SweepPlace, testRows: number, idColumn: string | undefined): number {
  const testKeysOf = (each: SweepPlace, count: number): string[] =>
    [...readRows(each)].slice(-count).map(({ input }) => questionKey(input, idColumn));
  const own = new Set(testKeysOf(record, testRows));
  return listJournals(dirname(record.folder)).filter((folder) => {
    const start = readSoundEvents(() => firstLineSource(folder))[0];
    // A fork that resumes an optimisation is the same use of its rows.
    return (
      start?.type === 'sweep' &&
      start.optimize &&
      !start.continues &&
      existsSync(join(folder, ROWS_FILE)) &&
      testKeysOf({ folder, start }, start.optimize.split.test).some((key) => own.has(key))
    );
  }).length;
}
