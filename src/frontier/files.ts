// The folder that a frontier leaves: its plans, a study of them on the held-out rows, and its figure.

import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { JournalError, SimAgentError } from '../base/errors.js';
import { readText, writeText } from '../base/files.js';
import { FileStore } from '../journal/files/file-store.js';
import type { ViewFile } from '../journal/views/transcripts.js';
import { listRowFiles } from '../records/named-files.js';
import type { Row } from '../records/rows/row.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { recordedPlan } from '../runs/plan-text.js';
import { isSigned } from '../runs/trust/signature.js';
import { parseExperiment, readRecordedScorers } from '../study/study.js';
import { moveField, writeRecordedDataset, writeRecordedRows } from '../study/written-study.js';
import { childOf, headOf, rootOf } from '../syntax/edit.js';
import type { Form } from '../syntax/form.js';
import { quoted } from '../syntax/print.js';
import type { Design } from './designs.js';
import { type BasePlan, locateDesign, nameDesign, writeDesign } from './plans.js';

export const STUDY_FILE = 'study.sexpr';
export const FIGURE_FILE = 'frontier.svg';
const ROWS_FILE = 'held-out.jsonl';
/** What the scorers need of the experiment. */
const KEPT = ['scorer', 'model', 'schema', 'depends-on', 'limits', 'budget', 'mount'];

export interface FrontierFiles {
  /** The sweep or the rescoring whose scores these are, and the sweep whose trials. */
  record: SweepRecord;
  home: SweepRecord;
  bases: BasePlan[];
  designs: Design[];
  rows: Row[];
  figure: string;
}

/** An option of the sweep's `(dataset …)`. */
export function findDatasetOption({ start }: SweepRecord, name: string): Form | undefined {
  return childOf(childOf(rootOf(start.plan.text, 'experiment'), 'dataset'), name);
}

/** It writes over nothing. A file that is there already has to be the same. */
export function writeFrontierFiles(out: string, given: FrontierFiles): void {
  const { home, bases, designs, rows, figure } = given;
  const stages = [...designs, ...designs.flatMap((design) => (design.kind === 'cascade' ? design.expert : []))];
  const used = [...new Set(stages.map(({ variant }) => bases[variant] as BasePlan))];
  const files: ViewFile[] = [
    ...used.flatMap((base) => base.files),
    ...stages.map((design): ViewFile => [locateDesign(design, bases), writeDesign(design, bases)]),
    [ROWS_FILE, writeRecordedRows(rows, given.record.start)],
    [STUDY_FILE, writeStudy(out, given)],
    [FIGURE_FILE, figure],
  ];
  const missing = [...new Map(files)].filter(([path, text]) => {
    const file = resolve(out, path);
    if (!file.startsWith(resolve(out) + sep))
      throw new JournalError(
        `${home.folder} names the file ${path}, which lies outside any study. Restore it from an intact copy.`,
      );
    if (!existsSync(file)) return true;
    if (readText(file, Number.POSITIVE_INFINITY) === text) return false;
    throw new SimAgentError(
      `${join(out, path)} exists with another text, so nothing was written. Name another folder with --out.`,
    );
  });
  for (const [path, text] of missing) writeText(join(out, path), text, 'wx');
  new FileStore([out]).copyFrom(FileStore.open(home.folder), rows.flatMap(listRowFiles));
  // A stranger's record must not have links made to folders of this machine.
  if (isSigned(home.start)) for (const { written } of used) written.finish(out);
}

function writeStudy(out: string, { record, home, bases, designs }: FrontierFiles): string {
  const { start } = record;
  const text = recordedPlan(start);
  // This notes the folders that the scorers name.
  readRecordedScorers(start, text);
  // A pairwise judge's rival is not among the designs, and a derived plan has other drafts.
  const kept = parseExperiment(text)
    .form.items.filter((form) => KEPT.includes(headOf(form)) && !childOf(form, 'pairwise'))
    .map((form) => ({ ...form, items: form.items.filter((item) => headOf(item) !== 'each') }));
  const variants = designs.map((design) => {
    const { hasModel, written } = bases[design.variant] as BasePlan;
    const parts = [`(plan ${quoted(locateDesign(design, bases))})`, !hasModel && written.writeModelField()];
    return `(variant ${quoted(nameDesign(design, bases))} ${parts.filter(Boolean).join(' ')})`;
  });
  const lines = [
    writeRecordedDataset(ROWS_FILE, start.goldColumns, findDatasetOption(home, 'choices') !== undefined),
    `(seed ${start.seed})`,
    start.repeats > 1 && `(repeats ${start.repeats})`,
    start.by && `(by ${start.by.map(quoted).join(' ')})`,
    start.cluster !== undefined && `(cluster ${quoted(start.cluster)})`,
    ...variants,
    ...kept.map((form) => moveField(form, text, record, out)),
  ];
  return `; The designs of a frontier, on the rows that had no part in choosing them.\n(experiment\n  ${lines.filter(Boolean).join('\n  ')})\n`;
}
