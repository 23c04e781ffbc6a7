// An interval is the set of means that its test does not reject, so the two cannot disagree. Nothing here is drawn at random.

import type { InferenceOptions } from './columns.js';
import { bisect, computeQuantile, computeTail } from './distributions.js';
import type { Interval } from './statistics.js';
import { computeVariance, LEAST_UNITS, mcNemar, mean, SIGNIFICANCE } from './statistics.js';

/** What some values say of their true mean. */
export interface Inference {
  /** Of the hypothesis that it is 0. */
  p: number;
  /** It leaves 0 out just if `p` is below the level. */
  findInterval(level?: number): Interval | null;
}

/** How far a mean strays from the true one. */
interface Spread {
  /** That of one value, if the true mean were this. */
  variance(truth: number): number;
  freedom: number;
  /** The least and the greatest mean that there can be. */
  bounds?: Interval;
}

/** `areShares` says that every score is from 0 to 1, and `areClusters` that each value stands for a cluster. */
export type ValueTraits = { areShares: boolean; areClusters: boolean } & Pick<InferenceOptions, 'areExpected'>;

const NORMAL = Number.POSITIVE_INFINITY;
/** With fewer differing rows, the exact test rejects so seldom that its intervals would cover more than 97%. */
const LEAST_FOR_EXACT = 100;

export function computeMeanInterval(
  values: number[],
  { areShares, areClusters, areExpected }: ValueTraits,
): Interval | null {
  const seen = areShares ? describeShares(values, areClusters) : describeAnyScale(values);
  const centre = mean(values);
  const spread = areExpected ? allowForUnseen(seen, values, (truth) => (truth < centre ? centre : 1 - centre)) : seen;
  return spread ? invertTest(values, spread, SIGNIFICANCE) : null;
}

export function inferDifference(
  differences: number[],
  { areShares, areClusters, areExpected }: ValueTraits,
): Inference {
  const [centre, count] = [mean(differences), differences.length];
  const seen = areShares ? describeShareDifferences(differences, areClusters) : describeAnyScale(differences);
  const spread = areExpected
    ? allowForSkew(
        allowForUnseen(seen, differences, () => 1),
        differences,
      )
    : seen;
  // The chance that all the signs agree by luck.
  const bySigns = centre === 0 ? 1 : 2 ** (1 - count);
  if (!spread) return { p: bySigns, findInterval: () => null };
  const [wins, losses] = [countEqual(differences, 1), countEqual(differences, -1)];
  const isExact = spread.freedom === NORMAL && wins + losses >= LEAST_FOR_EXACT;
  const tail = isExact ? mcNemar(wins, losses) : computeTail(measureGap(centre, count, spread, 0), spread.freedom);
  const p = count < LEAST_UNITS ? Math.max(tail, bySigns) : tail;
  return { p, findInterval: (level = SIGNIFICANCE) => invertTest(differences, spread, level, p < level) };
}

/** What holds whichever way some missing scores would have come out, given the least and the greatest differences. */
export function inferOverRange(least: number[], greatest: number[], traits: ValueTraits): Inference {
  const ends = [inferDifference(least, traits), inferDifference(greatest, traits)];
  return {
    p: mean(least) * mean(greatest) > 0 ? Math.max(...ends.map(({ p }) => p)) : 1,
    findInterval: (level) => spanIntervals(ends.map((end) => end.findInterval(level))),
  };
}

export function spanIntervals(intervals: (Interval | null)[]): Interval | null {
  if (intervals.includes(null)) return null;
  const ends = (intervals as Interval[]).flat();
  return [Math.min(...ends), Math.max(...ends)];
}

/** In standard errors. */
function measureGap(centre: number, count: number, { variance }: Spread, truth: number): number {
  return centre === truth ? 0 : Math.abs(centre - truth) / Math.sqrt(Math.max(0, variance(truth)) / count);
}

/** `rejectsZero` is the verdict of the reported p value, which decides on which side of 0 an end is looked for. */
function invertTest(values: number[], spread: Spread, level: number, rejectsZero?: boolean): Interval {
  const [centre, count] = [mean(values), values.length];
  const quantile = computeQuantile(level, spread.freedom);
  const half = quantile * Math.sqrt(spread.variance(centre) / count);
  const isKept = (truth: number): boolean => measureGap(centre, count, spread, truth) <= quantile;
  const findEnd = (bound: number): number => {
    if (rejectsZero && bound * centre <= 0) return bisect(centre, 0, isKept);
    const isPastZero = rejectsZero === false && (bound - centre) * centre < 0;
    if (isPastZero) return bound * centre < 0 ? bisect(0, bound, isKept) : 0;
    return bisect(centre, bound, isKept);
  };
  const [low, high] = spread.bounds ?? [centre - half, centre + half];
  return [findEnd(low), findEnd(high)];
}

