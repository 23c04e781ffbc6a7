import { listRepeats, locateTrial, trialNumber } from '../../journal/grid.js';
import type { DescribedScorer, LabelLine } from '../../journal/schemas/score-shapes.js';
import { findScore } from '../../journal/trial-scores.js';
import { mean } from '../../stats/statistics.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { listColumnLines } from './column.js';

/** A row and a repeat, as the number of their first trial. */
type Slot = number;

/** What the lines that name one variant come to. */
type VariantLines = {
  /** How many rows have all its scores. */
  wholeRows: number;
  /** Its sample, and the part of that which it was given a label for. */
  named: Set<Slot>;
  filled: Set<Slot>;
  /** Those that were drawn among fewer rows than it has now. */
  ofPilot: Set<Slot>;
};

/** A variant that lacks a label for no more than this share of all the labelled slots is taken to be drawn on them all. */
const FEW = 0.1;
/** No output has this hash. */
const NO_OUTPUT = '';

/** Which of a sweep's trials have a label under one scorer. A label belongs to an output, and not to a row. */
export class LabelBook {
  /** The trials that a line names, and whose output is still the one that was labelled. */
  private readonly own = new Map<number, number>();
  /** By the row and the hash of the output. */
  private readonly byOutput = new Map<string, number[]>();
  private readonly variants: VariantLines[];
  /** The samples of all the variants together. */
  private readonly slots = new Set<Slot>();

  constructor(
    private readonly record: SweepRecord,
    private readonly scorer: number,
  ) {
    const { start } = record;
    const described = start.scorers[scorer] as DescribedScorer;
    const places = new Map(start.variants.map(({ name }, place) => [name, place]));
    this.variants = start.variants.map((_, variant) => ({
      wholeRows: this.findRows(variant, (trials) => trials.every((trial) => this.isScored(trial))).size,
      named: new Set(),
      filled: new Set(),
      ofPilot: new Set(),
    }));
    // A column has one label for all of a row's repeats, which cannot be placed where their outputs differ.
    const mixed = this.findRows(
      described.labelsOf,
      (trials) => new Set(trials.flatMap((trial) => this.findHash(trial) ?? [])).size > 1,
    );
    for (const line of described.labelLines ?? listColumnLines(record, described))
      this.add(mixed.has(line.row) ? { ...line, output: NO_OUTPUT } : line, places.get(line.variant));
  }

  /** Its own, or else that of an identical output on its row. */
  findLabel(trial: number): number | undefined {
    const shared = this.byOutput.get(this.identifyOutput(trial));
    return this.own.get(trial) ?? (shared && mean(shared));
  }

  /** Tells two outputs apart. */
  identifyOutput(trial: number): string {
    return `${locateTrial(this.record.start, trial).row} ${this.findHash(trial)}`;
  }

  /**
   * The scored trials of a variant that were drawn for labelling, whether or not each has its label. A trial that
   * merely shares a label is not among them, since outputs that are alike are no random sample.
   */
  listDrawn(variant: number): number[] {
    const [own, all] = [
      this.listScored(variant, (this.variants[variant] as VariantLines).named),
      this.listScored(variant, this.slots),
    ];
    return own.length === 0 || this.listLacking(all).length <= FEW * all.length ? all : own;
  }

  /** How many rows a variant was given labels on, how many labels are for a changed output, and how many were drawn among too few rows. */
  countLines(variant: number): { given: number; dropped: number; ofPilot: number } {
    const { named, filled, ofPilot: all } = this.variants[variant] as VariantLines;
    const ofPilot = [...all].filter((slot) => !named.has(slot));
    const given = new Set([...filled, ...ofPilot].map((slot) => locateTrial(this.record.start, slot).row)).size;
    return { given, dropped: this.listLacking(this.listScored(variant, filled)).length, ofPilot: ofPilot.length };
  }

  private add({ row, repeat, label, output, among }: LabelLine, variant: number | undefined): void {
    const { start } = this.record;
    const slot = trialNumber(start, { row, repeat, variant: 0 });
    // A line may name a variant that the sweep no longer has.
    const lines = variant === undefined ? undefined : this.variants[variant];
    const rows = lines?.wholeRows ?? Math.max(...this.variants.map(({ wholeRows }) => wholeRows));
    // A draw among some rows, like a pilot's, says nothing of the others. Its labels still hold for their outputs.
    const isOfPilot = among !== undefined && among < rows;
    if (!isOfPilot) {
      this.slots.add(slot);
      lines?.named.add(slot);
    }
    if (label === null) return;
    lines?.[isOfPilot ? 'ofPilot' : 'filled'].add(slot);
    const trial = variant === undefined ? undefined : trialNumber(start, { row, repeat, variant });
    const current = trial === undefined ? undefined : this.findHash(trial);
    const hash = output ?? current;
    if (trial !== undefined && hash === current && this.isScored(trial)) this.own.set(trial, label);
    if (hash) this.byOutput.set(`${row} ${hash}`, [...(this.byOutput.get(`${row} ${hash}`) ?? []), label]);
  }

  /** The rows on which something holds of a variant's repeats. */
  private findRows(variant: number | undefined, holds: (trials: number[]) => boolean): Set<number> {
    const { start } = this.record;
    if (variant === undefined) return new Set();
    return new Set(
      Array.from({ length: start.rows }, (_, row) => row).filter((row) => holds(listRepeats(start, row, variant))),
    );
  }

  private listScored(variant: number, slots: Set<Slot>): number[] {
    const { start } = this.record;
    const trials = [...slots].map((slot) => trialNumber(start, { ...locateTrial(start, slot), variant }));
    return trials.filter((trial) => this.isScored(trial)).sort((left, right) => left - right);
  }

  private listLacking(trials: number[]): number[] {
    return trials.filter((trial) => this.findLabel(trial) === undefined);
  }

  private isScored(trial: number): boolean {
    return findScore(this.record.trials[trial], this.scorer) !== undefined;
  }

  private findHash(trial: number): string | undefined {
    return findScore(this.record.trials[trial], this.scorer)?.outputHash;
  }
}

/** An earlier release's record does not say whose outputs its column labels. */
export function hasOutputLabels({ labelsOf, labelLines }: DescribedScorer): boolean {
  return labelsOf !== undefined || labelLines !== undefined;
}
