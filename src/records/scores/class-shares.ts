import { locateTrial, trialCount } from '../../journal/grid.js';
import { findClass, isIdle } from '../../journal/trial-scores.js';
import type { Interval } from '../../stats/statistics.js';
import { estimate } from '../../stats/summary.js';
import { wantedTrials } from '../reports/race-report.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import type { ScoreTable } from './score-table.js';

export type ClassShares = {
  /** Those that have a class. Under `(only failed)`, the others are no part of a share. */
  trials: number;
  /** Those that should have one, or may. The intervals allow for them. */
  missing: number;
  shares: Record<string, { trials: number; share: number | null; interval: Interval | null }>;
};

/** By the scorer, and then by the variant. Nothing, if no scorer classifies. */
export function computeClassShares(
  record: SweepRecord,
  table: ScoreTable,
): Record<string, Record<string, ClassShares>> | undefined {
  const { scorers, variants } = record.start;
  const found = scorers.flatMap(({ name, classes }, scorer) =>
    classes
      ? [
          [
            name,
            Object.fromEntries(
              variants.map((each, variant) => [each.name, countClasses(record, table, variant, scorer)]),
            ),
          ],
        ]
      : [],
  );
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

function countClasses(record: SweepRecord, table: ScoreTable, variant: number, scorer: number): ClassShares {
  const { start, trials } = record;
  const isWanted = wantedTrials(record);
  const rowClusters = table.inferenceOptions(scorer).clusters;
  const due: { given: string | undefined; cluster: string }[] = [];
  for (let trial = variant; trial < trialCount(start); trial += start.variants.length) {
    const { row } = locateTrial(start, trial);
    const given = findClass(trials[trial], scorer);
    if (isWanted(trial) && (given !== undefined || !isIdle(trials[trial], scorer)))
      due.push({ given, cluster: rowClusters?.[row] ?? String(row) });
  }
  // The repeats of a row are alike, so they count as one unit.
  const clusters = due.map(({ cluster }) => cluster);
  const options = new Set(clusters).size < due.length ? { clusters } : {};
  const shares = (start.scorers[scorer]?.classes ?? []).map((name) => {
    const column = due.map(({ given }) => [
      given === undefined ? undefined : { score: Number(given === name), unextracted: false },
    ]);
    const { mean: share, interval } = estimate(column, options);
    return [name, { trials: due.filter(({ given }) => given === name).length, share, interval }];
  });
  const missing = due.filter(({ given }) => given === undefined).length;
  return { trials: due.length - missing, missing, shares: Object.fromEntries(shares) };
}
