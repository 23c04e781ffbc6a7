import { join } from 'node:path';
import { describeDifference, findAnyDifference, findDifference } from '../base/difference.js';
import { DivergenceError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { REPORT_FILE } from '../journal/format.js';
import type { Gap, Score } from '../journal/schemas/score-shapes.js';
import type { SweepEvent, TrialEvent } from '../journal/schemas/sweep-events.js';
import { findDoubt, isGap, listEntries, listScores } from '../journal/trial-scores.js';
import type { AnyReport } from '../records/reports/load-report.js';
import { computeReport, isCircumstance, loadReport, withoutLiveCalls } from '../records/reports/load-report.js';
import type { Trial } from '../records/rows/sweep-rows.js';
import { findHome, readGroups } from '../records/rows/sweep-rows.js';
import { foldTrial } from '../records/runs/ran-trial.js';
import { isCurrent } from '../records/runs/read-run.js';
import { foldPastResult } from '../records/runs/result.js';
import { findCurve } from '../records/scores/pools.js';
import { readTrial } from '../records/sweeps/read-sweep.js';
import { computeSweepDigest, scoresText } from '../records/sweeps/sweep-digest.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { expectDigest } from '../records/verify/verify.js';
import { verifySweep } from '../records/verify/verify-sweep.js';
import type { ReplayOptions } from '../runs/options.js';
import { recordedPlan } from '../runs/plan-text.js';
import type { Reproduction } from '../runs/replay.js';
import { replayWhole, reproduce } from '../runs/replay.js';
import { recordCompiler } from '../runs/run-again.js';
import { readRecordedScorers } from '../study/study.js';
import { OwnEffects } from './engine/own-effects.js';
import { findRivals } from './engine/stages.js';
import type { RunTrial } from './engine/trial.js';
import { settleTrial } from './engine/trial.js';
import { indexOverrides } from './overrides.js';
import type { SweepKind } from './sweep-kind.js';

/** Verifies a sweep, and then runs each trial and its scoring again, from the sweep's folder alone. */
export async function replaySweep(
  folder: string,
  kind: SweepKind<AnyReport>,
  options: Pick<ReplayOptions, 'expect' | 'strict'> = {},
): Promise<Reproduction & AnyReport> {
  const ownEffects = new OwnEffects();
  const record = verifySweep(folder, ownEffects.add);
  const { start } = record;
  expectDigest(folder, computeSweepDigest(record), options.expect);
  const report = withoutLiveCalls(loadReport(record));
  const reproduction = await reproduce({ folder, version: start.version }, options, async () => {
    await replayTrials(record, ownEffects);
    kind.checkDecisions(record);
    const compares = (name: string, value: unknown): boolean =>
      !isCircumstance(name, value) && name !== 'error' && name !== 'warnings';
    const difference = findDifference(report, computeReport(record), compares);
    if (!difference) return;
    const doubt = record.end?.report
      ? ''
      : ` The journal does not hold that, so its ${REPORT_FILE} may also have been edited.`;
    throw new DivergenceError(
      `Its report diverges: ${describeDifference(difference, 'in the record', 'now')}.${doubt}`,
    );
  });
  return { ...reproduction, ...report };
}

async function replayTrials(record: SweepRecord, ownEffects: OwnEffects): Promise<void> {
  const { start } = record;
  const scorers = readRecordedScorers(start, recordedPlan(start));
  const overridesOf = indexOverrides(start);
  const replayed = trialReplayer(record);
  for (const group of readGroups(record)) {
    const rivals = findRivals(record, group, [], replayed);
    for (const trial of group) {
      const recorded = record.trials[trial.number];
      if (!recorded) continue;
      try {
        const ran = await replayed(trial)({});
        const entries = listEntries(recorded);
        if (!entries) continue;
        // A scorer that failed left nothing to reproduce.
        const overrides = new Map<string, Score | Gap>(overridesOf(trial.number));
        for (const [at, entry] of entries.entries())
          if (isGap(entry)) overrides.set(start.scorers[at]?.name ?? '', entry);
        const setup = {
          services: {},
          recorded: ownEffects.forReplay(trial.number),
          overrides,
          curve: findCurve(start, trial.variant),
        };
        const again = await settleTrial(trial, ran, scorers, setup, rivals);
        if (scoresText(again) !== scoresText(recorded))
          throw new DivergenceError(
            `it scores ${describeScores(start, again)}, but the sweep recorded ${describeScores(start, recorded)}.`,
          );
        // Doubts, confidences, classes, criteria and hashes for labels are outside the digest, and an earlier release did not raise the same ones.
        const difference = isCurrent(start) && findAnyDifference(listReadings(recorded), listReadings(again));
        if (difference) throw new DivergenceError(`${describeDifference(difference, 'in the record', 'now')}.`);
      } catch (error) {
        throw error instanceof DivergenceError
          ? new DivergenceError(`The trial ${join(findHome(record), trial.path)} diverges: ${error.message}`)
          : error;
      }
    }
  }
}

function listReadings(trial: TrialEvent): Record<string, Json[]> {
  const { confidences = [], classes = [] } = trial;
  const scores = listScores(trial);
  return {
    doubts: scores.map((score) => findDoubt(score) ?? null),
    criteria: scores.map(({ criteria = null }) => criteria),
    hashes: scores.map(({ outputHash = null }) => outputHash),
    confidences,
    classes,
  };
}

function describeScores({ scorers }: SweepEvent, trial: TrialEvent): string {
  const described = listEntries(trial)?.map((entry, at) => {
    const shown = isGap(entry) ? 'none' : `${entry.score}${entry.steps ? ` (steps ${entry.steps.join(' ')})` : ''}`;
    return `${scorers[at]?.name} ${shown}`;
  });
  return described?.join(' and ') ?? 'nothing';
}

/** Compiles each plan once. */
function trialReplayer(sweep: SweepRecord): (trial: Trial) => RunTrial {
  const compilePlan = recordCompiler();
  return (trial) => async () => {
    const record = readTrial(sweep, trial);
    const { parent = null, edit } = sweep.candidates[trial.variant] ?? {};
    if (parent !== null && edit?.text !== record.start.plan.text)
      throw new DivergenceError('its plan is not that of its candidate.');
    await replayWhole(record, compilePlan(record));
    return foldTrial(record, foldPastResult(record));
  };
}
