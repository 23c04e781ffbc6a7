// How intervals and p values are found, where a row is more than one try that is right or wrong.

import type { Random } from '../base/random.js';
import type { Interval } from './statistics.js';
import { bonettPrice, bootstrap, chernoffBound, permutationTest, student, wilson } from './statistics.js';

/** A bootstrap is too narrow with fewer rows than this, or with fewer that differ from the most common value. */
const LEAST_ROWS = 30;
export const LEAST_DIFFERING = 10;

/** `areShares` says that every score is from 0 to 1. */
export function computeMeanInterval(means: number[], areShares: boolean, random: Random): Interval | null {
  if (canBootstrap(means)) return bootstrap(means, random);
  const successes = means.reduce((sum, share) => sum + share, 0);
  return areShares ? wilson(successes, means.length) : student(means);
}

export function computeDifferenceInterval(differences: number[], areShares: boolean, random: Random): Interval | null {
  if (canBootstrap(differences)) return bootstrap(differences, random);
  return areShares ? bonettPrice(differences) : student(differences);
}

export function computeP(differences: number[], random: Random): number {
  return Math.min(permutationTest(differences, random), chernoffBound(differences));
}

function canBootstrap(values: number[]): boolean {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  const mostCommon = [...counts.values()].reduce((most, count) => Math.max(most, count), 0);
  return values.length >= LEAST_ROWS && values.length - mostCommon >= LEAST_DIFFERING;
}
