import { roundFloatNoise } from '../base/json.js';

export type Interval = [low: number, high: number];

export const SIGNIFICANCE = 0.05;
/** With fewer rows or clusters, no difference is significant, however large. */
export const LEAST_UNITS = 6;
/** The normal quantile for a two-sided interval of 95%. */
const Z = 1.959963984540054;
const Z_OF_POWER = 0.8416212335729143;

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/**
 * The least true mean that a two-sided test of these values would find four times in five.
 * Where few of them differ, their spread says too little, and the standard error is at least that of `interval`.
 */
export function detectable(values: readonly number[], interval: Interval | null): number | null {
  if (values.length < LEAST_UNITS || new Set(values).size < 2) return null;
  const error = Math.sqrt(computeVariance(values) / values.length);
  return Math.max((Z + Z_OF_POWER) * error, interval ? findDetectable(interval) : 0);
}

/** The same from the width of a 95% interval alone. */
export function findDetectable([low, high]: Interval): number {
  return (Z + Z_OF_POWER) * ((high - low) / (2 * Z));
}

/** One value for each cluster. Their mean is that of all the rows, and its standard error is the cluster-robust one. */
export function clusterValues(clusters: readonly number[][]): number[] {
  const rows = clusters.flat();
  const [centre, size] = [mean(rows), rows.length / clusters.length];
  return clusters.map((values) => roundFloatNoise(centre + ((mean(values) - centre) * values.length) / size));
}

/** The unbiased estimate. */
export function computeVariance(values: readonly number[]): number {
  const centre = mean(values);
  return values.reduce((sum, value) => sum + (value - centre) ** 2, 0) / (values.length - 1);
}

/** The exact two-sided test of wins against losses. It works in logarithms, since 2⁻ⁿ soon underflows. */
export function mcNemar(wins: number, losses: number): number {
  const count = wins + losses;
  let logChance = -count * Math.LN2;
  let tail = Math.exp(logChance);
  for (let fewer = 1; fewer <= Math.min(wins, losses); fewer++) {
    logChance += Math.log((count - fewer + 1) / fewer);
    tail += Math.exp(logChance);
  }
  return Math.min(1, 2 * tail);
}

/** Holm's adjustment, in the order given. */
export function holm(pValues: readonly number[]): number[] {
  const adjusted = [...pValues];
  let floor = 0;
  for (const [rank, [index, p]] of [...pValues.entries()].sort(([, left], [, right]) => left - right).entries()) {
    floor = Math.max(floor, Math.min(1, (pValues.length - rank) * p));
    adjusted[index] = floor;
  }
  return adjusted;
}

/** The level at which Holm's procedure holds each test: that of its own step, or of the step at which it stopped. */
export function findHolmLevels(pValues: readonly number[]): number[] {
  const rejected = holm(pValues).filter((p) => p < SIGNIFICANCE).length;
  const sorted = pValues.toSorted((left, right) => left - right);
  return pValues.map((p) => SIGNIFICANCE / (pValues.length - Math.min(rejected, sorted.indexOf(p))));
}

/** For each k from 1: the chance that k of these tries, drawn without putting back, are all among the chosen ones. */
export function chancesOfAll(chosen: number, tries: number): number[] {
  const chances: number[] = [];
  for (let drawn = 0, chance = 1; drawn < tries; drawn++) {
    chance *= Math.max(0, chosen - drawn) / (tries - drawn);
    chances.push(chance);
  }
  return chances;
}
