import { SimAgentError } from '../../base/errors.js';
import { hashJson, sha256 } from '../../base/hash.js';
import { asText, roundFloatNoise } from '../../base/json.js';
import { isWhole, type ScoresByRow } from '../../stats/columns.js';
import type { Difference } from '../../stats/comparison.js';
import { PairedRows } from '../../stats/comparison.js';
import { correctPair, type JudgedColumn } from '../../stats/corrected-pair.js';
import { correctMean } from '../../stats/correction.js';
import type { Interval } from '../../stats/statistics.js';
import { estimate } from '../../stats/summary.js';
import { LabelledScores } from '../labels/labelled-scores.js';
import { findColumn } from '../rows/columns.js';
import type { Row } from '../rows/row.js';
import { getDrawId, questionKey, scorerInputOf } from '../rows/row.js';
import { readRows, type SweepPlace } from '../rows/sweep-rows.js';
import type { ComparisonDoubts } from '../scores/doubts.js';
import { compareTogether } from '../scores/doubts.js';
import { ScoreTable } from '../scores/score-table.js';
import { readSweep } from '../sweeps/read-sweep.js';
import { requireGrid, type SweepRecord } from '../sweeps/sweep-record.js';

/** How each variant's scores changed from one sweep to another. */
export type SweepDiff = {
  sharedRows: number;
  /** Rows that have one id in both sweeps but ask something else, which are left out. */
  changedRows: number;
  /** Shared rows whose gold differs, so that a score can change with no change of the output. */
  changedGolds: number;
  /** `before` and `after` are the means on the rows that both sweeps have finished. Labels correct them if both have enough. */
  comparisons: ({
    variant: string;
    scorer: string;
    before: number | null;
    after: number | null;
    /** Only one of the sweeps has labels that correct it, so these figures are the scorer's own. */
    needsLabels?: true;
    pAdjusted: number;
    intervalAdjusted: Interval | null;
    /** Only if doubtful scores can move the difference. Its example has the row's id in the first sweep. */
    doubts?: ComparisonDoubts;
  } & Difference)[];
  /** The variants that only one of the sweeps has. */
  unmatched: string[];
  /** Only if there are any: the scorers that rank, which are left out. */
  rankings?: string[];
};

export function diffSweeps(first: string, second: string): SweepDiff {
  return diffSweepRecords(readSweep(first), readSweep(second));
}

