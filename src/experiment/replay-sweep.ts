import { join } from 'node:path';
import { DivergenceError, JournalError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { OutcomeEvent, StartEvent } from '../journal/events.js';
import { isJournal } from '../journal/folders.js';
import { readRecord } from '../journal/record.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import { Texts } from '../roles/kit/texts.js';
import { recordedPlan } from '../runs/plan-text.js';
import { expectDigest, recordCompiler, replayRecord } from '../runs/replay.js';
import { checkCopies } from '../runs/source-copies.js';
import { reportOf, type SweepReport, scoresText } from './report.js';
import { recordedScoring } from './scoring/score-trial.js';
import { fieldsOf, readScorers } from './study.js';
import { forgetLiveCalls, groupsOf, homeOf, readSweep, type SweepRecord, type Trial } from './sweep-record.js';
import { type RunTrial, settleTrial } from './trial.js';

/** Replays each trial and its scoring, from the sweep's folder alone. */
export async function replaySweep(folder: string, expect?: string): Promise<SweepReport> {
  const outcomes = new Map<string, OutcomeEvent>();
  const record = readSweep(
    folder,
    (event) => event.type === 'outcome' && outcomes.set(`${event.trial} ${event.key}`, event),
  );
  const { start, end } = record;
  checkCopies(folder, start);
  const text = recordedPlan(start);
  const scorers = readScorers(fieldsOf(text), text, { ...start, limits: DEFAULT_LIMITS }, new Texts(start.texts));
  const replayed = trialReplayer(record);
  forgetLiveCalls(record.trials);

  for (const group of groupsOf(record)) {
    for (const trial of group) {
      const recorded = record.trials[trial.number];
      try {
        if (recorded && !recorded.scores) await replayed(trial)({});
        if (!recorded?.scores) continue;
        const replay = await settleTrial(
          trial,
          replayed(trial),
          scorers,
          {},
          { services: {}, recorded: recordedScoring(outcomes, trial.number) },
        );
        if (replay.digest !== recorded.digest)
          throw new DivergenceError(`its digest is ${replay.digest}, but the sweep recorded ${recorded.digest}.`);
        if (scoresText(replay) !== scoresText(recorded))
          throw new DivergenceError(`it scores ${scoresText(replay)}, but the sweep recorded ${scoresText(recorded)}.`);
        record.trials[trial.number] = { ...replay, error: recorded.error, scoring: recorded.scoring };
      } catch (error) {
        throw error instanceof DivergenceError
          ? new DivergenceError(`The trial ${join(homeOf(record), trial.path)} diverges: ${error.message}`)
          : error;
      }
    }
  }
  const report = recordedReport(record);
  if (end && end.digest !== report.digest)
    throw new DivergenceError(`The sweep's digest is ${report.digest}, but its journal says ${end.digest}.`);
  expectDigest(report, expect);
  return report;
}

export function recordedReport(record: SweepRecord): SweepReport {
  const { end } = record;
  if (!end) return reportOf(record, { status: 'interrupted', message: 'It was killed, or is still going.' });
  return reportOf(
    record,
    end.status === 'completed' || end.error === null ? undefined : { status: end.status, message: end.error },
  );
}

/** Replays trials, compiling each plan once, and holds each to its place in the sweep. */
export function trialReplayer(sweep: SweepRecord): (trial: Trial) => RunTrial {
  const planOf = recordCompiler();
  return (trial) =>
    ({ observers }) => {
      const folder = join(homeOf(sweep), trial.path);
      if (!isJournal(folder))
        throw new JournalError(`The journal of the trial ${folder} is missing. Restore the sweep from an intact copy.`);
      const record = readRecord(folder);
      checkPlace(record.start, sweep.start, trial);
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
