// Which record has the scores to draw among, and how to get those that it lacks.

import { JournalError } from '../base/errors.js';
import { shellWord } from '../base/shell.js';
import { listJournals } from '../journal/folders.js';
import { countKeptRows } from '../journal/grid.js';
import { isGap, isLasting, listEntries } from '../journal/trial-scores.js';
import { findHome } from '../records/rows/sweep-rows.js';
import { ScoreTable } from '../records/scores/score-table.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { isWhole } from '../stats/columns.js';

/** The latest rescoring in which a scorer has more rows than in the sweep. A draw among the sweep's would not correct it. */
export function findFullerRescoring(sweep: SweepRecord, scorer: string | undefined): SweepRecord | undefined {
  const own = countWholeRows(sweep, scorer);
  if (scorer === undefined || own === countKeptRows(sweep.start) * sweep.start.variants.length) return undefined;
  for (const folder of listJournals(sweep.folder).toReversed()) {
    try {
      const rescoring = readSweep(folder);
      if (countWholeRows(rescoring, scorer) > own) return rescoring;
    } catch (error) {
      // A damaged rescoring must not keep its sweep from being labelled.
      if (!(error instanceof JournalError)) throw error;
    }
  }
  return undefined;
}

/** Over all the variants. */
function countWholeRows(record: SweepRecord, scorer: string | undefined): number {
  const { scorers, variants } = record.start;
  const place = scorers.findIndex(({ name }) => name === scorer);
  if (place < 0) return 0;
  const table = new ScoreTable(record);
  return variants.reduce((sum, _, variant) => sum + table.column(variant, place).filter(isWhole).length, 0);
}

/** What would give a scorer its missing scores. A resume never asks again for a reply that was refused or invalid. */
export function describeCure(record: SweepRecord, scorer: number): string {
  const home = shellWord(findHome(record));
  const rescore = `sim-agent report ${home} --rescore STUDY`;
  const isRefused = record.trials.some((trial) => {
    const entry = listEntries(trial)?.[scorer];
    return entry && isGap(entry) && isLasting(entry);
  });
  if (isRefused)
    return `The scorer gave no score for some outputs, and a resume would not ask again. To get those, first change its prompt or model, and run: ${rescore}`;
  return record.start.parent === null
    ? `To get the rest, first run: sim-agent resume ${home}`
    : `To get the rest, first resume the sweep if it is unfinished, and run: ${rescore}`;
}
