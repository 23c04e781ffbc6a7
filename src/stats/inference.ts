import type { Random } from '../base/random.js';
import {
  bonettPrice,
  bootstrap,
  chernoffBound,
  type Interval,
  permutationTest,
  student,
  wilson,
} from './statistics.js';

/** How intervals and p values are found, where a row is more than one try that is right or wrong. */
export interface Inference {
  /** `areShares` says that every score is from 0 to 1. */
  ofMean(means: number[], areShares: boolean, random: Random): Interval | null;
  ofDifference(differences: number[], areShares: boolean, random: Random): Interval | null;
  p(differences: number[], random: Random): number;
}

/** A bootstrap is too narrow with fewer rows than this, or with fewer that differ from the most common value. */
const LEAST_ROWS = 30;
export const LEAST_DIFFERING = 10;

const TODAY: Inference = {
  ofMean(means, areShares, random) {
    if (canBootstrap(means)) return bootstrap(means, random);
    const successes = means.reduce((sum, share) => sum + share, 0);
    return areShares ? wilson(successes, means.length) : student(means);
  },
  ofDifference(differences, areShares, random) {
    if (canBootstrap(differences)) return bootstrap(differences, random);
    return areShares ? bonettPrice(differences) : student(differences);
  },
  p: (differences, random) => Math.min(permutationTest(differences, random), chernoffBound(differences)),
};

/** A sweep of format 1 reports the figures that it first did. */
const FORMAT_1: Inference = {
  ofMean: (means, _, random) => bootstrap(means, random),
  ofDifference: (differences, _, random) => bootstrap(differences, random),
  p: permutationTest,
};

export function inferenceFor(format: number): Inference {
  return format === 1 ? FORMAT_1 : TODAY;
}

function canBootstrap(values: number[]): boolean {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const mostCommon = [...counts.values()].reduce((most, count) => Math.max(most, count), 0);
  return values.length >= LEAST_ROWS && values.length - mostCommon >= LEAST_DIFFERING;
}
