import { roundFloatNoise } from '../../base/json.js';
import { plural } from '../../base/text.js';
import { locateTrial } from '../../journal/grid.js';
import type { DescribedScorer, Score } from '../../journal/schemas/score-shapes.js';
import { type Agreement, computeAgreement } from '../../stats/agreement.js';
import { holdsShares, isWhole, roundInterval, type ScoresByRow, TIE } from '../../stats/columns.js';
import { isOpen, type Paired } from '../../stats/comparison.js';
import { CorrectedPair, correctPair, type JudgedColumn } from '../../stats/corrected-pair.js';
import type { Correction, JudgedRow } from '../../stats/correction.js';
import { correctMean, findCorrectedInterval, LEAST_LABELS, shiftCorrection } from '../../stats/correction.js';
import { type Interval, mean } from '../../stats/statistics.js';
import type { ScoreTable } from '../scores/score-table.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { DrawCheck } from './draw-check.js';
import { hasOutputLabels, LabelBook } from './label-book.js';

/** `range` is there only if labels are lacking or scores are missing: the least and the greatest mean that those allow. */
type Corrected = { mean: number; interval: Interval; labels: number; range?: Interval };

/** What labels add to a variant's summary. */
export type LabelSummary = Partial<Agreement> & {
  corrected?: Corrected;
  /** How many of its outputs have a label. */
  labelled?: number;
  /** How many labels were for an output that has changed. */
  droppedLabels?: number;
};

/** A trial that was drawn for labelling. `output` is the same for identical ones on a row. */
type Drawn = { row: number; score: Score; label: number | undefined; output: string };

/** Labels that may correct a variant's mean. */
type Basis = { column: JudgedColumn; correction: Correction; labels: number };

/** Where a greater share of the drawn outputs lacks a label, the rest says too little of them. */
const MOST_LACKING = 0.25;

/** A sweep's scores beside their labels. */
export class LabelledScores {
  /** Why some labels were not used. */
  readonly warnings = new Set<string>();
  private readonly books: (LabelBook | undefined)[];
  private readonly bases = new Map<string, Basis | undefined>();
  private readonly drawCheck: DrawCheck;

  constructor(
    private readonly record: SweepRecord,
    private readonly table: ScoreTable,
  ) {
    const { scorers } = record.start;
    this.books = scorers.map(({ labels, labelLines }, at) =>
      (labels ?? labelLines) ? new LabelBook(record, at) : undefined,
    );
    this.drawCheck = new DrawCheck(record, table);
    for (const { labelWarnings = [] } of scorers) for (const text of labelWarnings) this.warnings.add(text);
  }

  summarise(variant: number, scorer: number): LabelSummary {
    const [book, { name, against }] = [this.books[scorer], this.describe(scorer)];
    if (!book || against?.[variant] === variant) return {};
    const drawn = this.listDrawn(variant, scorer, this.table.column(variant, scorer));
    const { clusters } = this.table.inferenceOptions(scorer);
    // A score that a person overrode says nothing of the scorer.
    const pairs = drawn.flatMap(({ row, score, label }) =>
      label === undefined || score.overridden ? [] : { score: score.score, label, unit: clusters?.[row] ?? `${row}` },
    );
    const agreement = pairs.length > 0 ? computeAgreement(pairs) : undefined;
    if (!hasOutputLabels(this.describe(scorer))) return { ...agreement };
    const [basis, droppedLabels] = [this.findBasis(variant, scorer), book.countLines(variant).dropped];
    if (droppedLabels > 0)
      this.warnings.add(
        `Under ${name}, ${plural(droppedLabels, 'label')} of ${this.nameVariant(variant)} ${droppedLabels === 1 ? 'is' : 'are'} dropped, since the output, its question or its gold is not the one that was labelled. ${this.suggestLabelling(scorer)}`,
      );
    const corrected = basis && describeCorrection(basis);
    return { ...(corrected && { corrected }), labelled: countLabels(drawn), droppedLabels, ...agreement };
  }

  /** Two variants under one scorer, corrected if both can be. */
  pair(baseline: number, variant: number, scorer: number): Paired {
    const judged = this.table.pair(baseline, variant, scorer);
    const reference = this.table.findReference(baseline, variant, scorer);
    if (!reference) return correctPair(judged, this.findColumn(baseline, scorer), this.findColumn(variant, scorer));
    // A win rate is a tie plus its lead over the reference.
    const [rival, sign] = reference === 'baseline' ? [variant, 1] : [baseline, -1];
    const basis = this.findBasis(rival, scorer);
    return basis
      ? new CorrectedPair(judged, shiftCorrection(basis.correction, sign, -sign * TIE), basis.labels)
      : judged;
  }

  /** Whether it was given labels on enough rows, and yet is not corrected. */
  hasLostLabels(variant: number, scorer: number): boolean {
    const { given = 0 } = (hasOutputLabels(this.describe(scorer)) && this.books[scorer]?.countLines(variant)) || {};
    return given >= LEAST_LABELS && !this.findBasis(variant, scorer);
  }

