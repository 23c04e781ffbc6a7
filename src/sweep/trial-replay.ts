import { join } from 'node:path';
import { DivergenceError, JournalError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { StartEvent } from '../journal/events.js';
import { isJournal } from '../journal/folders.js';
import { readRecord } from '../journal/record.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { SweepRecord, Trial } from '../records/sweep-record.js';
import { findHome } from '../records/sweep-record.js';
import { recordCompiler, replayRecord } from '../runs/replay.js';
import type { RunTrial } from './trial.js';

/** Replays trials, compiling each plan once, and holds each to its place in the sweep. */
export function trialReplayer(sweep: SweepRecord): (trial: Trial) => RunTrial {
  const planOf = recordCompiler();
  return (trial) =>
    ({ observers }) => {
      const folder = join(findHome(sweep), trial.path);
      if (!isJournal(folder))
        throw new JournalError(`The journal of the trial ${folder} is missing. Restore the sweep from an intact copy.`);
      const record = readRecord(folder);
      checkPlace(record.start, sweep.start, trial);
      const { parent = null, edit } = sweep.candidates?.[trial.variant] ?? {};
      if (parent !== null && edit?.text !== record.start.plan.text)
        throw new DivergenceError('its plan is not that of its candidate.');
      return replayRecord(record, { observers, plan: planOf(record) }).then(({ result }) => result);
    };
}

export function checkPlace(
  { input, seed, oracle, scenario }: StartEvent,
  { variants }: SweepEvent,
  trial: Trial,
): void {
  const expected = [trial.row.input, trial.seed, variants[trial.variant]?.oracles ?? [], trial.row.scenario];
  if (hashJson([input, seed, oracle?.agents ?? [], scenario]) === hashJson(expected)) return;
  throw new DivergenceError('its input, its seed or its oracles are not those of its place in the sweep.');
}
