import { areSweeps } from '../journal/folders.js';
import { findWriter } from '../journal/lock.js';
import { diffSweepRecords } from '../records/reports/sweep-diff.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import { diffRuns } from '../report/diff.js';
import { listChangeSections } from '../report/sections/sweep-changes.js';
import type { Opening } from './page-data.js';
import { describeProvenance, type NamePath } from './provenance.js';
import type { RunView } from './run-opening.js';

/** Of two runs, or of two sweeps. */
export async function makePairOpening(
  first: string,
  second: string,
  namePath: NamePath,
  readRun: (address: string) => Promise<RunView>,
): Promise<Opening> {
  if (!areSweeps(first, second))
    return {
      kind: 'pair',
      runs: [(await readRun(first)).run, (await readRun(second)).run],
      ...diffRuns(first, second),
    };
  const writers = [findWriter(first), findWriter(second)];
  const records = [readSweep(first), readSweep(second)] as const;
  return {
    kind: 'changes',
    sweeps: records.map((record, at) => describeProvenance(record, writers[at], namePath)),
    sections: listChangeSections(diffSweepRecords(...records)),
  };
}
