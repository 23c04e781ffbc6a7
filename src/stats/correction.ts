// Prediction-powered inference with a tuned weight (PPI++; Angelopoulos, Duchi and Zrnic, 2023).

import { roundFloatNoise } from '../base/json.js';
import { roundInterval } from './columns.js';
import { bisect, computeQuantile, computeTail } from './distributions.js';
import type { Interval } from './statistics.js';
import { computeVariance, LEAST_UNITS, mean, SIGNIFICANCE } from './statistics.js';

/** With fewer labels, nothing is corrected. */
export const LEAST_LABELS = 20;

/** One row under a scorer that has labels. */
export type JudgedRow = {
  /** The mean of its repeats. It is null if one of them has no score. */
  score: number | null;
  /** The same for all the rows of a cluster. */
  unit: string | number;
  /** Only if it was drawn: the means of its drawn repeats. A label that is lacking leaves `label` open between two ends. */
  drawn?: { score: number; label: Interval };
};

/** What labels say of a true mean. */
export interface Correction {
  /** By the labels that are there. */
  centre: number;
  /** The least and the greatest centre that lacking labels and missing scores allow. */
  range: Interval;
  /** How many rows, or else clusters, have a label. */
  units: number;
  /** The interval that reaches so many standard errors beyond the range. */
  findEnds(quantile: number): Interval;
}

const OF_SHARES: Interval = [0, 1];
export const OF_DIFFERENCES: Interval = [-1, 1];

type ScoredRow = JudgedRow & { score: number };
type Fit = { centre: number; findEnd(quantile: number, bound: number): number };

export function isLabelled({ score, drawn }: JudgedRow): boolean {
  return score !== null && drawn !== undefined && drawn.label[0] === drawn.label[1];
}

/** Nothing, unless three rows, or three clusters, have labels. */
export function correctMean(rows: JudgedRow[], bounds = OF_SHARES): Correction | undefined {
  const units = new Set(rows.filter(isLabelled).map(({ unit }) => unit)).size;
  if (units < 3) return undefined;
  const scored = rows.filter((row): row is ScoredRow => row.score !== null);
  const known = fitMean(scored, (row) => (isLabelled(row) ? row.drawn?.label[0] : undefined), bounds);
  const isOpen = scored.some((row) => row.drawn && !isLabelled(row));
  const share = scored.length / rows.length;
  const ends = bounds.map((bound, end) => {
    const fit = isOpen ? fitMean(scored, ({ drawn }) => drawn?.label[end], bounds) : known;
    // A row that has no score may be at the bound.
    return (quantile: number): number => share * fit.findEnd(quantile, bound) + (1 - share) * bound;
  });
  const findEnds = (quantile: number): Interval => span([known.centre, ...ends.map((findEnd) => findEnd(quantile))]);
  return { centre: known.centre, range: findEnds(0), units, findEnds };
}

/** For two means whose labels are on different rows. Their errors add up as in Newcombe's interval. */
export function subtractCorrections(left: Correction, right: Correction): Correction {
  const range: Interval = [left.range[0] - right.range[1], left.range[1] - right.range[0]];
  return {
    centre: left.centre - right.centre,
    range,
    units: Math.min(left.units, right.units),
    findEnds(quantile) {
      const [own, other] = [left.findEnds(quantile), right.findEnds(quantile)];
      return [
        range[0] - Math.hypot(own[0] - left.range[0], other[1] - right.range[1]),
        range[1] + Math.hypot(own[1] - left.range[1], other[0] - right.range[0]),
      ];
    },
  };
}

export function shiftCorrection({ centre, range, units, findEnds }: Correction, scale: number, by: number): Correction {
  const move = (values: number[]): Interval => span(values.map((value) => scale * value + by));
  return { centre: scale * centre + by, range: move(range), units, findEnds: (quantile) => move(findEnds(quantile)) };
}

export function findCorrectedInterval({ findEnds, units }: Correction, level = SIGNIFICANCE): Interval {
  const quantile = level > findLeastP(units) ? computeQuantile(level, units - 1) : Number.MAX_VALUE;
  return roundInterval(findEnds(quantile)) as Interval;
}

