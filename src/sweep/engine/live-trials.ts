import { DivergenceError } from '../../base/errors.js';
import { Stop } from '../../base/stop.js';
import type { Compiled } from '../../compiler/compiled.js';
import type { Event, OutcomeEvent, StartEvent } from '../../journal/events.js';
import { readEvents } from '../../journal/reader.js';
import { RunRecord } from '../../journal/record.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import type { TrialWriter } from '../../journal/trials/trial-writer.js';
import { readGroups, type Trial } from '../../records/rows/sweep-rows.js';
import { foldTrial } from '../../records/runs/ran-trial.js';
import { readRun } from '../../records/runs/read-run.js';
import { foldPastResult } from '../../records/runs/result.js';
import { isInPlace, readTrial } from '../../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import { withTrialJournal } from '../../runs/life-cycle.js';
import { hasLostState, hasOwnEnd } from '../../runs/lost-state.js';
import { sandboxChoice } from '../../runs/needs.js';
import { replayWhole } from '../../runs/replay.js';
import { prepareResume } from '../../runs/resume.js';
import { compileRecorded, deriveConclusions, recordCompiler } from '../../runs/run-again.js';
import { prepareRun } from '../../runs/start.js';
import type { RunInputs } from '../../runs/start-event.js';
import { isSigned } from '../../runs/trust/signature.js';
import type { Variant } from '../../study/variants.js';
import type { RunTrial } from './trial.js';

/** Runs a trial in the sweep's store, or goes on with the one that is there. */
export function liveTrial(
  start: SweepEvent,
  store: TrialWriter,
  { compiled, branch }: Variant,
  trial: Trial,
  wasQueued = false,
): RunTrial {
  return async (services) => {
    const source = store.journal(trial.number);
    const events: Event[] = [];
    const watch = { onAppend: (event: Event) => events.push(event) };
    const before = store.has(trial.number) ? readRun(source, watch.onAppend) : undefined;
    if (before && wasQueued) await replayWorkersTrial(before, start, trial, compiled);
    if (before && hasOwnEnd(before)) return foldTrial(before, foldPastResult(before));
    const work = before
      ? prepareResume(before, compiled.plan, { services, isTrial: true, startsOver: hasLostState(before) }, {}, watch)
      : await prepareRun(
          compiled,
          { folder: source.address, services, isTrial: true },
          Object.assign(makeTrialInputs(start, trial), { branch: trial.branch ?? branch }),
          watch,
        );
    const result = await withTrialJournal(store.target(trial.number, start.transcripts, before?.tail), work);
    // The disk was full from its first line on. A result with no journal would make the sweep a damaged one.
    if (!store.has(trial.number)) throw new Stop('journal_error', result.error ?? '');
    const record = new RunRecord(source, events[0] as StartEvent);
    for (const event of events) record.add(event);
    return foldTrial(record, result);
  };
}

/** A replay against the coordinator's own plan proves that the worker ran that plan. */
export async function replayWorkersTrial(
  record: RunRecord,
  start: SweepEvent,
  trial: Trial,
  { plan }: Compiled,
): Promise<void> {
  try {
    if (!isInPlace(record.start, start, trial))
      throw new DivergenceError('its input, its seed or its oracles are not those of its place in the sweep.');
    await replayWhole(record, plan);
  } catch (error) {
    throw error instanceof DivergenceError
      ? new DivergenceError(`The trial ${record.folder} came from a worker, and diverges: ${error.message}`)
      : error;
  }
}

/** Reads trials as they were recorded. Only what an earlier release did not store is derived. */
export function trialReader(sweep: SweepRecord): (trial: Trial) => RunTrial {
  const compilePlan = recordCompiler();
  return (trial) => async () => {
    const record = await deriveConclusions(readTrial(sweep, trial), compilePlan);
    return foldTrial(record, foldPastResult(record));
  };
}

/** None, if the trial has not begun. */
export function readPaidOutcomes({ store }: SweepRecord, { number }: Trial): OutcomeEvent[] {
  const outcomes: OutcomeEvent[] = [];
  if (store.has(number)) readEvents(store.journal(number), (event) => event.type === 'outcome' && outcomes.push(event));
  return outcomes;
}

/** All that a trial is given. Only an oracle's has the gold. */
export function makeTrialInputs(
  start: SweepEvent,
  { variant, row: { input, scenario, gold }, seed }: Trial,
): RunInputs {
  const agents = start.variants[variant]?.oracles ?? [];
  return {
    input,
    scenario,
    seed,
    oracle: agents.length > 0 ? { agents, gold } : null,
    transcripts: start.transcripts,
    isUnsigned: !isSigned(start),
    ...sandboxChoice({}, start),
  };
}

/** A variant's plan, from the first of its trials that the record has. */
export function compileVariant(record: SweepRecord, variant: number): Compiled | undefined {
  const trial = readFirstTrial(record, variant);
  return trial && compileRecorded(trial);
}

export function readFirstTrial(record: SweepRecord, variant: number): RunRecord | undefined {
  for (const { [variant]: trial } of readGroups(record))
    if (trial && record.store.has(trial.number)) return readTrial(record, trial);
  return undefined;
}
