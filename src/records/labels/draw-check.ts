import { seededRank, sortByRank } from '../../base/random.js';
import { oneLine } from '../../base/text.js';
import { isWhole, listMeans, placesByKey, type ScoresByRow } from '../../stats/columns.js';
import { findImbalance, type Trait } from '../../stats/sample-check.js';
import { getDrawId } from '../rows/row.js';
import type { SweepPlace } from '../rows/sweep-rows.js';
import { readRows } from '../rows/sweep-rows.js';
import type { ScoreTable } from '../scores/score-table.js';

/** Scores are cut at no more places than this. */
const MOST_CUTS = 9;
/** Of a column's groups, so many of the largest are tested. */
const MOST_GROUPS = 60;

/** The positions of a sweep's rows, in the order in which `label` draws them. */
export function listDrawOrder(record: SweepPlace): number[] {
  const ranks = Array.from(readRows(record), (row) => seededRank(record.start.seed, 'label', getDrawId(row)));
  return sortByRank([...ranks.keys()], (position) => ranks[position] as string);
}

/** A correction needs labels on rows that were drawn at random. */
export class DrawCheck {
  private order: number[] | undefined;

  constructor(
    private readonly record: SweepPlace,
    private readonly table: ScoreTable,
  ) {}

  /** How the labelled rows plainly differ from the rest, if they do. */
  findProblem(labelled: Set<number>, scores: ScoresByRow): string | undefined {
    const tested = this.listUnits(
      [...scores.keys()].filter((row) => isWhole(scores[row])),
      labelled,
    );
    const imbalance = findImbalance(
      tested.map((row) => labelled.has(row)),
      this.listTraits(tested, scores),
    );
    if (!imbalance) return undefined;
    const [sampled, rest] = [imbalance.sampled, imbalance.rest].map((share) => `${Math.round(100 * share)}%`);
    return `its labels do not look drawn at random, since ${sampled} of the labelled rows and ${rest} of the others have ${imbalance.name}`;
  }

  /** The rows that `label` draws first, up to the first that has no label. */
  findUnbroken(labelled: Set<number>, scores: ScoresByRow): Set<number> {
    this.order ??= listDrawOrder(this.record);
    const order = this.order.filter((row) => isWhole(scores[row]));
    const gap = order.findIndex((row) => !labelled.has(row));
    return new Set(gap < 0 ? order : order.slice(0, gap));
  }

  /** Where whole clusters are labelled, those were drawn, and one row stands for each. */
  private listUnits(rows: number[], labelled: Set<number>): number[] {
    const clusters = this.table.groups.get(this.record.start.cluster ?? '');
    if (!clusters) return rows;
    const members = [...placesByKey(rows.map((row) => clusters[row] ?? '')).values()].map((places) =>
      places.map((place) => rows[place] as number),
    );
    const areWhole = members.every((own) => new Set(own.map((row) => labelled.has(row))).size === 1);
    return areWhole ? members.map(([first]) => first as number) : rows;
  }

  private listTraits(rows: number[], scores: ScoresByRow): Trait[] {
    const means = listMeans(rows.map((row) => scores[row]));
    const sorted = means.toSorted((left, right) => left - right);
    const distinct = [...new Set(sorted)].slice(1);
    const tenths = Array.from({ length: MOST_CUTS }, (_, at) => sorted[Math.floor(((at + 1) * rows.length) / 10)] ?? 0);
    const ofScores = (distinct.length > MOST_CUTS ? [...new Set(tenths)] : distinct).map((cut) => ({
      name: `a score of at least ${Number(cut.toFixed(3))}`,
      holds: means.map((score) => score >= cut),
    }));
    const ofGroups = (this.record.start.by ?? []).flatMap((column) => {
      const values = rows.map((row) => this.table.groups.get(column)?.[row] ?? '');
      const largest = [...placesByKey(values)].sort(([, left], [, right]) => right.length - left.length);
      return largest.slice(0, MOST_GROUPS).map(([value]) => ({
        name: `the ${column} "${oneLine(value, 40)}"`,
        holds: values.map((each) => each === value),
      }));
    });
    return [...ofScores, ...ofGroups];
  }
}
