// Finds the trials that a study's labels are for, as the first event of its record has them.

import { oneLine, plural } from '../base/text.js';
import type { DescribedScorer, LabelLine } from '../journal/schemas/score-shapes.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { listColumnLines } from '../records/labels/column.js';
import { listDrawOrder } from '../records/labels/draw-check.js';
import type { Row } from '../records/rows/row.js';
import type { SweepPlace } from '../records/rows/sweep-rows.js';
import { readRows } from '../records/rows/sweep-rows.js';
import { hashQuestion, type LabelFile, parseLabelHash } from '../scoring/label-source.js';
import type { Scorers } from '../scoring/score-trial.js';
import type { Scorer } from '../scoring/scorer.js';
import { placesByKey } from '../stats/columns.js';
import { type Earlier, type EarlierOutputs, openEarlier } from './earlier-outputs.js';
import { type FileLabel, hasLabelFile, readLabelFile } from './label-file.js';
import { describeOtherTask, type Mark, makeMark } from './label-marks.js';
import { Names } from './trial-line.js';

/** A line of the file, with its trial. It has none if its row or its repeat is not in the sweep. */
export type PlacedLabel = FileLabel & { trial?: Pick<LabelLine, 'variant' | 'row' | 'repeat'> };

/** The scorers of a record's first event, each with its labels. */
export async function addLabelLines(
  record: SweepPlace,
  { list, folder }: Scorers,
  earlier?: Earlier,
): Promise<SweepEvent['scorers']> {
  const described = [...record.start.scorers];
  // The rows hold a column's labels already, so only an earlier sweep can add to those.
  if (!list.some(({ labels }) => (earlier ? labels : labels?.file))) return described;
  const placer = new LabelPlacer(record, earlier);
  for (const [at, scorer] of described.entries()) {
    const declared = list[at] as Scorer;
    const file = declared.labels?.file;
    // A study may name its file before `label` has written it.
    const isRead = file && (earlier?.isParent === false || hasLabelFile(file, folder));
    if (file)
      described[at] = {
        ...scorer,
        ...placer.describeFile(isRead ? await readLabelFile(file, folder) : [], scorer, file, makeMark(declared)),
      };
    else if (scorer.labelsOf !== undefined) described[at] = { ...scorer, labelLines: placer.bindColumn(scorer) };
  }
  return described;
}

export class LabelPlacer {
  private readonly rows: Row[];
  private readonly ids: Names;
  private readonly variants: Names;
  private byQuestion: Map<string, number[]> | undefined;
  private readonly earlier: EarlierOutputs | undefined;

  constructor(
    private readonly record: SweepPlace,
    earlier: Earlier | undefined,
  ) {
    this.rows = [...readRows(record)];
    this.ids = new Names(this.rows.map(({ id }) => String(id)));
    this.variants = new Names(record.start.variants.map(({ name }) => name));
    this.earlier = earlier && openEarlier(earlier);
  }

  /** A label without a hash gets that of the output which it was first used for, if that was in an earlier sweep. */
  place(labels: FileLabel[], scorer: DescribedScorer): PlacedLabel[] {
    const { repeats } = this.record.start;
    // A sweep may run on some of the rows that were labelled. But labels for a whole sweep can only name its rows.
    const isAmongAll = this.earlier?.isParent === false && !this.earlier.isPart;
    return labels.map((given) => {
      const { line, label } = given;
      const [row, repeat] = [this.findRow(given), line.readRepeat(repeats)];
      if (row === undefined && label !== undefined && !given.output && isAmongAll) line.choose('row', this.ids);
      if (row === undefined || repeat >= repeats) return given;
      const place = line.find('variant', this.variants);
      const trial = { variant: this.variants.list[place ?? -1] ?? line.cell('variant'), row, repeat };
      if (label === undefined) return { ...given, trial };
      const output = given.output ?? this.bind({ ...trial, label }, scorer);
      if (!output) line.choose('variant', this.variants);
      if (place !== undefined && scorer.against?.[place] === place)
        line.fail(
          `${trial.variant} is what the others are held against, so it has no label. Give the label to its rival.`,
        );
      return { ...given, output, trial };
    });
  }

