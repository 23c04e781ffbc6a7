import { roundFloatNoise } from '../base/json.js';
import type { Score } from '../journal/schemas/score-shapes.js';
import type { Interval } from './statistics.js';
import { clusterValues } from './statistics.js';

/**
 * One variant's scores from one scorer: for each row those of its repeats, with `undefined` for one that is missing.
 * A row that is itself `undefined` has no part in the figure, as after a race has dropped the variant.
 */
export type ScoresByRow = ((Score | undefined)[] | undefined)[];

/** How figures are found. */
export interface InferenceOptions {
  /** Each row's, if rows are not independent. */
  clusters?: string[];
  /** Whether the scorer gave a score below 0 or above 1, even to another variant. */
  hasAnyScale?: boolean;
  /** Some of the scores are expected ones, whose small spread hides that one row may score 0 or 1. */
  areExpected?: boolean;
}

/** What a pairwise judge's reference variant scores, by definition. */
export const TIE = 0.5;

export function isWhole(repeats: ScoresByRow[number]): repeats is Score[] {
  return repeats !== undefined && !repeats.includes(undefined);
}

export function isShare(score: Score | undefined): boolean {
  return score === undefined || (score.score >= 0 && score.score <= 1);
}

export function holdsShares(column: ScoresByRow): boolean {
  return column.every((repeats = []) => repeats.every(isShare));
}

export function countMissing(column: ScoresByRow): number {
  let missing = 0;
  for (const repeats of column) if (repeats) for (const score of repeats) if (!score) missing++;
  return missing;
}

/** Each row's mean, with `filler` for a score that is missing. */
export function listMeans(column: ScoresByRow, filler = Number.NaN): number[] {
  // A report calls this many times for each column, and `flatMap` is several times slower.
  const means: number[] = [];
  for (const repeats of column)
    if (repeats) means.push(repeats.reduce((sum, each) => sum + (each?.score ?? filler), 0) / repeats.length);
  return means;
}

/** The independent values: those of the column's rows, or one for each cluster. */
export function listUnits(values: number[], column: ScoresByRow, { clusters }: InferenceOptions): number[] {
  if (!clusters) return values;
  const places = placesByKey(clusters.filter((_, row) => column[row]));
  return clusterValues([...places.values()].map((own) => own.map((place) => values[place] as number)));
}

export function placesByKey(keys: string[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const [place, key] of keys.entries()) {
    if (!places.has(key)) places.set(key, []);
    places.get(key)?.push(place);
  }
  return places;
}

export function roundInterval(interval: Interval | null): Interval | null {
  return interval && [roundFloatNoise(interval[0]), roundFloatNoise(interval[1])];
}