export function diffSweepRecords(left: SweepRecord, right: SweepRecord): SweepDiff {
  for (const record of [left, right]) requireGrid(record);
  const race = [left, right].find(({ start }) => start.race);
  if (race)
    throw new SimAgentError(
      `${race.folder} is a race, and stopping early makes p values invalid. Run its survivors as a plain sweep.`,
    );
  // A fork knows a row that has moved by the id that it had before.
  const [byId, byDrawId] = [pairRows(left, right, ({ id }) => id), pairRows(left, right, getDrawId)];
  const { rows, places, sharedRows } = byDrawId.sharedRows > byId.sharedRows ? byDrawId : byId;
  const [leftTable, rightTable] = [new ScoreTable(left), new ScoreTable(right)];
  const [leftLabels, rightLabels] = [new LabelledScores(left, leftTable), new LabelledScores(right, rightTable)];
  const variants = matching(left.start.variants, right.start.variants);
  const named = matching(left.start.scorers, right.start.scorers).filter(
    (each) => !left.start.scorers[each.left]?.classes && !right.start.scorers[each.right]?.classes,
  );
  // A share of games moves with the rivals, and so says nothing of a change in one variant.
  const ranked = named.filter(
    (each) => (left.start.scorers[each.left]?.pairs ?? right.start.scorers[each.right]?.pairs) !== undefined,
  );
  const scorers = named.filter((each) => !ranked.includes(each));
  const lacking =
    sharedRows === 0
      ? 'row with the same id and question'
      : variants.length === 0
        ? 'variant of one name'
        : scorers.length === 0 &&
          `scorer of one name${ranked.length > 0 ? ' but a ranking, whose scores depend on its rivals' : ''}`;
  if (lacking)
    throw new SimAgentError(
      `${left.folder} and ${right.folder} have no ${lacking}, so there is nothing to compare. Name two sweeps of one study.`,
    );

  const pairings = scorers.flatMap((scorer) =>
    variants.map((variant) => {
      const [own, other] = [
        leftTable.column(variant.left, scorer.left),
        rightTable.column(variant.right, scorer.right),
      ];
      const after = places.map((place) => other[place ?? -1]);
      const [leftOptions, rightOptions] = [
        leftTable.inferenceOptions(scorer.left),
        rightTable.inferenceOptions(scorer.right),
      ];
      const judged = new PairedRows(own, after, {
        clusters: leftOptions.clusters ?? inOrder(rightOptions.clusters, places),
        hasAnyScale: leftOptions.hasAnyScale || rightOptions.hasAnyScale,
      });
      const isShared = (_: unknown, row: number): boolean => isWhole(own[row]) && isWhole(after[row]);
      const ofLeft = leftLabels.findColumn(variant.left, scorer.left);
      const ofRight = rightLabels.findColumn(variant.right, scorer.right);
      const labelledAfter = ofRight && places.map((place) => ofRight[place ?? -1]);
      const paired = correctPair(judged, ofLeft, labelledAfter);
      const findMean = (scores: ScoresByRow, labelled: JudgedColumn = []): number | null => {
        const corrected = paired !== judged && correctMean(labelled.filter(isShared).flatMap((row) => row ?? []));
        return corrected ? roundFloatNoise(corrected.centre) : estimate(scores.filter(isShared)).mean;
      };
      const means = { before: findMean(own, ofLeft), after: findMean(after, labelledAfter) };
      const needsLabels = paired === judged && (ofLeft ?? ofRight) !== undefined;
      const sides = { baseline: `${variant.name} before`, variant: `${variant.name} after` };
      return {
        paired,
        scorer: scorer.name,
        ...sides,
        described: { variant: variant.name, scorer: scorer.name, ...means, ...(needsLabels && { needsLabels }) },
      };
    }),
  );
  const names = [...left.start.variants, ...right.start.variants].map(({ name }) => name);
  return {
    sharedRows,
    changedRows: rows.filter(({ other }) => other).length - sharedRows,
    changedGolds: rows.filter(({ asks, gold, other }) => other?.asks === asks && other.gold !== gold).length,
    comparisons: compareTogether(left, pairings).map(([{ described }, figures]) => ({ ...described, ...figures })),
    ...(ranked.length > 0 && { rankings: ranked.map(({ name }) => name) }),
    unmatched: names.filter((name) => !variants.some((variant) => variant.name === name)),
  };
}

type Facts = { asks: string; gold: string };

/** `places` has, for each row of the left sweep, its place in the right one if it asks the same there. */
function pairRows(
  left: SweepPlace,
  right: SweepPlace,
  identify: (row: Row) => Row['id'],
): { rows: (Facts & { other?: Facts & { place: number } })[]; places: (number | undefined)[]; sharedRows: number } {
  const readFacts = (row: Row): Facts => ({ asks: questionOf(row), gold: goldOf(row) });
  const inRight = new Map(
    [...readRows(right)].map((row, place) => [String(identify(row)), { place, ...readFacts(row) }]),
  );
  const rows = [...readRows(left)].map((row) => ({ ...readFacts(row), other: inRight.get(String(identify(row))) }));
  const places = rows.map(({ asks, other }) => (other?.asks === asks ? other.place : undefined));
  return { rows, places, sharedRows: places.filter((place) => place !== undefined).length };
}

function questionOf(row: Row): string {
  return row.scenario ? hashJson(row.scenario) : questionKey(scorerInputOf(row, []));
}

/** A choice goes by its text, since another seed gives it another label. */
function goldOf({ input, gold }: Row): string {
  const [labels, texts] = ['choices.label', 'choices.text'].map((column) => findColumn(input, column));
  const text =
    Array.isArray(labels) && Array.isArray(texts) ? texts[labels.indexOf([gold].flat()[0] ?? null)] : undefined;
  return sha256(asText(text ?? gold));
}

function matching(
  lefts: { name: string }[],
  rights: { name: string }[],
): { name: string; left: number; right: number }[] {
  const pairs = lefts.map(({ name }, left) => ({
    name,
    left,
    right: rights.findIndex((other) => other.name === name),
  }));
  return pairs.filter(({ right }) => right >= 0);
}

function inOrder(values: string[] | undefined, places: (number | undefined)[]): string[] | undefined {
  return values && places.map((place) => values[place ?? -1] ?? '');
}
