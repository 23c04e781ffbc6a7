import { mkdirSync } from 'node:fs';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { fileError } from '../../base/files.js';
import { prettyJson } from '../../base/json.js';
import { openJournal, parseTrialAddress } from '../../journal/address.js';
import { listFiles } from '../../journal/files/file-ref.js';
import { FileStore } from '../../journal/files/file-store.js';
import { isSweep } from '../../journal/folders.js';
import { EVENTS_FILE, RESULT_FILE, TRIALS_FOLDER } from '../../journal/format.js';
import { refuseLinks } from '../../journal/links.js';
import type { RunRecord } from '../../journal/record.js';
import { eventsReadBefore, joinLines } from '../../journal/source.js';
import type { ViewFile } from '../../journal/views/transcripts.js';
import { rewriteViews, Views } from '../../journal/views/views.js';
import { readRecordFile, readRecordJson } from '../../records/record-files.js';
import { readGroups, type Trial } from '../../records/rows/sweep-rows.js';
import { findResultProblem } from '../../records/runs/earlier-runs.js';
import { readRun } from '../../records/runs/read-run.js';
import { foldResult, renderResultFiles, writeFiles } from '../../records/runs/result.js';
import { readSweep, readTrial } from '../../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import { deriveConclusions, recordCompiler } from '../../runs/run-again.js';

/** Writes the `agents/` folder of a run, or of each trial of a sweep. Gives how many journals that were. */
export function writeTranscripts(address: string): number {
  refuseLinks(parseTrialAddress(address)?.sweep ?? address);
  let count = 0;
  for (const { record } of isSweep(address)
    ? readBegunTrials(readSweep(address))
    : [{ record: readRun(openJournal(address)) }]) {
    writing(record.folder, () => rewriteViews(record, new Views(record.folder, { transcripts: true })));
    count += 1;
  }
  return count;
}

/** Writes each trial that has begun as a folder below `dir`, like `2-vote/17-3`. Gives how many they were. */
export async function writeTrialFolders(sweep: string, dir: string): Promise<number> {
  const compilePlan = recordCompiler();
  const trials = readBegunTrials(readSweep(sweep));
  // `dir` may be the sweep's own trials/.
  if (!relative(sweep, dir).startsWith('..')) refuseLinks(sweep);
  writing(dir, () => mkdirSync(dir, { recursive: true }));
  const store = FileStore.open(sweep);
  let count = 0;
  for (const { trial, record } of trials) {
    const folder = join(dir, posix.relative(TRIALS_FOLDER, trial.path));
    const events = joinLines(record.source);
    count += 1;
    if (resolve(folder) === resolve(dirname(record.source.file))) continue;
    if (!events.startsWith(readRecordFile(folder, EVENTS_FILE) ?? ''))
      throw new SimAgentError(
        `${folder} holds another journal, which is never written over. Give --trials another folder.`,
      );
    // An earlier release's result holds what its journal lacks, so it is copied as it is.
    const stored = record.topology ? undefined : readRecordJson(record.folder, RESULT_FILE);
    const isSound = stored && !findResultProblem(record, stored);
    await deriveConclusions(record, compilePlan);
    const result = { ...foldResult(record), journal: folder };
    const files: ViewFile[] = isSound
      ? [[RESULT_FILE, prettyJson(stored)]]
      : record.end
        ? renderResultFiles(result, record.result)
        : [];
    const named = listFiles([...eventsReadBefore(record.source, record.tail)]).filter((file) => store.has(file));
    writing(folder, () => {
      FileStore.open(folder).copyFrom(store, named);
      writeFiles(folder, [[EVENTS_FILE, events], ...files]);
      rewriteViews(record, new Views(folder, {}));
    });
  }
  return count;
}

function* readBegunTrials(sweep: SweepRecord): Generator<{ trial: Trial; record: RunRecord }> {
  for (const group of readGroups(sweep))
    for (const trial of group) if (sweep.store.has(trial.number)) yield { trial, record: readTrial(sweep, trial) };
}

function writing(folder: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw fileError('write to', folder, error);
  }
}
