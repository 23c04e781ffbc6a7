import { listRepeats } from '../../journal/grid.js';
import type { Score } from '../../journal/schemas/score-shapes.js';
import type { Curve, SweepEvent, TrialEvent } from '../../journal/schemas/sweep-events.js';
import type { SweepUsage } from '../../journal/spending.js';
import { findScore, listEntries } from '../../journal/trial-scores.js';
import type { Sample } from '../../stats/pool.js';
import { mean } from '../../stats/statistics.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import type { Comparison } from './doubts.js';

/** What a sample, a trial or a design takes. */
export type Cost = { calls: number; tokens: number; costUsd: number };

export const COST_UNITS = { dollars: 'costUsd', tokens: 'tokens', calls: 'calls' } as const;
export type CostUnit = keyof typeof COST_UNITS;

/** `k` samples of `baseline` cost `baselineCost` a trial, and the variant `cost`. Both are in `unit`. */
export type Pricing = { k: number; baseline: string; unit: CostUnit; cost: number; baselineCost: number };

/** Where the pool is too small for a comparison, it says how many samples that needs. */
export type EqualCost = Pricing &
  (
    | Omit<Comparison, 'scorer' | 'variant' | 'wins' | 'losses'>
    | { difference: null; interval: null; p: null; samplesNeeded: number }
  );

export function findCurve({ curves }: Pick<SweepEvent, 'curves'>, variant: number): Curve | undefined {
  return curves?.find((curve) => curve.variant === variant);
}

export function toCost({ calls, inputTokens, outputTokens, costUsd }: SweepUsage): Cost {
  return { calls, tokens: inputTokens + outputTokens, costUsd };
}

export function averageCosts(costs: Cost[]): Cost {
  const average = (field: keyof Cost): number => mean(costs.map((cost) => cost[field]));
  return { calls: average('calls'), tokens: average('tokens'), costUsd: average('costUsd') };
}

/** Dollars if anything has a price, else tokens if any were counted, else calls. */
export function chooseUnit(usages: SweepUsage[]): CostUnit {
  // A variant whose model reported no tokens would look free.
  if (usages.some(({ unreportedCalls }) => unreportedCalls)) return 'calls';
  if (usages.some(({ costUsd }) => costUsd > 0)) return 'dollars';
  return usages.some(({ inputTokens, outputTokens }) => inputTokens + outputTokens > 0) ? 'tokens' : 'calls';
}

export function listSampleCosts({ sampleCosts }: TrialEvent): Cost[] {
  const { calls = [], tokens = [], costUsd = [] } = sampleCosts ?? {};
  return calls.map((count, at) => ({ calls: count, tokens: tokens[at] ?? 0, costUsd: costUsd[at] ?? 0 }));
}

export function listSamples({ ballots, scores }: { ballots: (string | null)[]; scores: number[] }): Sample[] {
  return ballots.map((ballot, at) => ({ ballot, score: scores[at] ?? 0 }));
}

/** The pools of a variant that has a curve: each trial's samples, or where a trial has only one, each row's repeats. */
export class Pools {
  readonly of: 'samples' | 'repeats';
  readonly size: number;

  constructor(
    private readonly record: SweepRecord,
    readonly curve: Curve,
  ) {
    const samples = curve.sampling?.samples ?? 1;
    this.of = samples > 1 || record.start.repeats === 1 ? 'samples' : 'repeats';
    this.size = this.of === 'samples' ? samples : record.start.repeats;
  }

  /** Whether the scorer looked at a trial's result. That is of the whole pool, so its smaller votes have no score. */
  isUnscorable(scorer: number): boolean {
    const rows = this.curve.sampling ? this.record.start.rows : 0;
    return Array.from({ length: rows }, (_, row) => this.listTrials(row)).some((trials) =>
      trials.some((trial) => findScore(trial, scorer)?.readsResult),
    );
  }

  /** One row's, with nothing in the place of a pool that lacks a score. */
  listPools(row: number, scorer: number): (Sample[] | undefined)[] {
    const scores = this.listTrials(row).map((trial) => findScore(trial, scorer));
    if (this.of === 'samples')
      return scores.map((score) => (score?.pool?.ballots.length === this.size ? listSamples(score.pool) : undefined));
    const toSample = ({ score, pool }: Score): Sample => ({ ballot: pool?.ballots[0] ?? null, score });
    return [scores.includes(undefined) ? undefined : (scores as Score[]).map(toSample)];
  }

  /** That of one sample, in the mean over these rows. */
  computeSampleCost(rows: number[]): Cost {
    const trials = rows.flatMap((row) => this.listTrials(row)).filter((trial) => listEntries(trial)) as TrialEvent[];
    return averageCosts(
      this.of === 'samples' ? trials.flatMap(listSampleCosts) : trials.map(({ usage }) => toCost(usage)),
    );
  }

  private listTrials(row: number): (TrialEvent | undefined)[] {
    const { start, trials } = this.record;
    return listRepeats(start, row, this.curve.variant).map((trial) => trials[trial]);
  }
}

/** The sizes of vote that are worth showing or trying: each up to 10, then ever fewer, and the whole pool. */
export function listSizes(pool: number): number[] {
  const sizes = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 20, 25, 32, 40, 50, 64, 80, 100, 128, 200, 256, 400, 512];
  return [...sizes.filter((size) => size < pool), pool];
}

/** The same for two paths by which plans in different folders name one file. */
export function identifyModel(model: string): string {
  return model.replace(/(?<=^|[:/])(\.\.?\/)+/g, '');
}
