import { roundFloatNoise } from '../base/json.js';
import type { InferenceOptions, ScoresByRow } from './columns.js';
import { holdsShares, isWhole, listMeans, listUnits, roundInterval, TIE } from './columns.js';
import type { Inference } from './inference.js';
import { inferDifference, inferOverRange } from './inference.js';
import type { Interval } from './statistics.js';
import { detectable, findHolmLevels, holm, mean } from './statistics.js';

export type Difference = {
  /** The rows in which both have every score. `difference`, `wins` and `losses` are of these. */
  rows: number;
  difference: number | null;
  /** The least and the greatest difference over all the rows that missing scores allow. It is null if they allow any. */
  range: Interval | null;
  /** It leaves 0 out just if `p` is below 0.05. Both hold over the whole range. */
  interval: Interval | null;
  wins: number;
  losses: number;
  p: number;
  /** The least difference that these rows would find four times in five. It is null if they are too few, or all alike. */
  detectable: number | null;
};

/** After Holm's correction. */
export type Adjusted = { pAdjusted: number; intervalAdjusted: Interval | null };

export interface ComparisonOptions extends InferenceOptions {
  /** Which of the two a pairwise judge holds the other against. */
  reference?: 'baseline' | 'variant';
}

/** Where fewer rows differ, their spread says too little of what could be found. */
const LEAST_DIFFERING = 10;
const UNKNOWN: Inference = { p: 1, findInterval: () => null };

/** Two variants, row by row. */
export class PairedRows {
  readonly figures: Difference;
  private readonly baseline: ScoresByRow;
  private readonly variant: ScoresByRow;
  private readonly areShares: boolean;
  /** A win rate is at most a half from a tie, so twice its lead runs from -1 to 1, as any other difference does. */
  private readonly scale: number;
  private readonly inference: Inference;

  constructor(
    baseline: ScoresByRow,
    variant: ScoresByRow,
    private readonly options: ComparisonOptions = {},
  ) {
    this.baseline = baseline.map((repeats, row) => variant[row] && repeats);
    this.variant = baseline.map((repeats, row) => repeats && variant[row]);
    this.areShares = !options.hasAnyScale && holdsShares(this.baseline) && holdsShares(this.variant);
    this.scale = options.reference ? 2 : 1;

    const whole = this.baseline.map((repeats, row) =>
      isWhole(repeats) && isWhole(variant[row]) ? repeats : undefined,
    );
    const differences = subtract(listMeans(whole.map((repeats, row) => repeats && variant[row])), listMeans(whole));
    const rows = differences.length;
    const [least, greatest] = [this.fillDifferences(0), this.fillDifferences(1)];
    const isComplete = rows === least.length;
    const isBounded = least.length > 0 && (isComplete || this.areShares);
    const units = this.scaleUnits(differences, whole);
    const ofWhole = rows > 0 ? inferDifference(units, this.traits) : UNKNOWN;
    if (isComplete) this.inference = ofWhole;
    else if (!isBounded || rows === 0) this.inference = UNKNOWN;
    else this.inference = inferOverRange(this.scaleUnits(least), this.scaleUnits(greatest), this.traits);

    const wins = differences.filter((difference) => difference > 0).length;
    const losses = differences.filter((difference) => difference < 0).length;
    const findable = detectable(units, wins + losses < LEAST_DIFFERING ? ofWhole.findInterval() : null);
    this.figures = {
      rows,
      difference: rows > 0 ? roundFloatNoise(mean(differences)) : null,
      range: isBounded ? roundInterval([mean(least), mean(greatest)]) : null,
      interval: this.findInterval(),
      wins,
      losses,
      p: this.inference.p,
      detectable: findable && roundFloatNoise(findable / this.scale),
    };
  }

  findInterval(level?: number): Interval | null {
    const interval = this.inference.findInterval(level);
    return roundInterval(interval && [interval[0] / this.scale, interval[1] / this.scale]);
  }

  /** As it would be if every missing score went against one side. */
  assumeLoser(side: 'baseline' | 'variant'): PairedRows {
    const fill = (column: ScoresByRow, score: number): ScoresByRow =>
      column.map((repeats) => repeats?.map((each) => each ?? { score, unextracted: false }));
    const [before, after] = this.chooseFillers(side === 'variant' ? 0 : 1);
    return new PairedRows(fill(this.baseline, before), fill(this.variant, after), this.options);
  }

  private get traits(): { areShares: boolean; areClusters: boolean } {
    return { areShares: this.areShares, areClusters: this.options.clusters !== undefined };
  }

  /** For the baseline and the variant, if the variant's missing scores are `own` and the baseline's the opposite. */
  private chooseFillers(own: 0 | 1): [before: number, after: number] {
    const { reference } = this.options;
    return [reference === 'baseline' ? TIE : 1 - own, reference === 'variant' ? TIE : own];
  }

  private fillDifferences(own: 0 | 1): number[] {
    const [before, after] = this.chooseFillers(own);
    return subtract(listMeans(this.variant, after), listMeans(this.baseline, before));
  }

  private scaleUnits(differences: number[], column = this.baseline): number[] {
    return listUnits(differences, column, this.options).map((unit) => unit * this.scale);
  }
}

export function compare(baseline: ScoresByRow, variant: ScoresByRow, options?: ComparisonOptions): Difference {
  return new PairedRows(baseline, variant, options).figures;
}

/** The figures of some comparisons that are made together. */
export function adjustTogether(family: PairedRows[]): (Difference & Adjusted)[] {
  const pValues = family.map(({ figures }) => figures.p);
  const [adjusted, levels] = [holm(pValues), findHolmLevels(pValues)];
  return family.map((pair, at) => ({
    ...pair.figures,
    pAdjusted: adjusted[at] as number,
    intervalAdjusted: pair.findInterval(levels[at]),
  }));
}

/** Whether a range is more than one value. */
export function isOpen(range: Interval | null): boolean {
  return range === null || range[0] !== range[1];
}

function subtract(lefts: number[], rights: number[]): number[] {
  return lefts.map((left, at) => roundFloatNoise(left - (rights[at] as number)));
}
