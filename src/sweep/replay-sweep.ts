import { join } from 'node:path';
import { DivergenceError } from '../base/errors.js';
import type { OutcomeEvent } from '../journal/events.js';
import { Texts } from '../kit/texts.js';
import { findHome, forgetLiveCalls, readGroups, readSweep, type SweepRecord } from '../records/sweep-record.js';
import { scoresText } from '../records/sweep-report.js';
import { recordedPlan } from '../runs/plan-text.js';
import { expectDigest } from '../runs/replay.js';
import { checkCopies } from '../runs/source-copies.js';
import { recordedScoring } from '../scoring/score-trial.js';
import { parseExperiment, readScorers, readSweepLimits } from '../study/study.js';
import { indexOverrides } from './overrides.js';
import { findRivals } from './stages.js';
import type { SweepKind, SweepOutcome } from './sweep-kind.js';
import { observeTrial, settleTrial } from './trial.js';
import { trialReplayer } from './trial-replay.js';

/** Replays each trial and its scoring, from the sweep's folder alone. */
export async function replaySweep<Report extends SweepOutcome>(
  folder: string,
  kind: SweepKind<Report>,
  expect?: string,
): Promise<Report> {
  const outcomes = new Map<string, OutcomeEvent>();
  const record = readSweep(
    folder,
    (event) => event.type === 'outcome' && outcomes.set(`${event.trial} ${event.key}`, event),
  );
  const { start, end } = record;
  checkCopies(folder, start);
  const text = recordedPlan(start);
  const fields = parseExperiment(text);
  const scorers = readScorers(fields, text, { ...start, limits: readSweepLimits(fields) }, new Texts(start.texts));
  const overridesOf = indexOverrides(start);
  const replayed = trialReplayer(record);
  forgetLiveCalls(record);

  for (const group of readGroups(record)) {
    const rivals = findRivals(record, group, [], replayed);
    for (const trial of group) {
      const recorded = record.trials[trial.number];
      try {
        if (recorded && !recorded.scores) await replayed(trial)({});
        if (!recorded?.scores) continue;
        const replay = await settleTrial(
          trial,
          await observeTrial(replayed(trial), scorers, {}),
          scorers,
          { services: {}, recorded: recordedScoring(outcomes, trial.number), overrides: overridesOf(trial.number) },
          rivals,
        );
        if (replay.digest !== recorded.digest)
          throw new DivergenceError(`its digest is ${replay.digest}, but the sweep recorded ${recorded.digest}.`);
        if (scoresText(replay) !== scoresText(recorded))
          throw new DivergenceError(`it scores ${scoresText(replay)}, but the sweep recorded ${scoresText(recorded)}.`);
        record.trials[trial.number] = { ...replay, error: recorded.error, scoring: recorded.scoring };
      } catch (error) {
        throw error instanceof DivergenceError
          ? new DivergenceError(`The trial ${join(findHome(record), trial.path)} diverges: ${error.message}`)
          : error;
      }
    }
  }
  const report = recordedReport(record, kind);
  if (end && end.digest !== report.digest)
    throw new DivergenceError(`The sweep's digest is ${report.digest}, but its journal says ${end.digest}.`);
  expectDigest(report, expect);
  return report;
}

export function recordedReport<Report extends SweepOutcome>(record: SweepRecord, kind: SweepKind<Report>): Report {
  const { end } = record;
  if (!end) return kind.report(record, { status: 'interrupted', message: 'It was killed, or is still going.' });
  return kind.report(
    record,
    end.status === 'completed' || end.error === null ? undefined : { status: end.status, message: end.error },
  );
}
