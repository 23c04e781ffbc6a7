// What a report says of the scores that another fair reading would change.

import type { Doubt } from '../../journal/schemas/score-shapes.js';
import { countMissing, placesByKey, type ScoresByRow } from '../../stats/columns.js';
import {
  type Adjusted,
  adjustTogether,
  type Difference,
  findVerdictRange,
  type Paired,
  type VerdictRange,
} from '../../stats/comparison.js';
import { type Doubted, listDoubted, type Side } from '../../stats/readings.js';
import type { Interval } from '../../stats/statistics.js';
import { readIdsAt, type SweepPlace } from '../rows/sweep-rows.js';

/** One doubtful score, with both of its readings. `answer` is null if none could be read. */
export type DoubtExample = {
  scorer: string;
  variant: string;
  row: string | number;
  answer: string | null;
  score: number;
  doubt: Doubt;
};

/** The doubts that bear on one figure. */
export type Doubts = {
  trials: number;
  /** The scores that are missing besides, which the figure's range covers too. */
  missing: number;
  /** The first with the commonest cause. */
  example: DoubtExample;
};

export type ComparisonDoubts = Doubts & VerdictRange;

/** `intervalAdjusted` leaves 0 out just if `pAdjusted` is below 0.05. Reports from before 0.3.0 lack it. */
export type Comparison = { scorer: string; baseline: string; variant: string } & Difference & {
    pAdjusted: number;
    intervalAdjusted?: Interval | null;
    /** Only if doubtful scores can move the difference. */
    doubts?: ComparisonDoubts;
  };

/** Two variants' scores from one scorer, with their names. */
export type Pairing = Record<Side, string> & { scorer: string; paired: Paired };

export type NamedDoubt = Doubted & Pick<DoubtExample, 'scorer' | 'variant'>;

export function describeColumnDoubts(
  record: SweepPlace,
  column: ScoresByRow,
  names: Pick<DoubtExample, 'scorer' | 'variant'>,
): Doubts | undefined {
  const doubted = listDoubted(column).map((each) => ({ ...each, ...names }));
  if (doubted.length === 0) return undefined;
  return { trials: doubted.length, missing: countMissing(column), example: chooseExample(record, doubted) };
}

/** Nothing, unless some doubt can move the difference. */
export function describePairDoubts(record: SweepPlace, pairing: Pairing): Doubts | undefined {
  const { scorer, paired } = pairing;
  const doubted = paired.doubted.map((each) => ({ ...each, scorer, variant: pairing[each.side] }));
  if (doubted.length === 0) return undefined;
  return { trials: doubted.length, missing: paired.missing, example: chooseExample(record, doubted) };
}

/** Each pairing with its figures, after Holm's correction, and with what doubts could make of them. */
export function compareTogether<Own extends Pairing>(
  record: SweepPlace,
  pairings: Own[],
): [Own, Difference & Adjusted & { doubts?: ComparisonDoubts }][] {
  return adjustTogether(pairings.map(({ paired }) => paired)).map((figures, at) => {
    const pairing = pairings[at] as Own;
    return [pairing, { ...figures, ...weighDoubts(record, pairing, pairings) }];
  });
}

/** `family` has all the comparisons that are corrected together, this one too. */
export function weighDoubts(record: SweepPlace, pairing: Pairing, family: Pairing[]): { doubts?: ComparisonDoubts } {
  const doubts = describePairDoubts(record, pairing);
  if (!doubts) return {};
  const otherPValues = family.filter((each) => each !== pairing).map(({ paired }) => paired.figures.p);
  return { doubts: { ...doubts, ...findVerdictRange(pairing.paired, otherPValues) } };
}

/** `doubted` must not be empty. */
export function chooseExample(record: SweepPlace, doubted: NamedDoubt[]): DoubtExample {
  const byCause = [...placesByKey(doubted.map(({ score }) => score.doubt?.cause ?? '')).values()];
  const [first = 0] = byCause.reduce((most, places) => (places.length > most.length ? places : most));
  const { scorer, variant, row, score } = doubted[first] as NamedDoubt;
  return {
    scorer,
    variant,
    row: readIdsAt(record, new Set([row]), 1)[0] ?? '',
    answer: score.answer ?? null,
    score: score.score,
    doubt: score.doubt as Doubt,
  };
}
