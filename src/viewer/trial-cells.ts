import { join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { RunRecord } from '../journal/record.js';
import type { Score } from '../journal/score-shapes.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import { findScore, listEntries, listScores } from '../journal/trial-scores.js';
import { wantedTrials } from '../records/race-report.js';
import { readTrial } from '../records/read-sweep.js';
import { readable } from '../records/readable.js';
import { HAS_FLAW } from '../records/report-problems.js';
import { foldResult } from '../records/result.js';
import type { SweepRecord } from '../records/sweep-record.js';
import type { Trial } from '../records/sweep-rows.js';
import { findHome } from '../records/sweep-rows.js';
import { verifyTrial } from '../records/verify-sweep.js';
import { deriveConclusions, recordCompiler } from '../runs/run-again.js';
import type { Cell } from './page-data.js';

/** Reads each trial from its journal, which is the record, and holds any files that it has to that. */
export class TrialCells {
  private readonly compilePlan = recordCompiler();
  private readonly isWanted: (trial: number) => boolean;

  constructor(
    private readonly record: SweepRecord,
    private readonly name: string,
  ) {
    this.isWanted = wantedTrials(record);
  }

  async cellOf(trial: Trial): Promise<Cell | null> {
    const event = this.record.trials[trial.number];
    const journal = `${this.name}/${trial.path}`;
    if (!this.isWanted(trial.number)) return { status: 'dropped', scores: null, marks: [], output: '', journal };
    if (!event) return null;
    let damage: string | undefined;
    let run: RunRecord | undefined;
    try {
      run = verifyTrial(this.record, trial);
    } catch (error) {
      if (!(error instanceof SimAgentError)) throw error;
      // A page may be mailed, so it has no path of this machine.
      damage = error.message.replaceAll(join(findHome(this.record), '/'), '');
    }
    // A stored output is shown as it is, so only a missing one is worth deriving.
    if (!run || (!run.topology && !run.result)) run = await this.load(trial);
    return {
      status: event.status,
      scores: listEntries(event)?.map((_, at) => findScore(event, at) ?? null) ?? null,
      marks: [...marksOf(event), ...(damage ? ['record:damaged'] : [])],
      error: event.error ?? undefined,
      damage,
      output: readable(run && foldResult(run).output),
      journal,
    };
  }

  /** Nothing, if its events are damaged. */
  async load(trial: Trial): Promise<RunRecord | undefined> {
    try {
      return await deriveConclusions(readTrial(this.record, trial), this.compilePlan);
    } catch (error) {
      if (!(error instanceof SimAgentError)) throw error;
      return undefined;
    }
  }
}

function marksOf(event: TrialEvent): string[] {
  const { status, reason, taints } = event;
  const scores = listScores(event);
  const marks = [
    status !== 'completed' && `status:${status}`,
    reason !== null && `reason:${reason}`,
    ...taints.map((taint) => `taint:${taint.reason}`),
    ...Object.entries(HAS_FLAW).map(([kind, has]) => listEntries(event) && has(event) && `reply:${kind}`),
    scores.some(({ counted }) => counted === 'inferred') && 'reply:inferred',
    scores.some(isSwayed) && 'judge:swayed by the order',
    scores.some(({ overridden }) => overridden) && 'score:overridden',
  ];
  return [...new Set(marks.filter((mark) => typeof mark === 'string'))];
}

function isSwayed({ ordersAgree, games = [] }: Score): boolean {
  return ordersAgree === false || games.some(({ firstWon = 0.5 }) => firstWon !== 0.5);
}
