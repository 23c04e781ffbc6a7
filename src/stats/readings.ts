// A doubtful score has two readings. These choose between them.

import type { Score } from '../journal/schemas/score-shapes.js';
import { findDoubt } from '../journal/trial-scores.js';
import type { ScoresByRow } from './columns.js';

export type Side = 'baseline' | 'variant';
export type ColumnPair = Record<Side, ScoresByRow>;

/** A doubtful score, with the places of its row and its repeat. */
export type Doubted = { row: number; repeat: number; score: Score };

type Leaning = 'lower' | 'higher';

export function listDoubted(column: ScoresByRow): Doubted[] {
  const found: Doubted[] = [];
  for (const [row, repeats] of column.entries())
    if (repeats?.some(findDoubt))
      for (const [repeat, score] of repeats.entries())
        if (score && findDoubt(score)) found.push({ row, repeat, score });
  return found;
}

/** The column with each doubt settled for the lower score, or for the higher. */
export function leanColumn(column: ScoresByRow, leaning: Leaning): ScoresByRow {
  return column.map((repeats) => repeats?.map((score) => leanScore(score, leaning)));
}

/** The doubts that can move the difference of two columns. One that both share cancels out, if it weighs the same in both. */
export function listUnshared(pair: ColumnPair): (Doubted & { side: Side })[] {
  const { baseline, variant } = pair;
  const cancels = ({ row, repeat }: Doubted): boolean =>
    isShared(pair, row, repeat) && baseline[row]?.length === variant[row]?.length;
  return (['variant', 'baseline'] as const).flatMap((side) =>
    listDoubted(pair[side]).flatMap((each) => (cancels(each) ? [] : { ...each, side })),
  );
}

/** The columns with each doubt settled against one side. A doubt that both share gets one reading. */
export function leanPair(pair: ColumnPair, loser: Side): ColumnPair {
  // Two sweeps may differ in their repeats, and a trial weighs more on the side with fewer.
  const findHeavier = (row: number): Side =>
    (pair.baseline[row]?.length ?? 0) < (pair.variant[row]?.length ?? 0) ? 'baseline' : 'variant';
  const leanSide = (side: Side): ScoresByRow =>
    pair[side].map((repeats, row) =>
      repeats?.map((score, repeat) => {
        const decider = isShared(pair, row, repeat) ? findHeavier(row) : side;
        return leanScore(score, decider === loser ? 'lower' : 'higher');
      }),
    );
  return { baseline: leanSide('baseline'), variant: leanSide('variant') };
}

function leanScore(score: Score | undefined, leaning: Leaning): Score | undefined {
  const doubt = findDoubt(score);
  if (!score || !doubt) return score;
  const choose = leaning === 'lower' ? Math.min : Math.max;
  return { score: choose(score.score, doubt.score), unextracted: score.unextracted };
}

function isShared({ baseline, variant }: ColumnPair, row: number, repeat: number): boolean {
  const [left, right] = [baseline[row]?.[repeat], variant[row]?.[repeat]];
  if (!left?.doubt || !right?.doubt) return false;
  return (
    left.answer === right.answer &&
    left.score === right.score &&
    left.doubt.cause === right.doubt.cause &&
    left.doubt.answer === right.doubt.answer &&
    left.doubt.score === right.doubt.score
  );
}
