import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import { streamFileRows } from '../dataset/files.js';
import type { ColumnUses } from '../dataset/formats/table.js';
import { parseScore } from '../records/labels/column.js';
import { findColumn } from '../records/rows/columns.js';
import { type LabelFile, parseLabelHash } from '../scoring/label-source.js';
import type { Scorers } from '../scoring/score-trial.js';
import { type Mark, parseMarks } from './label-marks.js';
import { TrialLine } from './trial-line.js';

/** A line of a file of labels. One that is still to be filled in has no `label`. */
export type FileLabel = {
  line: TrialLine;
  label: number | undefined;
  output: string | undefined;
  among: number | undefined;
  mark: Mark | undefined;
};

/** A sweep's first event holds every label. */
export const MAX_LABELS = 100_000;

const COLUMN_USES: ColumnUses = {
  expected: ['variant', 'row', 'label'],
  numeric: ['label'],
  gold: [],
  verbatim: ['variant', 'row', 'output', 'scorer', 'question', 'gold', 'criteria', 'text', 'rival'],
  keepsNameless: true,
};
const WORDS: Record<string, number> = { y: 1, yes: 1, n: 0, no: 0 };

export function hasLabelFile({ name }: LabelFile, folder: string): boolean {
  return existsSync(resolve(folder, name));
}

/** Reads each file of labels that is there already. */
export async function checkLabelFiles({ list, folder }: Scorers): Promise<void> {
  for (const { labels } of list)
    if (labels?.file && hasLabelFile(labels.file, folder)) await readLabelFile(labels.file, folder);
}

export async function readLabelFile(file: LabelFile, folder: string): Promise<FileLabel[]> {
  const labels: FileLabel[] = [];
  for await (const row of streamFileRows({ ...file, folder }, COLUMN_USES)) {
    if (labels.length === MAX_LABELS)
      throw new SimAgentError(
        `${file.name} has more than the limit of ${MAX_LABELS} lines. Keep a random sample of them.`,
      );
    const line = new TrialLine(row, 'variant, row, repeat, label and, if you like, output');
    for (const column of ['variant', 'row']) line.requireCell(column);
    const [label, output] = [line.cell('label'), line.cell('output').toLowerCase()];
    if (output !== '' && parseLabelHash(output) === undefined)
      line.fail(
        `the output "${oneLine(line.cell('output'), 40)}" is not a hash that "sim-agent label" wrote. Blank it, or rename a column that holds the text itself.`,
      );
    labels.push({
      line,
      label: label === '' ? undefined : parseLabel(label, line),
      output: output || undefined,
      among: line.readCount('among'),
      mark: parseMarks(line.cell('scorer'))[0],
    });
  }
  const [first] = labels;
  if (first && labels.every(({ line }) => findColumn(line.row.value, 'label') === undefined))
    first.line.fail('this file has no column "label". Name the column of labels so.');
  return labels;
}

function parseLabel(text: string, line: TrialLine): number {
  const label = Object.hasOwn(WORDS, text.toLowerCase()) ? WORDS[text.toLowerCase()] : parseScore(text);
  if (label !== undefined && label >= 0 && label <= 1) return label;
  return line.fail(
    `the label "${oneLine(text, 40)}" is not a number from 0 to 1. Write 1 for right, 0 for wrong, or a share like 0.5.`,
  );
}
