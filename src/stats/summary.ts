import { roundFloatNoise } from '../base/json.js';
import type { Criterion, Score } from '../journal/schemas/score-shapes.js';
import { isRight } from '../journal/trial-scores.js';
import type { InferenceOptions, ScoresByRow } from './columns.js';
import { countMissing, holdsShares, isWhole, listMeans, listUnits, roundInterval, TIE } from './columns.js';
import { compare } from './comparison.js';
import { computeMeanInterval, spanIntervals } from './inference.js';
import { leanColumn, listDoubted } from './readings.js';
import { chancesOfAll, type Interval, mean } from './statistics.js';

type Transitions = { rightToWrong: number; wrongToRight: number };

export type ScoreSummary = {
  /** The rows that have every score, which `mean` is of. With none, it is null. */
  rows: number;
  mean: number | null;
  /** It holds whatever the missing scores were. Doubtful scores count as they were read. */
  interval: Interval | null;
  /** The least and the greatest mean of all the rows that missing and doubtful scores allow. It is null if they allow any. */
  range: Interval | null;
  /** The trials that lack this score. */
  missing: number;
  /** Those whose score another fair reading would change. */
  doubtful: number;
  /** Only for scores of 0 and 1. */
  passAtK?: number[];
  passAllK?: number[];
  /** The trials in which `extract` found nothing. */
  unextracted: number;
  /** Those in which no answer could be read, which score 0. */
  unparsed: number;
  /** Those whose answer was not marked as one. */
  inferred: number;
  /** Only with `each`. */
  steps?: ({ mean: number } & Transitions)[];
  /** Only with `(by …)`: by the column, and then by its value. */
  groups?: Record<string, Record<string, Estimate>>;
  /** The mean of the groups' means, by the column. */
  macro?: Record<string, number | null>;
  /** How often a pairwise judge said the same in both orders. */
  orderAgreement?: number;
  /** Only for a rubric: how often each criterion that every row has was met. */
  criteria?: (Criterion & Pick<Estimate, 'mean' | 'interval'>)[];
} & Partial<Transitions>;

export type Estimate = { rows: number; mean: number | null; interval: Interval | null; range: Interval | null };

export interface EstimateOptions extends InferenceOptions {
  /** For a pairwise judge: whether these are the scores of its reference variant, or of one that is held against that. */
  pairwise?: 'reference' | 'rival';
}

export function summarise(column: ScoresByRow, options: EstimateOptions = {}): ScoreSummary {
  const rows = column.filter(isWhole);
  const all: Score[] = [];
  for (const repeats of rows) for (const score of repeats) all.push(score);
  const judged = all.filter((each) => each.ordersAgree !== undefined).map(({ ordersAgree }) => Number(ordersAgree));
  return {
    ...estimate(column, options),
    missing: countMissing(column),
    doubtful: listDoubted(column).length,
    ...(all.length > 0 && all.every(isBinary) && passRates(rows)),
    unextracted: all.filter(({ unextracted }) => unextracted).length,
    unparsed: all.filter(({ counted }) => counted === 'unparsed').length,
    inferred: all.filter(({ counted }) => counted === 'inferred').length,
    ...stepsOf(all),
    ...(judged.length > 0 && { orderAgreement: roundFloatNoise(mean(judged)) }),
  };
}

export function estimate(column: ScoresByRow, options: EstimateOptions = {}): Estimate {
  const means = listMeans(column.filter(isWhole));
  const found = { rows: means.length, mean: means.length > 0 ? roundFloatNoise(mean(means)) : null };
  const areShares = !options.hasAnyScale && holdsShares(column);
  const isComplete = column.every((repeats) => !repeats || isWhole(repeats));
  if (isComplete ? means.length === 0 : !areShares) return { ...found, interval: null, range: null };

  const isReference = options.pairwise === 'reference';
  const [least, greatest] = isReference ? [TIE, TIE] : [0, 1];
  const range = roundInterval([
    mean(listMeans(leanColumn(column, 'lower'), least)),
    mean(listMeans(leanColumn(column, 'higher'), greatest)),
  ]);
  // The reference variant gets 0.5 by definition, so omit its interval.
  if (means.length === 0 || isReference) return { ...found, interval: null, range };
  if (options.pairwise) return { ...found, interval: computeWinRateInterval(column, options), range };
  const traits = { areShares, areClusters: options.clusters !== undefined, areExpected: options.areExpected };
  const ends = isComplete ? [means] : [least, greatest].map((filler) => listMeans(column, filler));
  const intervals = ends.map((values) => computeMeanInterval(listUnits(values, column, options), traits));
  return { ...found, interval: roundInterval(spanIntervals(intervals)), range };
}

/** A win rate is a tie plus its lead over the reference, so it takes the interval of that comparison. */
function computeWinRateInterval(column: ScoresByRow, options: InferenceOptions): Interval | null {
  const ties = column.map((repeats) => repeats?.map(() => ({ score: TIE, unextracted: false })));
  const { interval } = compare(ties, column, { ...options, reference: 'baseline' });
  return roundInterval(interval && [TIE + interval[0], TIE + interval[1]]);
}

function isBinary({ score }: Score): boolean {
  return score === 0 || score === 1;
}

function passRates(rows: Score[][]): { passAtK: number[]; passAllK: number[] } {
  const allAre = (score: number): number[] => {
    const chances = rows.map((repeats) =>
      chancesOfAll(repeats.filter((each) => each.score === score).length, repeats.length),
    );
    return (chances[0] ?? []).map((_, k) => mean(chances.map((row) => row[k] as number)));
  };
  return { passAtK: allAre(0).map((chance) => roundFloatNoise(1 - chance)), passAllK: allAre(1).map(roundFloatNoise) };
}

/** A trial that ended early keeps its last score. */
function stepsOf(trials: Score[]): Pick<ScoreSummary, 'steps' | keyof Transitions> {
  const length = trials.reduce((most, { steps }) => Math.max(most, steps?.length ?? 0), 0);
  if (length === 0) return {};
  const at = ({ steps = [], score }: Score, step: number): number =>
    steps[Math.max(0, Math.min(step, steps.length - 1))] ?? score;
  const steps = Array.from({ length }, (_, step) => {
    const turning = (to: boolean): number =>
      trials.filter((trial) => isRight(at(trial, step)) === to && isRight(at(trial, step - 1)) !== to).length;
    return {
      mean: roundFloatNoise(mean(trials.map((trial) => at(trial, step)))),
      rightToWrong: turning(false),
      wrongToRight: turning(true),
    };
  });
  const total = (kind: keyof Transitions): number => steps.reduce((sum, step) => sum + step[kind], 0);
  return { steps, rightToWrong: total('rightToWrong'), wrongToRight: total('wrongToRight') };
}
