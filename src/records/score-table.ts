import { roundFloatNoise } from '../base/json.js';
import { plural } from '../base/text.js';
import { listRepeats } from '../journal/grid.js';
import type { Score, SweepEvent } from '../journal/sweep-events.js';
import { findScore } from '../journal/trial-scores.js';
import type { Agreement } from '../stats/agreement.js';
import { computeAgreement } from '../stats/agreement.js';
import type { InferenceOptions, ScoresByRow } from '../stats/columns.js';
import { isShare, isWhole, placesByKey, TIE } from '../stats/columns.js';
import { PairedRows } from '../stats/comparison.js';
import { LEAST_UNITS, mean } from '../stats/statistics.js';
import type { Estimate, EstimateOptions, ScoreSummary } from '../stats/summary.js';
import { estimate, summarise } from '../stats/summary.js';
import { groupingColumns } from './grouping.js';
import { rowLabel } from './labels.js';
import { makeRowTest } from './race-report.js';
import { groupOf } from './row.js';
import type { SweepRecord } from './sweep-record.js';
import { readRows } from './sweep-rows.js';

/** A sweep's scores by variant, scorer and row, with what its rows say of groups and labels. */
export class ScoreTable {
  /** What makes its figures mislead. */
  readonly warnings = new Set<string>();
  private readonly groups = new Map<string, string[]>();
  private readonly labels = new Map<string, (number | undefined)[]>();
  private readonly hasPart: (row: number, variant: number) => boolean;
  private readonly hasAnyScale: boolean[];

  constructor(private readonly record: SweepRecord) {
    const { start, trials } = record;
    this.hasPart = makeRowTest(record);
    this.hasAnyScale = start.scorers.map((_, at) => trials.some((trial) => !holdsOnlyShares(findScore(trial, at))));
    for (const column of groupingColumns(start)) this.groups.set(column, []);
    for (const { labels } of start.scorers) if (labels !== undefined) this.labels.set(labels, []);
    if (this.groups.size + this.labels.size === 0) return;
    for (const row of readRows(record)) {
      for (const [column, values] of this.groups) values.push(groupOf(row, column, start.goldColumns));
      for (const [column, values] of this.labels) values.push(rowLabel(row, column, start.goldColumns));
    }
    const clusters = new Set(this.groups.get(start.cluster ?? '')).size;
    if (clusters > 0 && clusters < LEAST_UNITS)
      this.warnings.add(
        `With ${plural(clusters, 'cluster')}, no difference can be significant. That takes ${LEAST_UNITS} at the least.`,
      );
  }

  column(variant: number, scorer: number): ScoresByRow {
    const { start, trials } = this.record;
    return Array.from({ length: start.rows }, (_, row) =>
      this.hasPart(row, variant)
        ? listRepeats(start, row, variant).map((trial) => findScore(trials[trial], scorer))
        : undefined,
    );
  }

  inferenceOptions(scorer: number): InferenceOptions {
    const { cluster } = this.record.start;
    const clusters = cluster === undefined ? undefined : this.groups.get(cluster);
    return { clusters, hasAnyScale: this.hasAnyScale[scorer] };
  }

  summary(variant: number, scorer: number): ScoreSummary {
    const { labels, against } = this.record.start.scorers[scorer] as SweepEvent['scorers'][number];
    const column = this.column(variant, scorer);
    const pairwise = against && (against[variant] === variant ? 'reference' : 'rival');
    const options: EstimateOptions = { ...this.inferenceOptions(scorer), pairwise };
    return {
      ...summarise(column, options),
      ...this.byGroup(column, options),
      ...(pairwise !== 'reference' && labels !== undefined && this.agreement(column, labels)),
    };
  }

  pair(baseline: number, variant: number, scorer: number): PairedRows {
    const { against } = this.record.start.scorers[scorer] as SweepEvent['scorers'][number];
    const columns = { baseline: this.column(baseline, scorer), variant: this.column(variant, scorer) };
    const side = against?.[variant] === baseline ? 'baseline' : against?.[baseline] === variant && 'variant';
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

  /** A score that a person overrode says nothing of the scorer. */
  private agreement(column: ScoresByRow, name: string): Agreement | undefined {
    const pairs = column.flatMap((repeats, row) => {
      const label = this.labels.get(name)?.[row];
      return label === undefined || !isWhole(repeats)
        ? []
        : repeats.filter(({ overridden }) => !overridden).map(({ score }) => ({ score, label }));
    });
    if (pairs.some(({ score }) => score < 0 || score > 1)) {
      this.warnings.add(
        `Some scores are not from 0 to 1, so they cannot be held against the labels in ${name}. Put them on that scale.`,
      );
      return undefined;
    }
    return pairs.length > 0 ? computeAgreement(pairs) : undefined;
  }
}

function holdsOnlyShares(score: Score | undefined): boolean {
  return isShare(score) && (score?.pool?.scores ?? []).every((each) => each >= 0 && each <= 1);
}
