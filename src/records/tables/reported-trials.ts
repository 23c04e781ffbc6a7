import { describeDifference, findDifference } from '../../base/difference.js';
import { damageError } from '../../base/errors.js';
import type { JournalEvent } from '../../journal/events.js';
import { readEvents } from '../../journal/reader.js';
import { nameJournal, type RunRecord } from '../../journal/record.js';
import type { TrialEvent } from '../../journal/schemas/sweep-events.js';
import type { JournalSource } from '../../journal/source.js';
import { type AgentUsage, Spending } from '../../journal/spending.js';
import { findClass, findScore, listEntries } from '../../journal/trial-scores.js';
import { wantedTrials } from '../reports/race-report.js';
import { readGroups, type Trial } from '../rows/sweep-rows.js';
import { readRun } from '../runs/read-run.js';
import { foldResult } from '../runs/result.js';
import { readTrial } from '../sweeps/read-sweep.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { checkConclusions } from '../verify/verify-run.js';

export type ReportedTrial = Trial & { event: TrialEvent };

/** As the columns of `trials.csv` have it. `journal` starts from the folder of the sweep or the rescoring. */
export type TrialName = { variant: string; row: string | number; repeat: number; journal: string };

/** The trials that have begun and that the report covers, in their order. */
export function* listReportedTrials(record: SweepRecord): Generator<ReportedTrial> {
  const { start, trials, store } = record;
  const isWanted = start.optimize ? (): boolean => true : wantedTrials(record);
  for (const group of readGroups(record)) {
    for (const trial of group) {
      const event = trials[trial.number];
      // A trial with scores has a journal, and `readTrial` says so if that is missing.
      if (event && isWanted(trial.number) && (store.has(trial.number) || listEntries(event))) yield { ...trial, event };
    }
  }
}

export function nameTrial({ start }: Pick<SweepRecord, 'start'>, { variant, row, repeat, path }: Trial): TrialName {
  const journal = `${start.parent === null ? '' : '../'}${path}`;
  return { variant: start.variants[variant]?.name ?? '', row: row.id, repeat, journal };
}

/** Like `Writer:truncated Critic:empty`. */
export function formatTaints(taints: TrialEvent['taints']): string {
  return taints.map(({ agent, reason }) => `${agent}:${reason}`).join(' ');
}

export type ScoreCells = Record<`score.${string}`, number | null> & Record<`class.${string}`, string | null>;

export function listScoreCells({ start }: Pick<SweepRecord, 'start'>, event: TrialEvent | undefined): ScoreCells {
  return Object.fromEntries(
    start.scorers.map(({ name, classes }, at) =>
      classes
        ? [`class.${name}`, findClass(event, at) ?? null]
        : [`score.${name}`, findScore(event, at)?.score ?? null],
    ),
  ) as ScoreCells;
}

/** Hands `fold` a trial's events, as far as the report covers them. */
export function readReportedTrial(
  record: SweepRecord,
  trial: ReportedTrial,
  fold: { add(event: JournalEvent): void },
): RunRecord {
  const { event } = trial;
  const run = readTrial(record, trial, (source, tabled) =>
    readRun(listEntries(event) ? source : cutJournal(source, event.usage), (each) => fold.add(each), tabled),
  );
  if (!listEntries(event) || !run.topology) return run;
  // The digest leaves usage out.
  const difference = findDifference(
    { usage: event.usage },
    foldResult(checkConclusions(run)),
    (name) => name !== 'liveCalls',
  );
  if (!difference) return run;
  throw damageError(nameJournal(run), describeDifference(difference, "in the sweep's journal", "in the trial's"));
}

/** A sweep may have gone on with a trial since a rescoring found it unfinished. */
function cutJournal(source: JournalSource, usage: AgentUsage): JournalSource {
  const spending = new Spending();
  const fields = ['calls', 'inputTokens', 'outputTokens', 'costUsd'] as const;
  let last = Number.POSITIVE_INFINITY;
  readEvents(source, (event) => {
    spending.addEvent(event);
    if (fields.every((name) => spending[name] === usage[name])) last = event.seq;
  });
  return { ...source, lines: () => [...source.lines()].filter(({ text }) => text.trim() !== '').slice(0, last) };
}
