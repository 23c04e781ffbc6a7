import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { canonicalJson } from '../base/json.js';
import { isJournal } from '../journal/folders.js';
import { EVENTS_FILE } from '../journal/format.js';
import { readRecord } from '../journal/record.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import { HAS_FLAW } from '../records/report-problems.js';
import type { RunResult } from '../records/result.js';
import { storedResult } from '../records/result.js';
import type { SweepRecord, Trial } from '../records/sweep-record.js';
import { findHome } from '../records/sweep-record.js';
import { recordCompiler, replayRecord } from '../runs/replay.js';
import { hasBegun } from '../sweep/live-trials.js';
import { wantedTrials } from '../sweep/race.js';
import { checkPlace } from '../sweep/trial-replay.js';
import type { Cell } from './page-data.js';
import { readable } from './readable.js';

const KILLED = 'It was under way when the sweep was killed, or is still going. Resume the sweep to finish it.';
const EDITED = 'Its result.json differs from its journal, so it was edited. This page shows what the journal gives.';

/** Reads each trial from its journal, which is the record, and holds the rest of its folder to that. */
export class TrialCells {
  readonly unreported = { calls: 0, costUsd: 0 };
  private readonly planOf = recordCompiler();
  private readonly isWanted: (trial: number) => boolean;

  constructor(
    private readonly record: SweepRecord,
    private readonly name: string,
  ) {
    this.isWanted = wantedTrials(record);
  }

  async cellOf(trial: Trial): Promise<Cell | null> {
    const event = this.record.trials[trial.number];
    const folder = join(findHome(this.record), trial.path);
    const journal = `${this.name}/${trial.path}`;
    if (!this.isWanted(trial.number)) return { status: 'dropped', scores: null, marks: [], output: '', journal };
    if (!event && !hasBegun(folder)) return null;
    const { result, damage } = await this.verified(folder, trial, event);
    if (!event && result) {
      this.unreported.calls += result.usage.calls;
      this.unreported.costUsd += result.usage.costUsd;
    }
    return {
      status: event?.status ?? 'unfinished',
      scores: event?.scores ?? null,
      marks: [
        ...(event ? marksOf(event) : ['status:unfinished', 'reason:killed']),
        ...(damage ? ['record:damaged'] : []),
      ],
      error: event ? (event.error ?? undefined) : KILLED,
      damage,
      output: readable(result?.output),
      journal,
    };
  }

  private async verified(
    folder: string,
    trial: Trial,
    event: TrialEvent | undefined,
  ): Promise<{ result?: RunResult; damage?: string }> {
    if (!isJournal(folder)) return { damage: `Its ${EVENTS_FILE} is missing. Restore it from an intact copy.` };
    try {
      const run = readRecord(folder);
      checkPlace(run.start, this.record.start, trial);
      const { result } = await replayRecord(run, { plan: this.planOf(run) });
      if (!event?.scores) return { result };
      if (result.digest !== event.digest)
        return { damage: `Its ${EVENTS_FILE} is not the one that was scored. Restore it from an intact copy.` };
      const stored = existsSync(join(folder, 'result.json')) ? storedResult(folder) : result;
      const told = (each: RunResult | undefined): string =>
        canonicalJson([each?.output, each?.outputs, each?.status, each?.digest]);
      return { result, damage: told(stored) === told(result) ? undefined : EDITED };
    } catch (error) {
      if (!(error instanceof SimAgentError)) throw error;
      return { damage: error.message.replaceAll(folder, trial.path) };
    }
  }
}

function marksOf(event: TrialEvent): string[] {
  const { status, reason, taints, scores } = event;
  const marks = [
    status !== 'completed' && `status:${status}`,
    reason !== null && `reason:${reason}`,
    ...taints.map((taint) => `taint:${taint.reason}`),
    ...Object.entries(HAS_FLAW).map(([kind, has]) => scores !== null && has(event) && `reply:${kind}`),
    scores?.some(({ counted }) => counted === 'inferred') && 'reply:inferred',
    scores?.some(({ ordersAgree }) => ordersAgree === false) && 'judge:swayed by the order',
    scores?.some(({ overridden }) => overridden) && 'score:overridden',
  ];
  return [...new Set(marks.filter((mark) => typeof mark === 'string'))];
}