/** The least level at which the interval leaves 0 out. */
export function computeCorrectedP({ findEnds, range, units }: Correction): number {
  const leavesZeroOut = ([low, high]: Interval): boolean => roundFloatNoise(low) > 0 || roundFloatNoise(high) < 0;
  if (!leavesZeroOut(range)) return 1;
  const angle = bisect(0, Math.PI / 2, (each) => leavesZeroOut(findEnds(Math.tan(each))));
  return Math.max(findLeastP(units), computeTail(Math.tan(angle), units - 1));
}

/** The chance that a few clusters all lean one way by luck. */
function findLeastP(units: number): number {
  return units < LEAST_UNITS ? 2 ** (1 - units) : 0;
}

function span(values: number[]): Interval {
  return [Math.min(...values), Math.max(...values)];
}

/** The labels' mean, moved by how far the labelled rows' scores lie from those of all rows, as far as scores foretell labels. */
function fitMean(rows: ScoredRow[], readLabel: (row: ScoredRow) => number | undefined, [low, high]: Interval): Fit {
  const sample = rows.flatMap((row) => {
    const label = readLabel(row);
    return label === undefined || !row.drawn ? [] : { row, score: row.drawn.score, label };
  });
  const weight = tuneWeight(rows, sample);
  const meanScore = mean(rows.map(({ score }) => score));
  const residuals = sample.map(({ score, label }) => label - weight * score);
  const meanResidual = mean(residuals);
  const centre = Math.min(high, Math.max(low, weight * meanScore + meanResidual));

  const errors = new Map<JudgedRow['unit'], number>();
  const addError = ({ unit }: JudgedRow, error: number): void => void errors.set(unit, (errors.get(unit) ?? 0) + error);
  for (const row of rows) addError(row, (weight * (row.score - meanScore)) / rows.length);
  for (const [at, { row }] of sample.entries())
    addError(row, ((residuals[at] as number) - meanResidual) / sample.length);
  const units = new Set(sample.map(({ row }) => row.unit)).size;
  // The mean takes one degree of freedom, and a tuned weight another.
  const freedom = units - (weight > 0 ? 2 : 1);
  const seen = ([...errors.values()].reduce((sum, error) => sum + error ** 2, 0) * units) / freedom;
  const findGrowth = describeGrowth(residuals.map((residual) => residual - meanResidual));
  const isKept = (truth: number, quantile: number): boolean =>
    Math.abs(truth - centre) <= quantile * Math.sqrt(seen + findGrowth(truth - centre) / sample.length);
  return { centre, findEnd: (quantile, bound) => bisect(centre, bound, (truth) => isKept(truth, quantile)) };
}

/** The slope of labels on scores. It is the paper's weight, which is from 0 to 1, over the share of rows with no label. */
function tuneWeight(rows: ScoredRow[], sample: { row: ScoredRow; score: number; label: number }[]): number {
  const [meanScore, meanLabel] = [mean(sample.map(({ score }) => score)), mean(sample.map(({ label }) => label))];
  const covariance = mean(sample.map(({ score, label }) => (score - meanScore) * (label - meanLabel)));
  // Some of a row's repeats vary more than all of them do.
  const withinRows = mean(sample.map(({ row, score }) => (score - row.score) ** 2));
  const variance = roundFloatNoise(computeVariance(rows.map(({ score }) => score)) + withinRows);
  if (variance === 0 || covariance <= 0) return 0;
  return Math.min(covariance / variance, rows.length / (rows.length - sample.length));
}

/**
 * How much more the residuals would vary if the truth lay so far from the estimate. There would be more of the errors
 * that were seen on that side. And even where none was seen, a few rows may be wrong by a whole score.
 */
function describeGrowth(deviations: number[]): (shift: number) => number {
  const variance = mean(deviations.map((deviation) => deviation ** 2));
  const skew = roundFloatNoise(variance) > 0 ? mean(deviations.map((deviation) => deviation ** 3)) / variance : 0;
  return (shift) => Math.max(0, skew * shift - shift ** 2, Math.abs(shift) - shift ** 2 - variance);
}
