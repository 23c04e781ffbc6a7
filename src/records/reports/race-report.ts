import { locateTrial, trialCount } from '../../journal/grid.js';
import type { RaceState, SweepEvent } from '../../journal/schemas/sweep-events.js';
import { listEntries } from '../../journal/trial-scores.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';

export type RaceReport = {
  survivors: string[];
  /** Each with the rows that it had run, and the variant that beat it. */
  dropped: { variant: string; rows: number; by: string }[];
  trials: number;
  trialsWithout: number;
};

/** Where a sweep's race stands, if it has one. */
export function findRaceState({ start, drops }: SweepRecord): RaceState | undefined {
  return start.race && (start.race.result ?? { dropped: drops, rows: drops.at(-1)?.rows ?? 0 });
}

/** How many rows each variant is to run. Its trials after those are not unfinished. */
export function rowsToRun({ variants, rows }: SweepEvent, race: RaceState | undefined): number[] {
  const isWon = race?.dropped.length === variants.length - 1;
  return variants.map(
    (_, place) => race?.dropped.find(({ variant }) => variant === place)?.rows ?? (isWon ? race.rows : rows),
  );
}

/** Says whether a variant has a part in a row, which it does unless a race spared it or a rescoring leaves the row out. */
export function makeRowTest(record: SweepRecord): (row: number, variant: number) => boolean {
  const rows = rowsToRun(record.start, findRaceState(record));
  const leftOut = new Set(record.start.leftOut);
  return (row, variant) => row < (rows[variant] as number) && !leftOut.has(row);
}

/** The same for the trial of a number. */
export function wantedTrials(record: SweepRecord): (trial: number) => boolean {
  const hasPart = makeRowTest(record);
  return (trial) => {
    const { row, variant } = locateTrial(record.start, trial);
    return hasPart(row, variant);
  };
}

export function describeRace({ start, trials }: SweepRecord, { dropped }: RaceState): RaceReport {
  const names = start.variants.map(({ name }) => name);
  return {
    survivors: names.filter((_, place) => !dropped.some(({ variant }) => variant === place)),
    dropped: dropped.map(({ variant, rows, by }) => ({ variant: names[variant] ?? '', rows, by: names[by] ?? '' })),
    trials: trials.filter(listEntries).length,
    trialsWithout: trialCount(start),
  };
}
