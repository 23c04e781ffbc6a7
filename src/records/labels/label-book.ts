import { listRepeats, locateTrial, trialNumber } from '../../journal/grid.js';
import type { DescribedScorer, LabelLine } from '../../journal/score-shapes.js';
import { findScore } from '../../journal/trial-scores.js';
import { mean } from '../../stats/statistics.js';
import type { SweepRecord } from '../sweep-record.js';
import { listColumnLines } from './column.js';

/** A row and a repeat, as the number of their first trial. */
type Slot = number;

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
  /** For each variant, the slots that its lines name. */
  private readonly named: Set<Slot>[];
  private readonly slots = new Set<Slot>();

  constructor(
    private readonly record: SweepRecord,
    private readonly scorer: number,
  ) {
    const { start } = record;
    const described = start.scorers[scorer] as DescribedScorer;
    const places = new Map(start.variants.map(({ name }, place) => [name, place]));
    this.named = start.variants.map(() => new Set());
    const mixed = this.listMixedRows(described.labelsOf);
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
    const [own, all] = [this.listScored(variant, this.named[variant]), this.listScored(variant, this.slots)];
    return own.length === 0 || this.listLacking(all).length <= FEW * all.length ? all : own;
  }

  /** The trials of a variant whose label was for another output. */
  countDropped(variant: number): number {
    return this.listLacking(this.listScored(variant, this.named[variant])).length;
  }

  private add({ row, repeat, label, output }: LabelLine, variant: number | undefined): void {
    const { start } = this.record;
    const slot = trialNumber(start, { row, repeat, variant: 0 });
    this.slots.add(slot);
    let hash = output;
    if (variant !== undefined) {
      this.named[variant]?.add(slot);
      const trial = trialNumber(start, { row, repeat, variant });
      hash ??= this.findHash(trial);
      if (hash === this.findHash(trial) && this.isScored(trial)) this.own.set(trial, label);
    }
    if (hash) this.byOutput.set(`${row} ${hash}`, [...(this.byOutput.get(`${row} ${hash}`) ?? []), label]);
  }

  /** A column has one label for all of a row's repeats, which cannot be placed where their outputs differ. */
  private listMixedRows(variant: number | undefined): Set<number> {
    const { start } = this.record;
    if (variant === undefined || start.repeats === 1) return new Set();
    const isMixed = (row: number): boolean =>
      new Set(listRepeats(start, row, variant).flatMap((trial) => this.findHash(trial) ?? [])).size > 1;
    return new Set(Array.from({ length: start.rows }, (_, row) => row).filter(isMixed));
  }

  private listScored(variant: number, slots: Set<Slot> = new Set()): number[] {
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
