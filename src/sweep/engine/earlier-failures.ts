import { SimAgentError } from '../../base/errors.js';
import { listJournals } from '../../journal/folders.js';
import { locateTrial } from '../../journal/grid.js';
import { findHome } from '../../records/rows/sweep-rows.js';
import { readSweep } from '../../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import type { EarlierFailures } from './failure-streaks.js';
import { hasFault } from './failure-streaks.js';

/** A rescoring is not resumed but made anew, so it takes those of its sweep and of the rescorings before it. */
export function findEarlierFailures(record: SweepRecord): EarlierFailures {
  const home = findHome(record);
  const others =
    record.start.parent === null ? [] : [home, ...listJournals(home)].filter((folder) => folder !== record.folder);
  const trials = new Set<number>();
  for (const { trials: events } of [record, ...others.flatMap(readIfWhole)])
    for (const event of events) if (event && hasFault(event)) trials.add(event.trial);
  return { trials, rows: new Set([...trials].map((trial) => locateTrial(record.start, trial).row)).size };
}

/** The report names any damage. */
function readIfWhole(folder: string): SweepRecord[] {
  try {
    return [readSweep(folder)];
  } catch (error) {
    if (error instanceof SimAgentError) return [];
    throw error;
  }
}