  /** Nothing, unless its labels may correct it. */
  findColumn(variant: number, scorer: number): JudgedColumn | undefined {
    return this.findBasis(variant, scorer)?.column;
  }

  private findBasis(variant: number, scorer: number): Basis | undefined {
    const key = `${variant} ${scorer}`;
    if (!this.bases.has(key)) this.bases.set(key, this.makeBasis(variant, scorer));
    return this.bases.get(key);
  }

  private makeBasis(variant: number, scorer: number): Basis | undefined {
    if (!hasOutputLabels(this.describe(scorer))) return undefined;
    const scores = this.table.column(variant, scorer);
    const all = this.listDrawn(variant, scorer, scores);
    const refuse = (why: string): undefined =>
      void this.warnings.add(
        `${this.describe(scorer).name} is not corrected for ${this.nameVariant(variant)}: ${why}. ${this.suggestLabelling(scorer)}`,
      );
    if (countLabels(all) < LEAST_LABELS) {
      const { ofPilot = 0 } = this.books[scorer]?.countLines(variant) ?? {};
      return ofPilot > 0 ? refuse(`${ofPilot} of its labels were drawn among fewer rows than it has now`) : undefined;
    }
    const { drawn, problem } = this.keepRandom(all, scores);
    if (problem && countLabels(drawn) < LEAST_LABELS) return refuse(problem);
    const column = makeJudgedColumn(scores, drawn, this.table.inferenceOptions(scorer).clusters);
    const correction = correctMean(column.filter((row) => row !== undefined));
    if (!correction) return refuse('its labels are on fewer than three rows or clusters');
    return { column, correction, labels: countLabels(drawn) };
  }

  /** All of them, unless they are no random sample. Then it is those that `label` drew first, with the reason. */
  private keepRandom(all: Drawn[], scores: ScoresByRow): { drawn: Drawn[]; problem?: string } {
    const listRows = (own: Drawn[]): Set<number> => new Set(own.map(({ row }) => row));
    const labelled = all.filter(({ label }) => label !== undefined);
    const lacking = all.length - labelled.length;
    const problem =
      lacking > MOST_LACKING * all.length
        ? `${lacking} of its ${all.length} outputs in the sample have no label, and the others are no random ones`
        : this.drawCheck.findProblem(listRows(all), scores);
    if (!problem) return { drawn: all };
    const rows = this.drawCheck.findUnbroken(listRows(labelled), scores);
    return { drawn: all.filter(({ row }) => rows.has(row)), problem };
  }

  /** On the rows that have all their scores. */
  private listDrawn(variant: number, scorer: number, scores: ScoresByRow): Drawn[] {
    const book = this.books[scorer] as LabelBook;
    const drawn = book.listDrawn(variant).flatMap((trial) => {
      const { row, repeat } = locateTrial(this.record.start, trial);
      const score = isWhole(scores[row]) && scores[row][repeat];
      return score ? { row, score, label: book.findLabel(trial), output: book.identifyOutput(trial) } : [];
    });
    if (drawn.length === 0 || holdsShares(scores)) return drawn;
    this.warnings.add(
      `Some scores of ${this.describe(scorer).name} are not from 0 to 1, so they cannot be held against the labels. Put them on that scale.`,
    );
    return [];
  }

  private describe(scorer: number): DescribedScorer {
    return this.record.start.scorers[scorer] as DescribedScorer;
  }

  private nameVariant(variant: number): string {
    return this.record.start.variants[variant]?.name ?? '';
  }

  private suggestLabelling(scorer: number): string {
    return `"sim-agent label SWEEP --scorer ${this.describe(scorer).name}" draws a random sample of the outputs as they are.`;
  }
}

function countLabels(drawn: Drawn[]): number {
  return new Set(drawn.flatMap(({ label, output }) => (label === undefined ? [] : output))).size;
}

function describeCorrection({ correction, labels }: Basis): Corrected {
  const range = roundInterval(correction.range) as Interval;
  const interval = findCorrectedInterval(correction);
  return { mean: roundFloatNoise(correction.centre), interval, labels, ...(isOpen(range) && { range }) };
}

function makeJudgedColumn(scores: ScoresByRow, drawn: Drawn[], clusters: string[] | undefined): JudgedColumn {
  // People override the errors that they came across, so the labelled rows' errors no longer stand for the others'.
  const isTrusted = !scores.some((repeats) => repeats?.some((score) => score?.overridden));
  const average = (own: Score[]): number => (isTrusted ? mean(own.map(({ score }) => score)) : 0);
  const byRow = new Map<number, Drawn[]>();
  for (const each of drawn) byRow.set(each.row, [...(byRow.get(each.row) ?? []), each]);
  return scores.map((repeats, row): JudgedRow | undefined => {
    const own = byRow.get(row) ?? [];
    const label = [0, 1].map((filler) => mean(own.map((each) => each.label ?? filler))) as Interval;
    return (
      repeats && {
        score: isWhole(repeats) ? average(repeats) : null,
        unit: clusters?.[row] ?? row,
        ...(own.length > 0 && { drawn: { score: average(own.map(({ score }) => score)), label } }),
      }
    );
  });
}
