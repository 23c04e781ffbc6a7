import { roundFloatNoise } from '../base/json.js';
import { randomStream } from '../base/random.js';
import { plural } from '../base/text.js';
import type { InferenceOptions, ScoresByRow } from '../stats/columns.js';
import { isWhole } from '../stats/columns.js';
import { computeBestScores, computeVoteScores, type Sample } from '../stats/pool.js';
import type { Estimate } from '../stats/summary.js';
import { estimate } from '../stats/summary.js';
import { type Cost, Pools } from './pools.js';
import type { ScoreTable } from './score-table.js';
import type { SweepRecord } from './sweep-record.js';

/** `vote` is the expected score of a vote of `k` samples, and `any` that of the best of them. The costs are of one trial. */
export type CurvePoint = {
  k: number;
  vote: Pick<Estimate, 'mean' | 'interval'>;
  any: Pick<Estimate, 'mean' | 'interval'>;
  tokens: number;
  costUsd: number;
};

/** What a curve is drawn from. */
export type PoolReport = { of: 'samples' | 'repeats'; size: number; callsPerSample: number };

/** For each row and each of its pools: the expected scores, for each k from 1. The gaps are those of `ScoresByRow`. */
type ByRow = ((number[] | undefined)[] | undefined)[];

/** One variant's pools under one scorer. */
export class ScoreCurve {
  /** The rows whose pools have every score. */
  readonly rows: number[];
  readonly scorerName: string;
  readonly options: InferenceOptions;
  private readonly votes: ByRow;
  private readonly bests: ByRow;

  constructor(
    private readonly record: SweepRecord,
    private readonly table: ScoreTable,
    readonly pools: Pools,
    readonly scorer: number,
  ) {
    const byRow = table.column(pools.curve.variant, scorer).map((own, row) => own && pools.listPools(row, scorer));
    const compute = (scoresOf: (samples: Sample[], row: number) => number[]): ByRow =>
      byRow.map((own, row) => own?.map((samples) => samples && scoresOf(samples, row)));
    const { seed, scorers } = record.start;
    this.scorerName = scorers[scorer]?.name ?? '';
    this.options = { ...table.inferenceOptions(scorer), areExpected: true };
    this.votes = compute((samples, row) => computeVoteScores(samples, () => randomStream(seed, `curve/${row}`)));
    this.bests = compute(computeBestScores);
    this.rows = this.mixVotes(1).flatMap((own, row) => (isWhole(own) ? row : []));
  }

  /** The scores of a vote whose size is `k` in the mean: one of the two nearest sizes, by chance. */
  mixVotes(k: number): ScoresByRow {
    return mixScores(this.votes, k);
  }

  listPoints(): CurvePoint[] {
    if (this.rows.length === 0) return [];
    const cost: Cost = this.pools.computeSampleCost(this.rows);
    const summarise = (scores: ByRow, k: number): CurvePoint['vote'] => {
      const { mean, interval } = estimate(mixScores(scores, k), this.options);
      return { mean, interval };
    };
    return Array.from({ length: this.pools.size }, (_, before) => before + 1).map((k) => ({
      k,
      vote: summarise(this.votes, k),
      any: summarise(this.bests, k),
      tokens: roundFloatNoise(k * cost.tokens),
      costUsd: roundFloatNoise(k * cost.costUsd),
    }));
  }

  describePool(): PoolReport {
    const { of, size } = this.pools;
    const calls = this.rows.length > 0 ? this.pools.computeSampleCost(this.rows).calls : 0;
    return { of, size, callsPerSample: roundFloatNoise(calls) };
  }

  /** Nothing, unless some trial has a score and its samples have none. */
  warnOfGaps(): string | undefined {
    const { variants } = this.record.start;
    const { variant } = this.pools.curve;
    const lacking = this.table.column(variant, this.scorer).filter(isWhole).length - this.rows.length;
    if (lacking === 0) return undefined;
    return `The curve of ${variants[variant]?.name} for ${this.scorerName} leaves out ${plural(lacking, 'row')}, where a trial failed, hit a limit, had its score overridden or gave a list as one sample. Its intervals allow for any score there.`;
  }
}

/** One for each variant with a curve, and each scorer of single outputs. */
export function makeCurves(record: SweepRecord, table: ScoreTable): ScoreCurve[] {
  const { curves = [], scorers } = record.start;
  return curves.flatMap((curve) =>
    scorers.flatMap(({ against }, at) => (against ? [] : new ScoreCurve(record, table, new Pools(record, curve), at))),
  );
}

function mixScores(byRow: ByRow, k: number): ScoresByRow {
  const [lower, upper, weight] = [Math.floor(k) - 1, Math.ceil(k) - 1, k % 1];
  const mix = (scores: number[]): number => (1 - weight) * (scores[lower] ?? 0) + weight * (scores[upper] ?? 0);
  // Adding 0 turns a rounded -0 into 0.
  return byRow.map((own) =>
    own?.map((scores) => scores && { score: roundFloatNoise(mix(scores)) + 0, unextracted: false }),
  );
}
