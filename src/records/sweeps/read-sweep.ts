import { damageError, SimAgentError } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import { openJournal } from '../../journal/address.js';
import type { JournalEvent, StartEvent } from '../../journal/events.js';
import { trialCount } from '../../journal/grid.js';
import { readEvents } from '../../journal/reader.js';
import { nameJournal, type RunRecord } from '../../journal/record.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import type { JournalSource } from '../../journal/source.js';
import { listEntries } from '../../journal/trial-scores.js';
import { checkRows, findHome, type Trial } from '../rows/sweep-rows.js';
import { findPaidDifference, foldTrial, makeTrialEvent } from '../runs/ran-trial.js';
import { readRun } from '../runs/read-run.js';
import { computeRunDigest } from '../runs/run-digest.js';
import { checkConclusions } from '../verify/verify-run.js';
import { upgradeSweep } from './earlier-sweeps.js';
import { SweepRecord } from './sweep-record.js';

const KILLED = 'It was under way when the sweep stopped, or is still going. Resume the sweep to finish it.';

export function readSweep(folder: string, visit?: (event: JournalEvent) => void): SweepRecord {
  let found: SweepRecord | undefined;
  const tail = readEvents(openJournal(folder), (event) => {
    found ??= beginRecord(folder, event);
    found.add(event);
    visit?.(event);
  });
  const record = Object.assign(found as SweepRecord, { tail });
  checkRows(record);
  return completeRecord(record);
}

/** The sweep that has a record's rows and trials: the record itself, unless that is a rescoring. */
export function readHome(record: SweepRecord): SweepRecord {
  return record.start.parent === null ? record : readSweep(findHome(record));
}

/** `first` is the first event of the journal. */
export function beginRecord(folder: string, first: JournalEvent): SweepRecord {
  if (first.type === 'sweep') return new SweepRecord(folder, first);
  throw new SimAgentError(`${folder} is a run, not a sweep. Name a sweep's folder, or use "sim-agent show".`);
}

/** Adds what the sweep's own events do not say. */
export function completeRecord(record: SweepRecord): SweepRecord {
  if (upgradeSweep(record)) countTrialsUnderWay(record);
  return record;
}

/** A trial that has no scores has spent money that only its own journal may know of. It looks at the first `count`. */
export function countTrialsUnderWay(record: SweepRecord, count = trialCount(record.start)): void {
  if (record.start.parent !== null || record.end?.status === 'completed') return;
  const { trials, store } = record;
  for (let trial = 0; trial < count; trial++) {
    const event = trials[trial];
    if (event?.scores ? record.end || !store.lacksEnd(trial) : !store.has(trial)) continue;
    const ran = foldTrial(readRun(store.journal(trial)));
    const { digest, usage } = ran.result;
    if (
      event &&
      !event.scores &&
      event.digest === digest &&
      event.usage.calls === usage.calls &&
      event.usage.inputTokens === usage.inputTokens &&
      (record.start.format < 3 || !findPaidDifference(event, ran.result))
    )
      continue;
    trials[trial] = { ...makeTrialEvent(trial, ran), reason: 'killed', error: KILLED };
  }
}

/** A trial's journal, held to its place in the sweep. `read` may check more than `readRun` does. */
export function readTrial(
  record: SweepRecord,
  trial: Trial,
  read = (source: JournalSource, tabled: () => Json | undefined): RunRecord =>
    checkConclusions(readRun(source, undefined, tabled)),
): RunRecord {
  const source = record.store.journal(trial.number);
  if (!record.store.has(trial.number))
    throw damageError(source.file, `the journal of the trial ${source.address} is missing`);
  const run = read(source, () => record.readTabledOutput?.(trial.number));
  const event = record.trials[trial.number];
  if (!isInPlace(run.start, record.start, trial))
    throw damageError(nameJournal(run), 'its input, its seed or its oracles are not those of its place in the sweep');
  if (listEntries(event) && event?.digest !== (run.end?.digest ?? computeRunDigest(run)))
    throw damageError(nameJournal(run), 'it is not the one that was scored');
  return run;
}

export function isInPlace(
  { input, seed, oracle, scenario }: StartEvent,
  { variants }: SweepEvent,
  trial: Trial,
): boolean {
  const expected = [trial.row.input, trial.seed, variants[trial.variant]?.oracles ?? [], trial.row.scenario];
  return JSON.stringify([input, seed, oracle?.agents ?? [], scenario]) === JSON.stringify(expected);
}
