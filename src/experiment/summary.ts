import { tidy } from '../base/json.js';
import type { Random } from '../base/random.js';
import type { Score } from '../journal/sweep-events.js';
import type { Inference } from './inference.js';
import { chancesOfAll, type Interval, mcNemar, mean, wilson } from './statistics.js';

/** One variant's scores from one scorer: for each row those of its repeats, or nothing if any is unfinished. */
export type Column = (Score[] | undefined)[];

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
} & Partial<Transitions>;

export type Difference = {
  rows: number;
  difference: number | null;
  interval: Interval | null;
  wins: number;
  losses: number;
  p: number;
};

export function summarise(column: Column, inference: Inference, random: Random): ScoreSummary {
  const rows = column.filter((repeats) => repeats !== undefined);
  const all = rows.flat();
  const counts = {
    unextracted: all.filter(({ unextracted }) => unextracted).length,
    unparsed: all.filter(({ counted }) => counted === 'unparsed').length,
    inferred: all.filter(({ counted }) => counted === 'inferred').length,
  };
  if (rows.length === 0) return { rows: 0, mean: null, interval: null, ...counts };
  const means = rows.map(meanOf);
  const interval = isOneBinaryTry(rows)
    ? wilson(means.filter(Boolean).length, rows.length)
    : inference.ofMean(means, all.every(isShare), random);
  return {
    rows: rows.length,
    mean: tidy(mean(means)),
    interval: tidied(interval),
    ...(all.every(isBinary) && passRates(rows)),
    ...counts,
    ...stepsOf(all),
  };
}

/** Compares two variants on the rows that both have finished. */
export function compare(baseline: Column, variant: Column, inference: Inference, random: Random): Difference {
  const pairs = baseline.flatMap((before, row) => (before && variant[row] ? [[before, variant[row]] as const] : []));
  if (pairs.length === 0) return { rows: 0, difference: null, interval: null, wins: 0, losses: 0, p: 1 };
  const differences = pairs.map(([before, after]) => tidy(meanOf(after) - meanOf(before)));
  const wins = differences.filter((difference) => difference > 0).length;
  const losses = differences.filter((difference) => difference < 0).length;
  const interval = tidied(inference.ofDifference(differences, pairs.flat(2).every(isShare), random));
  const p = isOneBinaryTry(pairs.flat()) ? mcNemar(wins, losses) : inference.p(differences, random);
  return { rows: pairs.length, difference: tidy(mean(differences)), interval, wins, losses, p };
}

function meanOf(repeats: Score[]): number {
  return mean(repeats.map(({ score }) => score));
}

function tidied(interval: Interval | null): Interval | null {
  return interval && [tidy(interval[0]), tidy(interval[1])];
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
  return { passAtK: allAre(0).map((chance) => tidy(1 - chance)), passAllK: allAre(1).map(tidy) };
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
      mean: tidy(mean(trials.map((trial) => at(trial, step)))),
      rightToWrong: turning(false),
      wrongToRight: turning(true),
    };
  });
  const total = (kind: keyof Transitions): number => steps.reduce((sum, step) => sum + step[kind], 0);
  return { steps, rightToWrong: total('rightToWrong'), wrongToRight: total('wrongToRight') };
}
