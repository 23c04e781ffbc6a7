// Intervals and tests for any figure of many rows, from how it moves as parts of the rows are left out in turn.

import { roundFloatNoise } from '../base/json.js';
import { roundInterval } from './columns.js';
import { computeQuantile, computeTail } from './distributions.js';
import type { Interval } from './statistics.js';
import { computeVariance, LEAST_UNITS, SIGNIFICANCE } from './statistics.js';

const MOST_PARTS = 100;

/** A figure, and the same without each part. `noise` is how much chance alone may have added to it. */
export type Jackknifed = { value: number | null; replicates: (number | null)[]; noise?: number };

type JackknifeDifference = { difference: number | null; interval: Interval | null; p: number };

/** For each part, the items without it. The units are dealt out to the parts in the order in which they come. */
export function* leavePartsOut<Item extends { unit: number }>(items: Item[]): Generator<Item[]> {
  const units = [...new Set(items.map(({ unit }) => unit))];
  const parts = new Map(units.map((unit, at) => [unit, at % MOST_PARTS]));
  if (units.length < LEAST_UNITS) return;
  for (let part = 0; part < Math.min(units.length, MOST_PARTS); part++)
    yield items.filter(({ unit }) => parts.get(unit) !== part);
}

export function jackknife<Item extends { unit: number }>(
  items: Item[],
  compute: (items: Item[]) => number | null,
): Jackknifed {
  return { value: compute(items), replicates: Array.from(leavePartsOut(items), compute) };
}

/** A figure from 0 to 1 strays less near the ends, so its interval is made on the scale of log-odds. */
export function computeInterval({ value, replicates, noise }: Jackknifed, isShare: boolean): Interval | null {
  const error = computeError(replicates);
  if (value === null || error === undefined) return null;
  const half = computeQuantile(SIGNIFICANCE, replicates.length - 1) * error;
  if (!isShare) return roundInterval([value - half, value + half]);
  if (noise !== undefined || value === 0 || value === 1)
    return roundInterval([Math.max(0, value - half - (noise ?? 0)), Math.min(1, value + half)]);
  const [odds, factor] = [value / (1 - value), Math.exp(half / (value * (1 - value)))];
  return roundInterval([1 / (1 + factor / odds), 1 / (1 + 1 / (factor * odds))]);
}

/** Both have to be of the same units. The interval leaves 0 out just if `p` is below the level. */
export function computeDifference(
  baseline: Jackknifed,
  variant: Jackknifed,
  level = SIGNIFICANCE,
): JackknifeDifference {
  const subtract = (left: number | null, right: number | null | undefined): number | null =>
    left === null || right === null || right === undefined ? null : roundFloatNoise(left - right);
  const difference = subtract(variant.value, baseline.value);
  const error = computeError(variant.replicates.map((each, at) => subtract(each, baseline.replicates[at])));
  if (difference === null || error === undefined) return { difference, interval: null, p: 1 };
  const freedom = variant.replicates.length - 1;
  const half = computeQuantile(level, freedom) * error;
  const [least, most] = [difference - (variant.noise ?? 0), difference + (baseline.noise ?? 0)];
  const p = computeTail(Math.max(0, least, -most) / error, freedom);
  return { difference, interval: roundInterval([least - half, most + half]), p };
}

/** Nothing, if the figure does not move at all, or is not defined without some part. */
function computeError(replicates: (number | null)[]): number | undefined {
  const values = replicates.flatMap((each) => (each === null ? [] : roundFloatNoise(each)));
  if (values.length < replicates.length || new Set(values).size < 2) return undefined;
  return Math.sqrt((computeVariance(values) * (values.length - 1) ** 2) / values.length);
}
