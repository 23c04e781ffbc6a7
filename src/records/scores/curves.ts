import { roundFloatNoise } from '../../base/json.js';
import { randomStream } from '../../base/random.js';
import { plural } from '../../base/text.js';
import { scoresAlone } from '../../journal/trial-scores.js';
import type { InferenceOptions, ScoresByRow } from '../../stats/columns.js';
import { isWhole } from '../../stats/columns.js';
import { computeBestScores, computeVoteScores, groupSamples, type Sample } from '../../stats/pool.js';
import type { Estimate } from '../../stats/summary.js';
import { estimate } from '../../stats/summary.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { type Cost, Pools } from './pools.js';
import type { ScoreTable } from './score-table.js';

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

export const READS_RESULT =
  "That scorer reads the trial's result, which a smaller vote would not share. Have it go by output alone.";
const LEAST_AGREEING = 0.2;

/** One variant's pools under one scorer. */
export class ScoreCurve {
  /** The rows whose pools have every score. */
  readonly rows: number[];
  readonly scorerName: string;
  readonly options: InferenceOptions;
  private readonly isUnscorable: boolean;
  private readonly agreeing: number;
  private readonly sampleCost: Cost;
  private readonly votes: ByRow;
  private readonly bests: ByRow;

  constructor(
    private readonly record: SweepRecord,
    private readonly table: ScoreTable,
    readonly pools: Pools,
    readonly scorer: number,
  ) {
    this.isUnscorable = pools.isUnscorable(scorer);
    const column = this.isUnscorable ? [] : table.column(pools.curve.variant, scorer);
    const byRow = column.map((own, row) => own && pools.listPools(row, scorer));
    this.agreeing = computeAgreeingShare(byRow.flat().filter((samples) => samples !== undefined));
    const compute = (scoresOf: (samples: Sample[], row: number) => number[]): ByRow =>
      byRow.map((own, row) => own?.map((samples) => samples && scoresOf(samples, row)));
    const { seed, scorers } = record.start;
    this.scorerName = scorers[scorer]?.name ?? '';
    this.options = { ...table.inferenceOptions(scorer), areExpected: true };
    this.votes = compute((samples, row) => computeVoteScores(samples, () => randomStream(seed, `curve/${row}`)));
    this.bests = compute(computeBestScores);
    this.rows = this.mixVotes(1).flatMap((own, row) => (isWhole(own) ? row : []));
    this.sampleCost = pools.computeSampleCost(this.rows);
  }

  /** The scores of a vote whose size is `k` in the mean: one of the two nearest sizes, by chance. */
  mixVotes(k: number): ScoresByRow {
    return mixScores(this.votes, k);
  }

  listPoints(): CurvePoint[] {
    if (this.rows.length === 0) return [];
    const summarise = (scores: ByRow, k: number): CurvePoint['vote'] => {
      const { mean, interval } = estimate(mixScores(scores, k), this.options);
      return { mean, interval };
    };
    return Array.from({ length: this.pools.size }, (_, before) => before + 1).map((k) => ({
      k,
      vote: summarise(this.votes, k),
      any: summarise(this.bests, k),
      tokens: roundFloatNoise(k * this.sampleCost.tokens),
      costUsd: roundFloatNoise(k * this.sampleCost.costUsd),
    }));
  }

  describePool(): PoolReport {
    const { of, size } = this.pools;
    const calls = this.rows.length > 0 ? this.sampleCost.calls : 0;
    return { of, size, callsPerSample: roundFloatNoise(calls) };
  }

  /** What makes it mislead, or leaves it empty. */
  listWarnings(): string[] {
    const { curve, of, size } = this.pools;
    const subject = `The curve of ${this.record.start.variants[curve.variant]?.name} for ${this.scorerName}`;
    if (this.isUnscorable) return [`${subject} is empty. ${READS_RESULT}`];
    const lacking = this.table.column(curve.variant, this.scorer).filter(isWhole).length - this.rows.length;
    const cure = curve.sampling
      ? 'Give the vote an (answer KIND) that fits them.'
      : 'Have the prompt ask for a last line like "Answer: ...", or a hook return {score, answer}.';
    const warnings = [
      lacking > 0 &&
        `${subject} leaves out ${plural(lacking, 'row')}, where a trial failed, hit a limit, had its score overridden or gave a list as one sample. Its intervals allow for any score there.`,
      size > 2 &&
        this.agreeing < LEAST_AGREEING &&
        `${subject} has ${of} that hardly ever give the same answer, so its vote is little better than one of them, and easy to beat. ${cure}`,
    ];
    return warnings.filter((text) => text !== false);
  }
}

/** Of the samples that vote, those that agree with another. It is NaN if none votes. */
function computeAgreeingShare(pools: Sample[][]): number {
  const sizes = pools.flatMap(groupSamples).flatMap(({ size, abstains }) => (abstains ? [] : size));
  const count = (least: number): number => sizes.reduce((sum, size) => sum + (size >= least ? size : 0), 0);
  return count(2) / count(1);
}

/** One for each variant with a curve, and each scorer of single outputs. */
export function makeCurves(record: SweepRecord, table: ScoreTable): ScoreCurve[] {
  const { curves = [], scorers } = record.start;
  return curves.flatMap((curve) =>
    scorers.flatMap((scorer, at) =>
      !scoresAlone(scorer) ? [] : new ScoreCurve(record, table, new Pools(record, curve), at),
    ),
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
