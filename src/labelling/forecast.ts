import { isWhole } from '../stats/columns.js';
import { correctMean, findCorrectedInterval, type JudgedRow, LEAST_LABELS } from '../stats/correction.js';
import { mean } from '../stats/statistics.js';
import type { LabelSheet, VariantDraw } from './label-sheet.js';

/** How far a corrected interval should reach to each side, for the variant where it is widest. */
export type Forecast = { ifMostlyRight: number; ifUseless: number };

/** "Mostly right" is a scorer that is wrong once in so many outputs. */
export const RIGHT_RUN = 10;

/** Gives a label for a score, and its place in the order of the scores. */
type MakeUp = (score: number, at: number) => number;

/** Corrects the drawn rows with made-up labels. Gives nothing if they are too few to correct anything. */
export function forecastIntervals({ draws, clusters }: LabelSheet): Forecast | undefined {
  const usable = draws.filter(({ drawn }) => drawn.length >= LEAST_LABELS);
  const findWidest = (makeUp: MakeUp): number =>
    Math.max(...usable.map((draw) => computeHalfWidth(draw, clusters, makeUp)));
  if (usable.length === 0) return undefined;
  return {
    ifMostlyRight: findWidest((score, at) => (at % RIGHT_RUN === 0 ? Number(score < 0.5) : score)),
    ifUseless: findWidest((_, at) => at % 2),
  };
}

function computeHalfWidth({ scores, drawn }: VariantDraw, clusters: string[] | undefined, makeUp: MakeUp): number {
  const judged = drawn.map(({ row, repeat }) => ({ row, score: scores[row]?.[repeat]?.score ?? 0 }));
  // In the order of the scores, the errors fall evenly on the high and the low ones.
  const labelled = new Map(
    judged
      .sort((left, right) => left.score - right.score)
      .map(({ row, score }, at): [number, JudgedRow['drawn']] => {
        const label = makeUp(score, at);
        return [row, { score, label: [label, label] }];
      }),
  );
  const rows = scores.flatMap((repeats, row) =>
    isWhole(repeats)
      ? { score: mean(repeats.map(({ score }) => score)), unit: clusters?.[row] ?? row, drawn: labelled.get(row) }
      : [],
  );
  const correction = correctMean(rows);
  const [low, high] = correction ? findCorrectedInterval(correction) : [0, 1];
  return Number(((high - low) / 2).toFixed(2));
}
