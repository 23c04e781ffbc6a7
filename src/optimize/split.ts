import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readSoundEvents } from '../journal/ancestors.js';
import { listJournals } from '../journal/folders.js';
import { ROWS_FILE } from '../journal/format.js';
import type { Schedule } from '../journal/schemas/sweep-events.js';
import { firstLineSource } from '../journal/source.js';
import { questionKey, type Row } from '../records/rows/row.js';
import { readRows, type SweepPlace } from '../records/rows/sweep-rows.js';
import { drawRowUnits } from '../study/row-units.js';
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
  const { id, gold } = study.dataset;
  const units = drawRowUnits(rows, { id, gold, cluster: study.analysis.cluster }, seed, 'split').reverse();
  const take = (size: number): Row[] => {
    const places: number[] = [];
    while (places.length < size && units.length > 0) for (const place of units.pop() ?? []) places.push(place);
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
