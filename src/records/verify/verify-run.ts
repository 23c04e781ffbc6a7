import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { findAnyDifference } from '../../base/difference.js';
import { damageError, JournalError } from '../../base/errors.js';
import { cleanText } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { isObject, type Json, type JsonObject } from '../../base/json.js';
import type { EndEvent, JournalEvent, StartEvent } from '../../journal/events.js';
import { ACTIONS_FILE, EVENTS_FILE, MAIN_COPY, REPORT_FILE, RESULT_FILE, type Tail } from '../../journal/format.js';
import { readFrom } from '../../journal/lines.js';
import { nameJournal, type RunRecord } from '../../journal/record.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import { type JournalSource, joinLines } from '../../journal/source.js';
import { FileCheck } from '../named-files.js';
import { changedFileError, hashFileText, readRecordFile, readRecordJson } from '../record-files.js';
import { findResultProblem } from '../runs/earlier-runs.js';
import { findOutputEvent, listAuthored } from '../runs/outputs.js';
import { readRun } from '../runs/read-run.js';
import { foldResult, renderResultFiles } from '../runs/result.js';
import { computeRunDigest } from '../runs/run-digest.js';
import { ViewCheck } from './view-check.js';

/** Reads a run or a trial, and throws a `JournalError` that names the first file which does not agree with its events. */
export function verifyRun(
  source: JournalSource,
  tabled?: () => Json | undefined,
  checksCopies = true,
  files = new FileCheck(source.address),
): RunRecord {
  const folder = source.address;
  // Most trials have no folder.
  const views = existsSync(folder) ? new ViewCheck(folder) : undefined;
  const visit = (event: JournalEvent): void => {
    views?.add(event);
    files.add(event);
  };
  const record = readRun(source, visit, tabled);
  const digest = computeRunDigest(record);
  if (record.topology) checkRecordedResult(record);
  if (!views) return record;
  const isCutShort = views.finish(record.end) || !record.end;
  if (checksCopies) checkCopies(folder, record.start);
  if (dirname(source.file) === join(folder)) checkTail(record);
  else checkExportedEvents(record);
  if (isCutShort) checkLeftoverResult(record, digest);
  else if (record.topology) checkResultFiles(record);
  else checkEarlierResultFiles(record);
  return record;
}

/** People read the copies, so one that is there must be what ran. */
export function checkCopies(folder: string, { type, plan, sources }: StartEvent | SweepEvent): void {
  for (const { copy, hash } of [{ copy: MAIN_COPY[type], hash: sha256(plan.text) }, ...sources]) {
    const text = readRecordFile(folder, copy);
    if (text !== undefined && hashFileText(text) !== hash)
      throw new JournalError(
        `${join(folder, copy)} was changed after the run. Restore it, or try a changed plan with --plan.`,
      );
  }
}

/** A reader drops a last line that is not whole. After an end, that can only be the start of a resume. */
export function checkTail({ folder, tail, end }: { folder: string; tail: Tail; end: EndEvent | undefined }): void {
  const file = join(folder, EVENTS_FILE);
  if (!end || statSync(file).size === tail.bytes) return;
  const rest = readFrom(file, tail.bytes).toString().replaceAll('\0', '');
  const opening = `{"seq":${tail.seq + 1},`;
  if (!opening.startsWith(rest.slice(0, opening.length))) throw damageError(file, 'something follows its end');
}

/** A chain can be made anew, so a trial whose outputs are shown or scored is held to its digest too. */
export function checkConclusions(record: RunRecord): RunRecord {
  if (!record.topology) return record;
  computeRunDigest(record);
  checkRecordedResult(record);
  return record;
}

function checkRecordedResult(record: RunRecord): void {
  const { end, result } = record;
  if (!end) return;
  const known = new Set(
    listAuthored(record).flatMap(({ id, hash }) => (findOutputEvent(record, id)?.output ? hash : [])),
  );
  const hashes = result ? [...Object.values(result.outputs), result.output ?? []].flat() : [''];
  if (!hashes.every((hash) => known.has(hash)))
    throw damageError(nameJournal(record), 'its result has an output that no activation made');
}

function checkResultFiles(record: RunRecord): void {
  const { folder, result } = record;
  for (const [path, text] of renderResultFiles(foldResult(record), result)) {
    const found = readRecordFile(folder, path);
    if (found === undefined || cleanText(found) === cleanText(text.toWellFormed())) continue;
    // A trial's names no folder, and so has the one that it was exported to.
    const compares = (name: string): boolean => name !== 'journal' || result?.journal !== undefined;
    const parsed = path === RESULT_FILE ? readRecordJson(folder, path) : null;
    const expected = JSON.parse(parsed ? text : 'null');
    const difference = parsed && findAnyDifference(parsed, expected, compares);
    if (!parsed || difference)
      throw changedFileError(
        join(folder, path),
        `it does not match the journal${difference ? `, at ${difference.path}` : ''}`,
      );
  }
}

function checkEarlierResultFiles(record: RunRecord): void {
  const { folder, result, steps } = record;
  const file = readRecordJson(folder, RESULT_FILE);
  const problem = file === undefined ? undefined : findResultProblem(record, file);
  if (problem) throw changedFileError(join(folder, RESULT_FILE), problem);
  const report = result?.scenario && readRecordJson(folder, REPORT_FILE);
  if (report !== undefined && !isDeepStrictEqual(report, (file as JsonObject).scenario))
    throw changedFileError(join(folder, REPORT_FILE), `it does not match ${RESULT_FILE}`);
  const actions = readRecordFile(folder, ACTIONS_FILE);
  const expected = steps.flatMap((step) => (step.type === 'action' ? `${JSON.stringify(step.data)}\n` : [])).join('');
  if (actions !== undefined && cleanText(actions).replace(/^\{"subject":\d+,/gm, '{') !== expected)
    throw changedFileError(join(folder, ACTIONS_FILE), 'it does not match the journal');
}

/** A result without an end is left from another stretch of the run, and nothing reads it. But it may not lie about this one. */
function checkLeftoverResult(record: RunRecord, digest: string): void {
  const file = readRecordJson(record.folder, RESULT_FILE);
  if (record.end || !isObject(file) || file.digest !== digest || file.status !== 'completed') return;
  const problem = findResultProblem(record, file);
  if (problem) throw changedFileError(join(record.folder, RESULT_FILE), problem);
}

/** A trial may have been exported to its own path. */
function checkExportedEvents({ folder, source }: RunRecord): void {
  const found = readRecordFile(folder, EVENTS_FILE);
  if (found !== undefined && !joinLines(source).startsWith(cleanText(found)))
    throw changedFileError(join(folder, EVENTS_FILE), "it does not match the sweep's store");
}
