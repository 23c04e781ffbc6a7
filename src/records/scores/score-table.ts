import { roundFloatNoise } from '../../base/json.js';
import { plural } from '../../base/text.js';
import { listRepeats } from '../../journal/grid.js';
import type { Score } from '../../journal/schemas/score-shapes.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import { findScore, isIdle } from '../../journal/trial-scores.js';
import { type InferenceOptions, isShare, placesByKey, type ScoresByRow, TIE } from '../../stats/columns.js';
import { PairedRows } from '../../stats/comparison.js';
import type { Side } from '../../stats/readings.js';
import { LEAST_UNITS, mean } from '../../stats/statistics.js';
import { type Estimate, type EstimateOptions, estimate, type ScoreSummary, summarise } from '../../stats/summary.js';
import { makeRowTest } from '../reports/race-report.js';
import { groupingColumns } from '../rows/grouping.js';
import { groupOf } from '../rows/row.js';
import { readRows } from '../rows/sweep-rows.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';

/** A sweep's scores by variant, scorer and row, with what its rows say of groups. */
export class ScoreTable {
  /** What makes its figures mislead. */
  readonly warnings = new Set<string>();
  /** Each row's value, by the column. */
  readonly groups = new Map<string, string[]>();
  private readonly hasPart: (row: number, variant: number) => boolean;
  private readonly hasAnyScale: boolean[];

  constructor(private readonly record: SweepRecord) {
    const { start, trials } = record;
    this.hasPart = makeRowTest(record);
    this.hasAnyScale = start.scorers.map((_, at) => trials.some((trial) => !holdsOnlyShares(findScore(trial, at))));
    for (const column of groupingColumns(start)) this.groups.set(column, []);
    if (this.groups.size === 0) return;
    for (const row of readRows(record))
      for (const [column, values] of this.groups) values.push(groupOf(row, column, start.goldColumns));
    const clusters = new Set(this.groups.get(start.cluster ?? '')).size;
    if (clusters > 0 && clusters < LEAST_UNITS)
      this.warnings.add(
        `With ${plural(clusters, 'cluster')}, no difference can be significant. That takes ${LEAST_UNITS} at the least.`,
      );
  }

  column(variant: number, scorer: number): ScoresByRow {
    const { start, trials } = this.record;
    return Array.from({ length: start.rows }, (_, row) => {
      const own = listRepeats(start, row, variant).map((trial) => trials[trial]);
      const hasPart = this.hasPart(row, variant) && !own.some((trial) => isIdle(trial, scorer));
      return hasPart ? own.map((trial) => findScore(trial, scorer)) : undefined;
    });
  }

  inferenceOptions(scorer: number): InferenceOptions {
    const { cluster } = this.record.start;
    const clusters = cluster === undefined ? undefined : this.groups.get(cluster);
    return { clusters, hasAnyScale: this.hasAnyScale[scorer] };
  }

  summary(variant: number, scorer: number): ScoreSummary {
    const { against, criteria = [] } = this.record.start.scorers[scorer] as SweepEvent['scorers'][number];
    const column = this.column(variant, scorer);
    const pairwise = against && (against[variant] === variant ? 'reference' : 'rival');
    const options: EstimateOptions = { ...this.inferenceOptions(scorer), pairwise };
    return {
      ...summarise(column, options),
      ...this.byGroup(column, options),
      ...(criteria.length > 0 && {
        criteria: criteria.map((criterion, at) => {
          const { mean: share, interval } = estimate(listVerdicts(column, at), options);
          return { ...criterion, mean: share, interval };
        }),
      }),
    };
  }

  /** Which of two variants a pairwise judge holds the other against, if either. */
  findReference(baseline: number, variant: number, scorer: number): Side | undefined {
    const against = this.record.start.scorers[scorer]?.against;
    if (against?.[variant] === baseline) return 'baseline';
    return against?.[baseline] === variant ? 'variant' : undefined;
  }

  pair(baseline: number, variant: number, scorer: number): PairedRows {
    const columns = { baseline: this.column(baseline, scorer), variant: this.column(variant, scorer) };
    const side = this.findReference(baseline, variant, scorer);
    // An override may have moved a reference's score from its half.
    const isTied = side && columns[side].flat().every((each) => (each?.score ?? TIE) === TIE);
    const reference = isTied ? side : undefined;
    return new PairedRows(columns.baseline, columns.variant, { ...this.inferenceOptions(scorer), reference });
  }

  private byGroup(column: ScoresByRow, inferenceOptions: EstimateOptions): Pick<ScoreSummary, 'groups' | 'macro'> {
    const { by } = this.record.start;
    if (!by) return {};
    const inGroup = (places: number[]): Estimate =>
      estimate(
        places.map((place) => column[place]),
        {
          ...inferenceOptions,
          clusters: inferenceOptions.clusters && places.map((place) => inferenceOptions.clusters?.[place] ?? ''),
        },
      );
    const groups = by.map((name): [string, Record<string, Estimate>] => {
      const sorted = [...placesByKey(this.groups.get(name) ?? [])].sort(([left], [right]) => (left < right ? -1 : 1));
      return [name, Object.fromEntries(sorted.map(([value, places]) => [value, inGroup(places)]))];
    });
    const macro = groups.map(([name, estimates]): [string, number | null] => {
      const means = Object.values(estimates).flatMap((each) => each.mean ?? []);
      return [name, means.length > 0 ? roundFloatNoise(mean(means)) : null];
    });
    return { groups: Object.fromEntries(groups), macro: Object.fromEntries(macro) };
  }
}

function holdsOnlyShares(score: Score | undefined): boolean {
  return isShare(score) && (score?.pool?.scores ?? []).every((each) => each >= 0 && each <= 1);
}

/** One criterion's yes and no, as scores. An output that no judge saw, like a blank one, meets none. */
function listVerdicts(column: ScoresByRow, criterion: number): ScoresByRow {
  return column.map((repeats) =>
    repeats?.map((own) =>
      own && !own.overridden
        ? { score: Number(own.criteria?.[criterion]?.met === true), unextracted: false }
        : undefined,
    ),
  );
}
