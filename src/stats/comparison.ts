import { roundFloatNoise } from '../base/json.js';
import type { InferenceOptions, ScoresByRow } from './columns.js';
import { countMissing, holdsShares, isWhole, listMeans, listUnits, roundInterval, TIE } from './columns.js';
import type { Inference, ValueTraits } from './inference.js';
import { inferDifference, inferOverRange } from './inference.js';
import type { ColumnPair, Doubted, Side } from './readings.js';
import { leanPair, listUnshared } from './readings.js';
import type { Interval } from './statistics.js';
import { detectable, findHolmLevels, holm, mean, SIGNIFICANCE } from './statistics.js';

export type Difference = {
  /** The rows in which both have every score. `difference`, `wins` and `losses` are of these. */
  rows: number;
  difference: number | null;
  /** The least and the greatest difference over all the rows that missing and doubtful scores allow. It is null if they allow any. */
  range: Interval | null;
  /** It leaves 0 out just if `p` is below 0.05. Both allow for missing scores, and take doubtful ones as they were read. */
  interval: Interval | null;
  wins: number;
  losses: number;
  p: number;
  /** The least difference that these rows would find four times in five. It is null if they are too few, or all alike. */
  detectable: number | null;
  /** Only if labels correct it: on how many rows, and what the scorer alone makes of it. `wins` and `losses` stay the scorer's. */
  labels?: number;
  uncorrected?: { difference: number | null; interval: Interval | null; p: number };
};

/** Two variants' scores, with all that a report asks of their difference. */
export interface Paired {
  readonly figures: Difference;
  /** The doubtful scores that can move the difference. */
  readonly doubted: (Doubted & { side: Side })[];
  /** How many scores the two lack. */
  readonly missing: number;
  findInterval(level?: number): Interval | null;
  /** As it would be if every missing score went against one side. */
  assumeLoser(side: Side): Paired;
  /** As it would be if every doubt went against one side. */
  readAgainst(side: Side): Paired;
  /** As read, or with every doubt going one way. */
  findLeastP(): number;
}

/** After Holm's correction. */
export type Adjusted = { pAdjusted: number; intervalAdjusted: Interval | null };

/** How a variant stands to its baseline. */
export type ComparisonVerdict = 'higher' | 'lower' | 'unclear';

/** The verdicts with every doubt going against the variant and for it, and whether either differs from the one as read. */
export type VerdictRange = {
  verdictAgainst: ComparisonVerdict;
  verdictFor: ComparisonVerdict;
  changesVerdict: boolean;
};

interface ComparisonOptions extends InferenceOptions {
  /** Which of the two a pairwise judge holds the other against. */
  reference?: Side;
}

/** Where fewer rows differ, their spread says too little of what could be found. */
const LEAST_DIFFERING = 10;
const UNKNOWN: Inference = { p: 1, findInterval: () => null };

/** Two variants, row by row. */
export class PairedRows implements Paired {
  readonly figures: Difference;
  readonly doubted: Paired['doubted'];
  readonly missing: number;
  private readonly readings: Partial<Record<Side, PairedRows>> = {};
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
    this.doubted = listUnshared(this.columns);
    this.missing = countMissing(this.baseline) + countMissing(this.variant);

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
      range: isBounded ? roundInterval([this.findExtreme(0), this.findExtreme(1)]) : null,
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

  assumeLoser(side: Side): PairedRows {
    const fill = (column: ScoresByRow, score: number): ScoresByRow =>
      column.map((repeats) => repeats?.map((each) => each ?? { score, unextracted: false }));
    const [before, after] = this.chooseFillers(side === 'variant' ? 0 : 1);
    return new PairedRows(fill(this.baseline, before), fill(this.variant, after), this.options);
  }

  readAgainst(side: Side): PairedRows {
    if (this.doubted.length === 0) return this;
    if (!this.readings[side]) {
      const { baseline, variant } = leanPair(this.columns, side);
      this.readings[side] = new PairedRows(baseline, variant, this.options);
    }
    return this.readings[side];
  }

  findLeastP(): number {
    return Math.min(this.figures.p, this.readAgainst('variant').figures.p, this.readAgainst('baseline').figures.p);
  }

  private get columns(): ColumnPair {
    return { baseline: this.baseline, variant: this.variant };
  }

  private get traits(): ValueTraits {
    const { clusters, areExpected } = this.options;
    return { areShares: this.areShares, areClusters: clusters !== undefined, areExpected };
  }

  /** For the baseline and the variant, if the variant's missing scores are `own` and the baseline's the opposite. */
  private chooseFillers(own: 0 | 1): [before: number, after: number] {
    const { reference } = this.options;
    return [reference === 'baseline' ? TIE : 1 - own, reference === 'variant' ? TIE : own];
  }

  private fillDifferences(own: 0 | 1, { baseline, variant } = this.columns): number[] {
    const [before, after] = this.chooseFillers(own);
    return subtract(listMeans(variant, after), listMeans(baseline, before));
  }

  /** The difference if every missing score and every doubt goes against the variant (0), or for it (1). */
  private findExtreme(own: 0 | 1): number {
    const loser = own === 0 ? 'variant' : 'baseline';
    return mean(this.fillDifferences(own, this.doubted.length > 0 ? leanPair(this.columns, loser) : this.columns));
  }

  private scaleUnits(differences: number[], column = this.baseline): number[] {
    return listUnits(differences, column, this.options).map((unit) => unit * this.scale);
  }
}

export function compare(baseline: ScoresByRow, variant: ScoresByRow, options?: ComparisonOptions): Difference {
  return new PairedRows(baseline, variant, options).figures;
}

/** The figures of some comparisons that are made together. */
export function adjustTogether(family: Paired[]): (Difference & Adjusted)[] {
  const pValues = family.map(({ figures }) => figures.p);
  const [adjusted, levels] = [holm(pValues), findHolmLevels(pValues)];
  return family.map((pair, at) => ({
    ...pair.figures,
    pAdjusted: adjusted[at] as number,
    intervalAdjusted: pair.findInterval(levels[at]),
  }));
}

/** `otherPValues` are those of the comparisons that it is corrected with. */
export function findVerdictRange(pair: Paired, otherPValues: number[]): VerdictRange {
  const judge = ({ figures: { p, difference } }: Paired): ComparisonVerdict =>
    findVerdict(difference, holm([p, ...otherPValues])[0] as number);
  const [verdictAgainst, verdictFor] = [judge(pair.readAgainst('variant')), judge(pair.readAgainst('baseline'))];
  const asRead = judge(pair);
  return { verdictAgainst, verdictFor, changesVerdict: verdictAgainst !== asRead || verdictFor !== asRead };
}

export function findVerdict(difference: number | null, p: number): ComparisonVerdict {
  if (difference === null || p >= SIGNIFICANCE) return 'unclear';
  return difference > 0 ? 'higher' : 'lower';
}

/** Whether a range is more than one value. */
export function isOpen(range: Interval | null): boolean {
  return range === null || range[0] !== range[1];
}

function subtract(lefts: number[], rights: number[]): number[] {
  return lefts.map((left, at) => roundFloatNoise(left - (rights[at] as number)));
}
