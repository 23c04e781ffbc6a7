import { join } from 'node:path';
import { type Json, type JsonObject, prettyJson } from '../../base/json.js';
import { WholeFile, writeWhole } from '../../base/whole-file.js';
import { REPORT_FILE, TABLE_FILES } from '../../journal/format.js';
import type { DescribedScorer, Score } from '../../journal/schemas/score-shapes.js';
import type { TrialEvent } from '../../journal/schemas/sweep-events.js';
import { findDoubt, findScore, isGap, listEntries } from '../../journal/trial-scores.js';
import { hasOutputLabels, LabelBook } from '../labels/label-book.js';
import { wantedTrials } from '../reports/race-report.js';
import { groupingColumns } from '../rows/grouping.js';
import { cellOf } from '../rows/row.js';
import { readGroups, type Trial } from '../rows/sweep-rows.js';
import { foldResult } from '../runs/result.js';
import { readTrial } from '../sweeps/read-sweep.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { renderCsv } from './csv.js';
import { formatTaints, listScoreCells, nameTrial } from './reported-trials.js';

/** Some whole lines of the tables, in both of their forms. The first `csv` starts with the header. */
type TablePart = { jsonl: string; csv: string };

/** The writer of CSV is slow to start. */
const BATCH_CHARACTERS = 32 * 1024;

/** The lines of `trials.jsonl`. Outputs stay in the store until now, so that memory grows only with the scores. */
export function* foldTable(
  record: SweepRecord,
  readOutput = (trial: Trial): Json => foldResult(readTrial(record, trial)).output,
): Generator<JsonObject> {
  const { start, trials } = record;
  const params = [...new Set(start.variants.flatMap((variant) => Object.keys(variant.params)))];
  const doubted = start.scorers.flatMap((_, at) => (trials.some((trial) => findDoubt(findScore(trial, at))) ? at : []));
  const books = start.scorers.flatMap((scorer, at) =>
    hasOutputLabels(scorer) ? { ...scorer, book: new LabelBook(record, at) } : [],
  );
  const isListed =
    (start.optimize ?? start.why) ? (trial: number): boolean => trials[trial] !== undefined : wantedTrials(record);
  for (const group of readGroups(record)) {
    for (const trial of group.filter(({ number }) => isListed(number))) {
      const event = trials[trial.number];
      const output = event ? readOutput(trial) : null;

      // A sweep may go on with a trial that a rescoring found unfinished, so the rescoring shows no output of it.
      const isShown = start.parent === null || listEntries(event) || event?.reason === 'scorer_error';
      yield Object.assign(
        cellsOf(record, trial, params, isShown ? output : null),
        ...doubted.map((at) => makeDoubtCells(record, trial, at)),
        ...books.map(({ name, book }) => ({ [`label.${name}`]: book.findLabel(trial.number) ?? null })),
        ...start.scorers.map((scorer, at) => makeCriterionCells(scorer, findScore(event, at))),
        ...start.scorers.map(
          ({ name, each }, at) => each !== null && { [`steps.${name}`]: findScore(event, at)?.steps ?? null },
        ),
      );
    }
  }
}

export function* renderTable(lines: Iterable<JsonObject>): Generator<TablePart> {
  let batch: { jsonl: string; rows: Json[][] } | undefined;
  for (const cells of lines) {
    batch ??= { jsonl: '', rows: [Object.keys(cells)] };
    const taints = formatTaints(cells.taints as TrialEvent['taints']);
    batch.jsonl += `${JSON.stringify(cells)}\n`;
    batch.rows.push(Object.values({ ...cells, taints }));
    if (batch.jsonl.length < BATCH_CHARACTERS) continue;
    yield { jsonl: batch.jsonl, csv: renderCsv(batch.rows) };
    batch = { jsonl: '', rows: [] };
  }
  if (batch) yield { jsonl: batch.jsonl, csv: renderCsv(batch.rows) };
}

/** Writes the views of a sweep: `trials.jsonl`, `trials.csv` and `report.json`. `known` has outputs that need not be read. */
export function writeTables(record: SweepRecord, report: object, known: ReadonlyMap<number, Json>): void {
  const readOutput = (trial: Trial): Json => known.get(trial.number) ?? foldResult(readTrial(record, trial)).output;
  const files = [TABLE_FILES.jsonl, TABLE_FILES.csv].map((name) => new WholeFile(join(record.folder, name)));
  try {
    for (const { jsonl, csv } of renderTable(foldTable(record, readOutput))) {
      files[0]?.add(jsonl);
      files[1]?.add(csv);
    }
    for (const file of files) file.commit();
  } finally {
    for (const file of files) file.discard();
  }
  writeWhole(join(record.folder, REPORT_FILE), prettyJson(report));
}

function cellsOf({ start, trials }: SweepRecord, trial: Trial, params: string[], output: Json): JsonObject {
  const variant = start.variants[trial.variant];
  const settled = trials[trial.number];
  const { calls = 0, inputTokens = 0, outputTokens = 0, costUsd = 0 } = settled?.usage ?? {};
  const { variant: name, row, repeat, journal } = nameTrial({ start }, trial);
  return {
    variant: name,
    row,
    repeat,
    seed: trial.seed,
    status: settled?.status ?? 'unfinished',
    reason: settled ? settled.reason : 'not_started',
    taints: settled?.taints ?? [],
    output,
    calls,
    inputTokens,
    outputTokens,
    costUsd,
    journal: settled ? journal : null,
    ...Object.fromEntries(params.map((name) => [`param.${name}`, variant?.params[name] ?? null])),
    ...listScoreCells({ start }, settled),
    gold: trial.row.gold,
    ...Object.fromEntries(
      start.scorers.flatMap(({ name, classes }, at) =>
        classes ? [] : [[`answer.${name}`, findScore(settled, at)?.answer ?? null]],
      ),
    ),
    ...Object.fromEntries(start.scorers.map(({ name }, at) => [`reason.${name}`, findReason(settled, at)])),
    ...Object.fromEntries(
      (start.metrics ?? []).flatMap(({ name, kind }, at) =>
        kind === 'macro-f1' || kind === 'hook' ? [] : [[`confidence.${name}`, settled?.confidences?.[at] ?? null]],
      ),
    ),
    ...Object.fromEntries(
      groupingColumns(start).map((name) => [`input.${name}`, cellOf(trial.row, name, start.goldColumns) ?? null]),
    ),
  };
}

/** Only a scorer with some doubtful score has these columns. */
function makeDoubtCells({ start, trials }: SweepRecord, trial: Trial, scorer: number): JsonObject {
  const name = start.scorers[scorer]?.name;
  const { cause = null, answer = null, score = null } = findDoubt(findScore(trials[trial.number], scorer)) ?? {};
  return { [`doubt.${name}`]: cause, [`otherAnswer.${name}`]: answer, [`otherScore.${name}`]: score };
}

/** A rubric has its verdicts as one list, and a column for each criterion that every row has. */
function makeCriterionCells({ name, criteria }: DescribedScorer, score: Score | undefined): JsonObject | undefined {
  const verdicts = score?.criteria;
  const columns = criteria?.map((_, at) => [
    `criterion.${name}.${at + 1}`,
    verdicts ? Number(verdicts[at]?.met) : null,
  ]);
  return columns && { ...Object.fromEntries(columns), [`criteria.${name}`]: verdicts ?? null };
}

/** The scorer's reason for its score, or why there is none. */
function findReason(trial: TrialEvent | undefined, scorer: number): string | null {
  const entry = listEntries(trial)?.[scorer];
  return (entry && (isGap(entry) ? entry.error : entry.reason)) ?? null;
}