/** A mean that is so far from the true one may lack just a few rows, each of which would stray by `findStep`. */
function allowForUnseen(
  spread: Spread | undefined,
  values: number[],
  findStep: (truth: number) => number,
): Spread | undefined {
  if (!spread?.bounds || values.every(Number.isInteger)) return spread;
  const centre = mean(values);
  const unseen = (truth: number): number => Math.abs(truth - centre) * (findStep(truth) - Math.abs(truth - centre));
  return { ...spread, variance: (truth) => Math.max(spread.variance(truth), unseen(truth)) };
}

/** Where a few rows stray far to one side, a true mean on that side would have more of them, and so more spread. */
function allowForSkew(spread: Spread | undefined, values: number[]): Spread | undefined {
  if (!spread?.bounds || values.every(Number.isInteger) || areAllEqual(values)) return spread;
  const [centre, variance] = [mean(values), computeVariance(values)];
  const growth = mean(values.map((value) => (value - centre) ** 3)) / variance;
  return { ...spread, variance: (truth) => Math.max(spread.variance(truth), variance + growth * (truth - centre)) };
}

/** Student's. Values that are all equal say nothing of their spread. */
function describeAnyScale(values: number[]): Spread | undefined {
  if (areAllEqual(values)) return undefined;
  const variance = computeVariance(values);
  return { variance: () => variance, freedom: values.length - 1 };
}

/** Wilson's variance, which shrinks towards 0 and 1. Scores between those have only a part of it. */
function describeShares(values: number[], areClusters: boolean): Spread {
  const bounds: Interval = [0, 1];
  const wilson = (truth: number): number => truth * (1 - truth);
  if (areClusters && !areAllEqual(values)) return { ...(describeAnyScale(values) as Spread), bounds };
  if (areAllEqual(values) || values.every((value) => value === 0 || value === 1))
    return { variance: wilson, freedom: NORMAL, bounds };
  const part = Math.min(1, computeVariance(values) / wilson(mean(values)));
  return { variance: (truth) => part * wilson(truth), freedom: values.length - 1, bounds };
}

function describeShareDifferences(differences: number[], areClusters: boolean): Spread {
  const bounds: Interval = [-1, 1];
  const areWhole = differences.every(Number.isInteger);
  if (areClusters && !areAllEqual(differences)) return { ...(describeAnyScale(differences) as Spread), bounds };
  if (areWhole) return { variance: makeTangoVariance(differences), freedom: NORMAL, bounds };
  const centre = mean(differences);
  // Equal differences have no spread. With this one, their test is that of their signs.
  if (areAllEqual(differences))
    return { variance: (truth) => Math.abs((truth - centre) * centre), freedom: NORMAL, bounds };
  // Where few rows differ, their spread says too little. Rows that were not seen may stray as far as any that was.
  const variance = computeVariance(differences);
  const step = differences.reduce((most, value) => Math.max(most, Math.abs(value - centre)), 0);
  const unseen = (shift: number): number => shift * (step - shift);
  return {
    variance: (truth) => Math.max(variance, unseen(Math.abs(truth - centre))),
    freedom: differences.length - 1,
    bounds,
  };
}

/** Tango's variance of wins, ties and losses: that of the likeliest chances which have a given difference. */
function makeTangoVariance(differences: number[]): Spread['variance'] {
  const wins = mean(differences.map((value) => Math.max(0, value)));
  const losses = mean(differences.map((value) => Math.max(0, -value)));
  return (truth) => {
    const linear = (2 - wins + losses) * truth - wins - losses;
    const lossChance = (Math.sqrt(Math.max(0, linear ** 2 + 8 * losses * truth * (1 - truth))) - linear) / 4;
    return 2 * lossChance + truth * (1 - truth);
  };
}

function areAllEqual(values: number[]): boolean {
  return values.every((value) => value === values[0]);
}

function countEqual(values: number[], wanted: number): number {
  return values.filter((value) => value === wanted).length;
}
