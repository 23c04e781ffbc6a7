import { roundFloatNoise } from '../base/json.js';
import { randomStream } from '../base/random.js';
import { plural } from '../base/text.js';
import { listRepeats } from '../journal/grid.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { Agreement } from '../stats/agreement.js';
import { computeAgreement } from '../stats/agreement.js';
import { LEAST_UNITS, mean } from '../stats/statistics.js';
import type { Estimate, InferenceOptions, ScoreSummary, ScoresByRow } from '../stats/summary.js';
import { estimate, placesByKey, summarise } from '../stats/summary.js';
import { groupingColumns } from './grouping.js';
import { rowLabel } from './labels.js';
import { groupOf } from './row.js';
import type { SweepRecord } from './sweep-record.js';
import { readRows } from './sweep-rows.js';

/** A sweep's scores by variant, scorer and row, with what its rows say of groups and labels. */
export class ScoreTable {
  /** What makes its figures mislead. */
  readonly warnings = new Set<string>();
  private readonly groups = new Map<string, string[]>();
  private readonly labels = new Map<string, (number | undefined)[]>();

  constructor(private readonly record: SweepRecord) {
    const { start } = record;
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
    return Array.from({ length: start.rows }, (_, row) => {
      const scores = listRepeats(start, row, variant).map((trial) => trials[trial]?.scores?.[scorer]);
      return scores.every((score) => score !== undefined) ? scores : undefined;
    });
  }

  inferenceOptions(purpose: string): InferenceOptions {
    const { seed, cluster } = this.record.start;
    const clusters = cluster === undefined ? undefined : this.groups.get(cluster);
    return { random: randomStream(seed, purpose), clusters };
  }

  summary(variant: number, scorer: number): ScoreSummary {
    const { name, labels, against } = this.record.start.scorers[scorer] as SweepEvent['scorers'][number];
    const column = this.column(variant, scorer);
    const inferenceOptions = this.inferenceOptions(`interval/${name}`);
    // A rival's own half is no judgement, and no estimate.
    const isRival = against?.[variant] === variant;
    return {
      ...summarise(column, inferenceOptions),
      ...this.byGroup(column, inferenceOptions),
      ...(isRival ? { interval: null } : labels !== undefined && this.agreement(column, labels)),
    };
  }

  private byGroup(column: ScoresByRow, inferenceOptions: InferenceOptions): Pick<ScoreSummary, 'groups' | 'macro'> {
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
    const pairs = column.flatMap((repeats = [], row) => {
      const label = this.labels.get(name)?.[row];
      return label === undefined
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
