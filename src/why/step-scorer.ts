import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { removeFolder } from '../base/folder.js';
import { canonicalJson, type Json } from '../base/json.js';
import { Effects } from '../effects/effects.js';
import type { RunServices } from '../effects/services.js';
import type { Score } from '../journal/schemas/score-shapes.js';
import { isGap, isRight } from '../journal/trial-scores.js';
import type { Trial } from '../records/rows/sweep-rows.js';
import type { RanTrial } from '../records/runs/ran-trial.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { meetNeeds, sandboxChoice } from '../runs/needs.js';
import { recordedPlan } from '../runs/plan-text.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { toGap } from '../scoring/games.js';
import { WHOLE_RUN } from '../scoring/method.js';
import { outsideGateway, type Scorers } from '../scoring/score-trial.js';
import { type Scorer, usesAny } from '../scoring/scorer.js';
import { readRecordedScorers } from '../study/study.js';
import { describeScored, describeSeen } from '../sweep/engine/trial.js';
import { loadOwnScorers } from '../sweep/own-scorers.js';
import type { Truth } from './losses.js';

const READS_RUN = 'looks at the whole run, and not at one output';

/** Tells right from wrong at each step of a trial, where that takes no call. It records nothing. */
export class StepScorer {
  /** Why some truths are unknown. */
  readonly warnings = new Set<string>();
  private ready: { scorer: Scorer; scorers: Scorers; services: RunServices } | undefined;

  static async open(
    record: SweepRecord,
    name: string,
    options: SandboxOptions & Pick<RunServices, 'signal'>,
  ): Promise<StepScorer> {
    const opened = new StepScorer();
    try {
      const recorded = readRecordedScorers(record.start, recordedPlan(record.start));
      const obstacle = findObstacle(recorded.list.find((scorer) => scorer.name === name) as Scorer);
      const cure = record.start.parent === null ? ' To find the call at fault all the same, add --explain N.' : '';
      if (obstacle) throw new SimAgentError(`The scorer ${name} ${obstacle}.${cure}`);
      const scorers = loadOwnScorers(record, name);
      const scorer = scorers.list.find((each) => each.name === name) as Scorer;
      const services: RunServices = { signal: options.signal, sweep: {} };
      if (scorer.method.runs === 'command') {
        services.sandbox = await meetNeeds([scorers.needs], sandboxChoice(options, record.start));
        services.scratch = mkdtempSync(join(tmpdir(), 'sim-agent-'));
      }
      opened.ready = { scorer, scorers, services };
    } catch (error) {
      if (!(error instanceof SimAgentError)) throw error;
      opened.warnings.add(`Only the last answer of each trial is known. ${error.message}`);
    }
    return opened;
  }

  /** `known` is the output that the sweep scored. Each other one is scored once. */
  makeJudge(trial: Trial, ran: RanTrial, known: { output: Json; score: Score }): (output: Json) => Promise<Truth> {
    const truths = new Map([[canonicalJson(known.output), toTruth(known.score)]]);
    if (known.score.overridden)
      this.warnings.add(
        'Where a score was overridden, only the last answer is known, since the scorer may misjudge the others too.',
      );
    return async (output) => {
      const text = canonicalJson(output);
      const truth = truths.get(text) ?? (known.score.overridden ? 'unknown' : await this.judge(output, trial, ran));
      truths.set(text, truth);
      return truth;
    };
  }

  close(): void {
    if (this.ready?.services.scratch) removeFolder(this.ready.services.scratch);
  }

  private async judge(output: Json, { row, seed }: Trial, ran: RanTrial): Promise<Truth> {
    if (!this.ready?.scorer.scoreDraft) return 'unknown';
    const { scorer, scorers, services } = this.ready;
    const scored = describeScored(ran, row, scorers);
    const gateway = outsideGateway({ seed, models: [] }, services);
    let effects: Effects | undefined;
    const entry = await this.ready.scorer
      .scoreDraft(
        output,
        scored,
        describeSeen(ran, row),
        () => (effects ??= Effects.outsidePlan(gateway, scorer.name, scored.input)),
      )
      .catch(toGap)
      .finally(() => gateway.close());
    // A hook may well throw at an output that is no answer at all, like a plan.
    if (isGap(entry) && entry.missing === 'hook_error') return 'unparsed';
    if (isGap(entry)) throw new SimAgentError(`A step of the row ${row.id} could not be scored. ${entry.error}`);
    if (!entry.readsResult) return toTruth(entry);
    this.warnings.add(`Only the last answer of each trial is known. The scorer ${scorer.name} ${READS_RUN}.`);
    return 'unknown';
  }
}

function findObstacle(scorer: Scorer): string | undefined {
  if (scorer.method.calls > 0) return 'calls a model';
  return scorer.method.inEnvironment || !scorer.scoreDraft || usesAny(scorer, WHOLE_RUN) ? READS_RUN : undefined;
}

function toTruth({ score, counted }: Score): Truth {
  return isRight(score) ? 'right' : counted === 'unparsed' ? 'unparsed' : 'wrong';
}
