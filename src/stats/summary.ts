import { roundFloatNoise } from '../base/json.js';
import type { Random } from '../base/random.js';
import type { Score } from '../journal/sweep-events.js';
import type { Agreement } from './agreement.js';
import { computeDifferenceInterval, computeMeanInterval, computeP, LEAST_DIFFERING } from './inference.js';
import {
  bonettPrice,
  chancesOfAll,
  clusterValues,
  detectable,
  type Interval,
  mcNemar,
  mean,
  student,
  wilson,
} from './statistics.js';

/** One variant's scores from one scorer: for each row those of its repeats, or nothing if any is unfinished. */
export type ScoresByRow = (Score[] | undefined)[];

export type Transitions = { rightToWrong: number; wrongToRight: number };

export type ScoreSummary = {
  /** The rows that the figures rest on. With none, they are null. */
  rows: number;
  mean: number | null;
  interval: Interval | null;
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
} & Partial<Transitions & Agreement>;

export type Estimate = { rows: number; mean: number | null; interval: Interval | null };

/** How figures are found. `clusters` has each row's, if rows are not independent. */
export interface InferenceOptions {
  random: Random;
  clusters?: string[];
}

export type Difference = {
  rows: number;
  difference: number | null;
  interval: Interval | null;
  wins: number;
  losses: number;
  p: number;
  /** The least difference that these rows would find four times in five. It is null if they are too few, or all alike. */
  detectable: number | null;
};

export function summarise(column: ScoresByRow, inferenceOptions: InferenceOptions): ScoreSummary {
  const rows = column.filter((repeats) => repeats !== undefined);
  const all = rows.flat();
  const judged = all.flatMap(({ ordersAgree }) => (ordersAgree === undefined ? [] : Number(ordersAgree)));
  return {
    ...estimate(column, inferenceOptions),
    ...(all.length > 0 && all.every(isBinary) && passRates(rows)),
    unextracted: all.filter(({ unextracted }) => unextracted).length,
    unparsed: all.filter(({ counted }) => counted === 'unparsed').length,
    inferred: all.filter(({ counted }) => counted === 'inferred').length,
    ...stepsOf(all),
    ...(judged.length > 0 && { orderAgreement: roundFloatNoise(mean(judged)) }),
  };
}

export function estimate(column: ScoresByRow, { random, clusters }: InferenceOptions): Estimate {
  const rows = column.filter((repeats) => repeats !== undefined);
  if (rows.length === 0) return { rows: 0, mean: null, interval: null };
  const means = rows.map(meanOf);
  const areShares = rows.flat().every(isShare);
  let interval: Interval | null;
  if (clusters) {
    const units = clusterValues(
      grouped(
        means,
        clusters.filter((_, row) => column[row]),
      ),
    );
    interval = areShares
      ? within(0, student(units) ?? wilson(mean(means) * units.length, units.length))
      : student(units);
  } else if (isOneBinaryTry(rows)) interval = wilson(means.filter(Boolean).length, rows.length);
  else interval = computeMeanInterval(means, areShares, random);
  return { rows: rows.length, mean: roundFloatNoise(mean(means)), interval: roundInterval(interval) };
}

/** Compares two variants on the rows that both have finished. */
export function compare(
  baseline: ScoresByRow,
  variant: ScoresByRow,
  { random, clusters }: InferenceOptions,
): Difference {
  const pairs = baseline.flatMap((before, row) => (before && variant[row] ? [[before, variant[row]] as const] : []));
  if (pairs.length === 0)
    return { rows: 0, difference: null, interval: null, wins: 0, losses: 0, p: 1, detectable: null };
  const differences = pairs.map(([before, after]) => roundFloatNoise(meanOf(after) - meanOf(before)));
  const wins = differences.filter((difference) => difference > 0).length;
  const losses = differences.filter((difference) => difference < 0).length;
  const areShares = pairs.flat(2).every(isShare);
  const groups =
    clusters &&
    grouped(
      differences,
      clusters.filter((_, row) => baseline[row] && variant[row]),
    );
  const units = groups ? clusterValues(groups) : differences;
  let interval: Interval | null;
  let p: number;
  if (groups) {
    interval = areShares ? within(-1, student(units) ?? bonettPrice(units)) : student(units);
    p = computeP(
      groups.map((values) => roundFloatNoise(mean(values) * values.length)),
      random,
    );
  } else {
    interval = computeDifferenceInterval(differences, areShares, random);
    p = isOneBinaryTry(pairs.flat()) ? mcNemar(wins, losses) : computeP(differences, random);
  }
  const least = detectable(units, wins + losses < LEAST_DIFFERING ? interval : null);
  return {
    rows: pairs.length,
    difference: roundFloatNoise(mean(differences)),
    interval: roundInterval(interval),
    wins,
    losses,
    p,
    detectable: least && roundFloatNoise(least),
  };
}

function grouped(values: number[], keys: string[]): number[][] {
  return [...placesByKey(keys).values()].map((places) => places.map((place) => values[place] as number));
}

export function placesByKey(keys: string[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const [place, key] of keys.entries()) {
    if (!places.has(key)) places.set(key, []);
    places.get(key)?.push(place);
  }
  return places;
}

function within(least: number, [low, high]: Interval): Interval {
  return [Math.max(least, low), Math.min(1, high)];
}

function meanOf(repeats: Score[]): number {
  return mean(repeats.map(({ score }) => score));
}

function roundInterval(interval: Interval | null): Interval | null {
  return interval && [roundFloatNoise(interval[0]), roundFloatNoise(interval[1])];
}

function isShare({ score }: Score): boolean {
  return score >= 0 && score <= 1;
}

function isBinary({ score }: Score): boolean {
  return score === 0 || score === 1;
}

function isOneBinaryTry(rows: Score[][]): boolean {
  return rows.every((repeats) => repeats.length === 1 && repeats.every(isBinary));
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

/** A trial that ended early keeps its last score. A score above a half counts as right. */
function stepsOf(trials: Score[]): Pick<ScoreSummary, 'steps' | keyof Transitions> {
  const length = trials.reduce((most, { steps }) => Math.max(most, steps?.length ?? 0), 0);
  if (length === 0) return {};
  const at = ({ steps = [], score }: Score, step: number): number =>
    steps[Math.max(0, Math.min(step, steps.length - 1))] ?? score;
  const steps = Array.from({ length }, (_, step) => {
    const turning = (to: boolean): number =>
      trials.filter((trial) => at(trial, step) > 0.5 === to && at(trial, step - 1) > 0.5 !== to).length;
    return {
      mean: roundFloatNoise(mean(trials.map((trial) => at(trial, step)))),
      rightToWrong: turning(false),
      wrongToRight: turning(true),
    };
  });
  const total = (kind: keyof Transitions): number => steps.reduce((sum, step) => sum + step[kind], 0);
  return { steps, rightToWrong: total('rightToWrong'), wrongToRight: total('wrongToRight') };
}
