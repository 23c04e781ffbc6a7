import { join } from 'node:path';
import { describeDifference, findAnyDifference, findDifference } from '../../base/difference.js';
import { damageError } from '../../base/errors.js';
import type { Json, JsonObject } from '../../base/json.js';
import { isObject } from '../../base/json.js';
import type { JournalEvent } from '../../journal/events.js';
import { listJournals } from '../../journal/folders.js';
import { EVENTS_FILE, REPORT_FILE, TABLE_FILES } from '../../journal/format.js';
import { readLines } from '../../journal/lines.js';
import { nameJournal, type RunRecord } from '../../journal/record.js';
import { listEntries } from '../../journal/trial-scores.js';
import { FileCheck, listRowFiles } from '../named-files.js';
import { changedFileError, hashFileText, isPlainFileInside, readRecordFile, readRecordJson } from '../record-files.js';
import { computeReport, findReportProblem } from '../reports/load-report.js';
import type { Trial } from '../rows/sweep-rows.js';
import { readRows } from '../rows/sweep-rows.js';
import { readPoolSamples } from '../runs/pool-samples.js';
import { findPaidDifference } from '../runs/ran-trial.js';
import { isCurrent } from '../runs/read-run.js';
import { foldResult } from '../runs/result.js';
import { findCurve } from '../scores/pools.js';
import { hasLastingTables, makeColumnTest } from '../sweeps/earlier-sweeps.js';
import { readSweep, readTrial } from '../sweeps/read-sweep.js';
import { computeSweepDigest } from '../sweeps/sweep-digest.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { foldTable, renderTable } from '../tables/tables.js';
import { checkCopies, checkTail, verifyRun } from './verify-run.js';
import { ViewCheck } from './view-check.js';

/** Reads a sweep with its trials and its rescorings, and throws a `JournalError` that names the first damaged file. */
export function verifySweep(folder: string, visit?: (event: JournalEvent) => void): SweepRecord {
  const record = verifyOwnFiles(folder, visit);
  for (const rescoring of listJournals(folder)) verifyOwnFiles(rescoring);
  return record;
}

/** A trial's journal and its files, held to what the sweep recorded of it. */
export function verifyTrial(record: SweepRecord, trial: Trial, files?: FileCheck): RunRecord {
  const run = readTrial(record, trial, (source, tabled) => verifyRun(source, tabled, true, files));
  const event = record.trials[trial.number];
  if (!event || !listEntries(event) || !run.topology) return run;
  const { status, reason, taints, usage, sampleCosts } = event;
  const sampling = findCurve(record.start, trial.variant)?.sampling;
  // The reason of a trial that lacks a score is its scorer's.
  const ending = event.partial ? { status: event.partial.status } : { status, reason };
  const result = foldResult(run);
  const difference =
    findDifference({ ...ending, taints, usage }, result, (name) => name !== 'liveCalls') ??
    (record.start.format < 3 ? undefined : findPaidDifference(event, result)) ??
    (sampling &&
      sampleCosts &&
      findAnyDifference({ sampleCosts }, { sampleCosts: readPoolSamples(run, sampling)?.costs }));
  if (!difference) return run;
  throw damageError(nameJournal(run), describeDifference(difference, "in the sweep's journal", "in the trial's"));
}

function verifyOwnFiles(folder: string, visit?: (event: JournalEvent) => void): SweepRecord {
  const views = new ViewCheck(folder);
  const files = new FileCheck(folder);
  const record = readSweep(folder, (event) => {
    views.add(event);
    files.add(event);
    visit?.(event);
  });
  const { start, end } = record;
  const digest = computeSweepDigest(record);
  if (end && end.digest !== digest)
    throw damageError(
      join(folder, EVENTS_FILE),
      `its events give the digest ${digest}, and its end says ${end.digest}`,
    );
  const isCutShort = views.finish(end) || !end;
  checkTail(record);
  checkCopies(folder, start);
  record.store.verify();
  for (const row of readRows(record)) files.addFiles(listRowFiles(row));
  const report = readRecordJson(folder, REPORT_FILE);
  // Without an end, these files are left from another stretch, and nothing reads them. But they may not lie about this one.
  const checksViews = !isCutShort || (isObject(report) && report.digest === digest && report.status === 'completed');
  checkTrialsAndTables(record, checksViews && hasLastingTables(record), files);
  if (checksViews) checkReport(record, report);
  for (const [path, hash] of Object.entries(end?.files ?? {})) {
    const text = readRecordFile(folder, path);
    if (text !== undefined && hashFileText(text) !== hash)
      throw changedFileError(join(folder, path), 'it does not match its hash in the journal');
  }
  return record;
}

function checkReport(record: SweepRecord, file: Json | undefined): void {
  const { folder, end, start } = record;
  const recorded = end?.report;
  const forged = recorded && isCurrent(start) && findReportProblem(recorded, computeReport(record));
  if (forged) throw damageError(join(folder, EVENTS_FILE), `its report is wrong: ${forged}`);
  if (file === undefined) return;
  const difference = recorded && findAnyDifference(file, recorded);
  const problem = recorded
    ? difference && `it does not match the journal${difference.path && `, at ${difference.path}`}`
    : findReportProblem(file, computeReport(record));
  if (problem) throw changedFileError(join(folder, REPORT_FILE), problem);
}

/** In one pass, so that each trial is read once. */
function checkTrialsAndTables(record: SweepRecord, checksTables: boolean, files: FileCheck): void {
  const { folder } = record;
  const hasColumn = makeColumnTest(record);
  const tables = (['jsonl', 'csv'] as const)
    .filter((form) => checksTables && isPlainFileInside(folder, TABLE_FILES[form]))
    .map((form) => ({
      form,
      file: join(folder, TABLE_FILES[form]),
      lines: readLines(join(folder, TABLE_FILES[form])),
      number: 0,
    }));

  function* foldStoredColumns(): Generator<JsonObject> {
    for (const cells of foldTable(record, (trial) => foldResult(verifyTrial(record, trial, files)).output))
      yield Object.fromEntries(Object.entries(cells).filter(([name]) => hasColumn(name)));
  }
  try {
    for (const expected of renderTable(foldStoredColumns())) {
      for (const table of tables) {
        for (const text of expected[table.form].toWellFormed().split('\n').slice(0, -1)) {
          table.number += 1;
          if (table.lines.next().value?.text.replace(/\r+$/, '') !== text.replace(/\r+$/, ''))
            throw changedFileError(`${table.file}:${table.number}`, 'this line does not match the journal');
        }
      }
    }
    const longer = tables.find(({ lines }) => !lines.next().done);
    if (longer) throw changedFileError(`${longer.file}:${longer.number + 1}`, 'the journal has no such trial');
  } finally {
    for (const { lines } of tables) lines.return(undefined);
  }
}