  describeFile(
    labels: FileLabel[],
    scorer: DescribedScorer,
    { name }: LabelFile,
    mark: Mark,
  ): Pick<DescribedScorer, 'labelFile' | 'labelLines' | 'labelWarnings'> {
    const placed = this.place(labels, scorer);
    const lines = new Map<string, LabelLine>();
    for (const { trial, label = null, output, among, line } of [
      ...this.listSkipped(placed),
      ...placed.filter(isFilled),
    ]) {
      const key = JSON.stringify([trial, output]);
      if ((lines.get(key)?.label ?? label) !== label)
        line.fail('an earlier line gives this output another label. Keep one.');
      if (trial) lines.set(key, { ...trial, label, output, among });
    }
    const strays = placed.filter((each) => isFilled(each) && !each.trial);
    // The order of a file's lines must not change the digest.
    const labelLines = [...lines].sort(([left], [right]) => (left < right ? -1 : 1)).map(([, line]) => line);
    const isNew = this.earlier?.isParent !== false;
    const writtenAnew = this.record.start.variants.flatMap((each) =>
      isNew && each.models.length > 0 ? each.name : [],
    );
    const unchecked = labelLines.filter(
      ({ variant, label, output }) => label !== null && !output && writtenAnew.includes(variant),
    ).length;
    const [stray] = strays;
    const warnings = [
      describeOtherTask(
        name,
        placed.filter(({ trial }) => trial),
        mark,
      ),
      stray &&
        `${plural(strays.length, 'label')} of ${name} had no trial in this sweep. The first is at ${stray.line.row.place}, for the row "${oneLine(stray.line.cell('row'), 40)}".`,
      unchecked > 0 &&
        `${plural(unchecked, 'label')} of ${name} had no output hash, so nothing shows that these are the outputs that were labelled. "sim-agent label" adds the hashes, given the sweep that was.`,
    ].filter((text) => typeof text === 'string');
    return { labelFile: name, labelLines, ...(warnings.length > 0 && { labelWarnings: warnings }) };
  }

  /** Nothing, unless some of a column's labels were for the outputs of an earlier sweep. A row that has changed has a label of its own. */
  bindColumn(scorer: DescribedScorer): LabelLine[] | undefined {
    const lines = listColumnLines(this.record, scorer).map((line) =>
      this.earlier?.hasSameInput(this.rows[line.row] as Row) ? { ...line, output: this.bind(line, scorer) } : line,
    );
    return lines.some(({ output }) => output) ? lines : undefined;
  }

  /** The blank lines that `label` drew before one that is filled in. Those after the last one have only not been reached. */
  private listSkipped(placed: PlacedLabel[]): PlacedLabel[] {
    const drawn = placed.filter(({ trial, among }) => trial && among !== undefined);
    if (drawn.every(isFilled)) return [];
    const turns = new Map(listDrawOrder(this.record).map((row, turn) => [row, turn]));
    const findTurn = ({ trial }: PlacedLabel): number => turns.get(trial?.row ?? -1) ?? 0;
    const reached = new Map<number | undefined, number>();
    for (const each of drawn.filter(isFilled))
      reached.set(each.among, Math.max(findTurn(each), reached.get(each.among) ?? 0));
    return drawn.filter((each) => !isFilled(each) && findTurn(each) <= (reached.get(each.among) ?? -1));
  }

  private bind(line: LabelLine, scorer: DescribedScorer): string | undefined {
    const { against } = scorer;
    const rival = against && this.variants.list[against[this.variants.list.indexOf(line.variant)] ?? -1];
    return this.earlier?.findHash(scorer, this.rows[line.row] as Row, line, rival);
  }

  /** By its id. Where a row has moved, or a spreadsheet has spoilt its id, the hash still knows its question. */
  private findRow({ line, output }: FileLabel): number | undefined {
    const named = line.find('row', this.ids);
    const question = output && parseLabelHash(output);
    if (!question || (named !== undefined && hashQuestion((this.rows[named] as Row).input) === question)) return named;
    this.byQuestion ??= placesByKey(this.rows.map(({ input }) => hashQuestion(input)));
    const [only, other] = this.byQuestion.get(question) ?? [];
    return other === undefined ? (only ?? named) : named;
  }
}

function isFilled({ label }: FileLabel): boolean {
  return label !== undefined;
}
