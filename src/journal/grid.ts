// Trials are numbered from 0: by row, then by repeat, then by variant. All of this is part of the journal format.

import { TRIALS_FOLDER } from './format.js';
import type { SweepEvent } from './schemas/sweep-events.js';

export type Grid = Pick<SweepEvent, 'rows' | 'repeats' | 'variants'>;

/** Each counts from 0. */
type GridPlace = { row: number; repeat: number; variant: number };

export function trialCount({ rows, repeats, variants }: Grid): number {
  return rows * repeats * variants.length;
}

export function trialNumber({ repeats, variants }: Grid, { row, repeat, variant }: GridPlace): number {
  return (row * repeats + repeat) * variants.length + variant;
}

export function locateTrial({ repeats, variants }: Grid, trial: number): GridPlace {
  const group = Math.floor(trial / variants.length);
  return { row: Math.floor(group / repeats), repeat: group % repeats, variant: trial % variants.length };
}

/** The numbers of one variant's trials on one row. */
export function listRepeats(grid: Grid, row: number, variant: number): number[] {
  // A report calls this many times for each row, and `Array.from` is several times slower.
  const trials: number[] = [];
  for (let repeat = 0; repeat < grid.repeats; repeat++) trials.push(trialNumber(grid, { row, repeat, variant }));
  return trials;
}

/** A trial's address, from the sweep's folder. */
export function trialPath(grid: Grid, trial: number): string {
  const { row, repeat, variant } = locateTrial(grid, trial);
  return `${TRIALS_FOLDER}/${grid.variants[variant]?.folder}/${row + 1}-${repeat + 1}`;
}

/** The trial whose path ends in these two names, if the grid has one. */
export function parseTrialPath(grid: Grid, variantFolder: string, name: string): number | undefined {
  const variant = grid.variants.findIndex(({ folder }) => folder === variantFolder);
  const [row = 0, repeat = 0] = /^[1-9]\d*-[1-9]\d*$/.test(name) ? name.split('-').map(Number) : [];
  const isInside = variant >= 0 && row >= 1 && row <= grid.rows && repeat <= grid.repeats;
  return isInside ? trialNumber(grid, { row: row - 1, repeat: repeat - 1, variant }) : undefined;
}

/** All but those that a rescoring leaves out. */
export function countKeptRows({ rows, leftOut = [] }: Pick<SweepEvent, 'rows' | 'leftOut'>): number {
  return rows - leftOut.length;
}
