import { roundFloatNoise } from '../base/json.js';
import type { Random } from '../base/random.js';

export type Interval = [low: number, high: number];

export const SIGNIFICANCE = 0.05;
/** With fewer rows or clusters, no difference is significant, however large. */
export const LEAST_UNITS = 6;
/** The normal quantile for a two-sided interval of 95%. */
const Z = 1.959963984540054;
const Z_OF_POWER = 0.8416212335729143;
const BOOTSTRAP_DRAWS = 2000;
const PERMUTATIONS = 9999;
/** With no more differences than this, trying every pattern of signs is the smaller job. */
const MOST_TO_ENUMERATE = 13;

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function wilson(successes: number, count: number): Interval {
  const centre = (successes + Z ** 2 / 2) / (count + Z ** 2);
  const half = (Z * Math.sqrt((successes * (count - successes)) / count + Z ** 2 / 4)) / (count + Z ** 2);
  return [Math.max(0, centre - half), Math.min(1, centre + half)];
}

/** Bonett and Price's interval for paired differences from -1 to 1: as if one more row were won, and one lost. */
export function bonettPrice(differences: readonly number[]): Interval {
  const padded = [...differences, 1, -1];
  const [centre, observed] = [mean(padded), mean(differences)];
  const half = (Z * Math.sqrt(squaresAround(centre, padded))) / padded.length;
  return [Math.max(-1, Math.min(observed, centre - half)), Math.min(1, Math.max(observed, centre + half))];
}

/** Student's interval of a mean. Values that are all equal say nothing of their spread, and have none. */
export function student(values: readonly number[]): Interval | null {
  if (new Set(values).size < 2) return null;
  const [centre, freedom] = [mean(values), values.length - 1];
  const half = computeStudentQuantile(freedom) * Math.sqrt(squaresAround(centre, values) / freedom / values.length);
  return [centre - half, centre + half];
}

/** Student's quantile for a two-sided interval of 95%, by bisection of the angle whose tangent is t / √freedom. */
function computeStudentQuantile(freedom: number): number {
  let angle = Math.PI / 4;
  for (let step = angle / 2; step > Number.EPSILON; step /= 2)
    angle += computeStudentCoverage(angle, freedom) < 1 - SIGNIFICANCE ? step : -step;
  return Math.sqrt(freedom) * Math.tan(angle);
}

/** The chance that |T| is below √freedom · tan(angle), which is a finite series for whole degrees of freedom. */
function computeStudentCoverage(angle: number, freedom: number): number {
  const [sine, cosine, isOdd] = [Math.sin(angle), Math.cos(angle), freedom % 2 === 1];
  let sum = 0;
  let term = isOdd ? sine * cosine : sine;
  for (let power = freedom % 2; power < freedom - 1; power += 2) {
    sum += term;
    term *= (cosine ** 2 * (power + 1)) / (power + 2);
    // The terms only shrink, so the rest add next to nothing.
    if (term < sum * Number.EPSILON) break;
  }
  return isOdd ? ((angle + sum) * 2) / Math.PI : sum;
}

/**
 * The least true mean that a two-sided test of these values would find four times in five.
 * Where few of them differ, their spread says too little, and the standard error is at least that of `interval`.
 */
export function detectable(values: readonly number[], interval: Interval | null): number | null {
  if (values.length < LEAST_UNITS || new Set(values).size < 2) return null;
  const error = Math.sqrt(squaresAround(mean(values), values) / (values.length - 1) / values.length);
  return (Z + Z_OF_POWER) * Math.max(error, interval ? (interval[1] - interval[0]) / (2 * Z) : 0);
}

/** One value for each cluster. Their mean is that of all the rows, and its standard error is the cluster-robust one. */
export function clusterValues(clusters: readonly number[][]): number[] {
  const rows = clusters.flat();
  const [centre, size] = [mean(rows), rows.length / clusters.length];
  return clusters.map((values) => roundFloatNoise(centre + ((mean(values) - centre) * values.length) / size));
}

function squaresAround(centre: number, values: readonly number[]): number {
  return values.reduce((sum, value) => sum + (value - centre) ** 2, 0);
}

/** The percentile interval of a mean. */
export function bootstrap(values: readonly number[], random: Random): Interval {
  const pool = Float64Array.from(values);
  const means = new Float64Array(BOOTSTRAP_DRAWS);
  for (let draw = 0; draw < BOOTSTRAP_DRAWS; draw++) {
    let sum = 0;
    for (let taken = 0; taken < pool.length; taken++) sum += pool[(random() * pool.length) | 0] as number;
    means[draw] = sum / pool.length;
  }
  means.sort();
  const tail = BOOTSTRAP_DRAWS * 0.025;
  return [means[tail - 1] as number, means[BOOTSTRAP_DRAWS - tail] as number];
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

/** The two-sided paired test: how often random signs give a sum as far from 0 as these differences do. */
export function permutationTest(differences: readonly number[], random: Random): number {
  const sizes = Float64Array.from(differences.filter((difference) => difference !== 0));
  const observed = Math.abs(sizes.reduce((sum, size) => sum + size, 0));
  // Sums that are equal may differ in their last digits.
  const slack = 1e-12 * sizes.reduce((sum, size) => sum + Math.abs(size), 0);
  const isExact = sizes.length <= MOST_TO_ENUMERATE;
  const patterns = isExact ? 2 ** sizes.length : PERMUTATIONS;
  let asFar = 0;
  for (let pattern = 0; pattern < patterns; pattern++) {
    let sum = 0;
    for (let at = 0, signs = pattern; at < sizes.length; at++, signs >>>= 1) {
      if (!isExact && at % 24 === 0) signs = random() * 2 ** 24;
      sum += ((signs & 1) * 2 - 1) * (sizes[at] as number);
    }
    if (Math.abs(sum) >= observed - slack) asFar += 1;
  }
  return isExact ? asFar / patterns : (asFar + 1) / (patterns + 1);
}

/** Chernoff's upper bound on the same chance. Unlike a count of random signs, it has no floor. */
export function chernoffBound(differences: readonly number[]): number {
  const observed = Math.abs(differences.reduce((sum, size) => sum + size, 0));
  const squares = squaresAround(0, differences);
  if (observed === 0) return 1;
  const logCosh = (x: number): number => x + Math.log1p(Math.exp(-2 * x)) - Math.LN2;
  // Every tilt gives a true bound. The best one is at least the normal approximation's, where these start.
  const logBounds = Array.from({ length: 24 }, (_, step) => {
    const tilt = (observed / squares) * 1.25 ** step;
    return differences.reduce((sum, size) => sum + logCosh(tilt * Math.abs(size)), -tilt * observed);
  });
  return Math.min(1, 2 * Math.exp(Math.min(...logBounds)));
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

/** For each k from 1: the chance that k of these tries, drawn without putting back, are all among the chosen ones. */
export function chancesOfAll(chosen: number, tries: number): number[] {
  let chance = 1;
  return Array.from({ length: tries }, (_, drawn) => {
    chance *= Math.max(0, chosen - drawn) / (tries - drawn);
    return chance;
  });
}
