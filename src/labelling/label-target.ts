// Which scorer of a sweep is to be labelled, and in which file.

import { existsSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { suggest } from '../base/text.js';
import { listFiles } from '../journal/files/file-ref.js';
import { isJournal } from '../journal/folders.js';
import type { DescribedScorer } from '../journal/schemas/score-shapes.js';
import { findQuestion } from '../kit/templates/question.js';
import { readable } from '../records/readable.js';
import { findColumn, withoutColumn } from '../records/rows/columns.js';
import { type Row, scorerInputOf } from '../records/rows/row.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import { requireGrid, type SweepRecord } from '../records/sweeps/sweep-record.js';
import { currentPlan, findPlanFolder, recordedPlan } from '../runs/plan-text.js';
import { isSigned } from '../runs/trust/signature.js';
import type { LabelFile } from '../scoring/label-source.js';
import { listLabelColumns } from '../scoring/score-trial.js';
import type { Scorer } from '../scoring/scorer.js';
import { readRecordedScorers } from '../study/study.js';
import { isMarkedFor, type Mark, makeMark } from './label-marks.js';
import { findFullerRescoring } from './label-record.js';

export interface LabelTarget {
  record: SweepRecord;
  /** Whether that is a rescoring, in place of the sweep that was named. */
  isRedirected: boolean;
  /** The scorer's place, and what the record and the study say of it. */
  place: number;
  described: DescribedScorer;
  scorer: Scorer;
  mark: Mark;
  /** The file from `folder`, and as `path` from the working folder. */
  file: LabelFile;
  folder: string;
  path: string;
  /** The study's file, if it is there, and whether its scorer names these labels. */
  study: string | undefined;
  isDeclared: boolean;
  showQuestion(row: Row): string;
}

export function findLabelTarget(sweep: string, options: { scorer?: string; out?: string }): LabelTarget {
  const named = readSweep(sweep);
  requireGrid(named);
  const record = findFullerRescoring(named, options.scorer ?? findUsualScorer(named)) ?? named;
  const { start } = record;
  const place = chooseScorer(record, options.scorer ?? findUsualScorer(named));
  const described = start.scorers[place] as DescribedScorer;
  const scorers = readRecordedScorers(start, recordedPlan(start));
  const scorer = scorers.list[place] as Scorer;
  // A stranger's record must not choose which file is written.
  const isOwn = isSigned(start);
  const current = isOwn ? readCurrentStudy(record, described.name) : undefined;
  const declared = current?.file ?? (isOwn ? scorer.labels?.file : undefined);
  const folder = isOwn ? findPlanFolder(record) : resolve('');
  const mark = makeMark(scorer);
  const name = relative(
    folder,
    options.out ?? resolve(folder, declared?.name ?? chooseFile(folder, mark, scorers.list)),
  );
  const isDeclared = declared !== undefined && resolve(folder, declared.name) === resolve(folder, name);
  const path = relative('', resolve(folder, name));
  if (!/\.[ct]sv$/i.test(name))
    throw new SimAgentError(`Labels are written as .csv or .tsv, and ${path} is neither. Name such a file with --out.`);
  if (isJournal(resolve(path, '..')))
    throw new SimAgentError(`${path} would lie in a record, which stays as it is. Name another file with --out.`);
  return {
    record,
    isRedirected: record !== named,
    place,
    described,
    scorer,
    mark,
    file: isDeclared ? declared : { name },
    folder,
    path,
    study: current?.study,
    isDeclared,
    showQuestion: (row) => showQuestion(row, scorer, listLabelColumns(scorers)),
  };
}

/** The names of the scorers that labels can check. */
export function listLabellable({ start }: SweepRecord): string[] {
  if (start.optimize || start.why) return [];
  return start.scorers.flatMap(({ name, classes, of, pairs }) => ((classes ?? of ?? pairs) === undefined ? name : []));
}

/** The file that was made for this very scorer, or else a name that no file has, and no other scorer. */
function chooseFile(folder: string, mark: Mark, scorers: Scorer[]): string {
  const stem = `labels-${mark.name.replace(/[^\p{L}\p{N}-]/gu, '_')}`;
  const last = `${stem}-${mark.task}.csv`;
  const claimed = scorers.flatMap(({ labels }) => (labels?.file ? resolve(folder, labels.file.name) : []));
  const paths = ['labels.csv', `${stem}.csv`, last].map((name) => resolve(folder, name));
  const free = paths.slice(scorers.length === 1 ? 0 : 1).filter((path) => !existsSync(path) && !claimed.includes(path));
  return paths.find((path) => isMarkedFor(path, mark)) ?? free[0] ?? last;
}

/** The only scorer, or else the only judge. */
function findUsualScorer({ start: { scorers } }: SweepRecord): string | undefined {
  const likely = scorers.length === 1 ? scorers : scorers.filter(({ isJudge }) => isJudge);
  return likely.length === 1 ? likely[0]?.name : undefined;
}

function chooseScorer({ start: { scorers }, folder }: SweepRecord, chosen: string | undefined): number {
  const names = scorers.map((scorer) => scorer.name);
  const place = names.indexOf(chosen ?? '');
  if (scorers.length === 0) throw new SimAgentError(`${folder} has no scorer to label for. Add one, and rescore it.`);
  if (chosen === undefined)
    throw new SimAgentError(`Say whose scores the labels check, with --scorer. Choose from: ${names.join(', ')}.`);
  if (place < 0) throw new SimAgentError(`${folder} has no scorer "${chosen}".${suggest(chosen, names)}`);
  if (scorers[place]?.classes ?? scorers[place]?.of)
    throw new SimAgentError(
      `${chosen} gives no score to the plan's output, so it takes no labels. Name another scorer.`,
    );
  if (scorers[place]?.pairs !== undefined)
    throw new SimAgentError(
      `${chosen} ranks all the variants, and a label says which of two outputs is better. Give it (against VARIANT), rescore, and label that rescoring.`,
    );
  return place;
}

/** The study may have gained its `(labels …)` since the sweep. Gives nothing if it has gone, or cannot be read. */
function readCurrentStudy(record: SweepRecord, scorer: string): { study?: string; file?: LabelFile } | undefined {
  try {
    const text = currentPlan(record);
    const { list } = readRecordedScorers(record.start, text);
    const { file } = record.start.plan;
    const study = file === null ? undefined : relative('', resolve(text.sources.folder, file));
    return { study, file: list.find(({ name }) => name === scorer)?.labels?.file };
  } catch (error) {
    if (error instanceof SimAgentError) return undefined;
    throw error;
  }
}

/** The question, with its choices and files, and whatever else the scorer is shown. Other columns may hold a variant's output. */
function showQuestion(row: Row, { templates = [] }: Scorer, labelColumns: string[]): string {
  if (row.scenario) return readable(row.scenario.name);
  const [input, question] = [scorerInputOf(row, labelColumns), findQuestion(row.input)];
  if (question === undefined || !isObject(input)) return readable(withoutColumn(row.input, 'shots'));
  const used = templates.flatMap(({ uses }) => uses).flatMap(({ name, member }) => (name === 'input' && member) || []);
  const withFiles = Object.keys(input).filter((column) => column !== 'shots' && listFiles(input[column]).length > 0);
  const columns = [...new Set(['choices', ...withFiles, ...used])];
  const others = columns.flatMap((column) => {
    const cell = findColumn(input, column);
    const isInQuestion = typeof cell === 'string' && `\n\n${question}\n\n`.includes(`\n\n${cell}\n\n`);
    return cell === undefined || isInQuestion ? [] : readable({ [column]: cell });
  });
  return [question, ...others].join('\n\n');
}
