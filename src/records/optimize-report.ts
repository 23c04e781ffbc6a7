import { createHash } from 'node:crypto';
import { join, relative } from 'node:path';
import { canonicalJson, roundFloatNoise } from '../base/json.js';
import type { Stop } from '../base/stop.js';
import type { CandidateEvent, Schedule, SweepEvent, TrialEvent } from '../journal/sweep-events.js';
import { Search } from '../optimize/search.js';
import type { Interval } from '../stats/statistics.js';
import { mean, SIGNIFICANCE } from '../stats/statistics.js';
import type { Difference, ScoresByRow } from '../stats/summary.js';
import { compare, estimate } from '../stats/summary.js';
import type { SweepOutcome } from '../sweep/sweep-kind.js';
import type { Flaw, Problem } from './report-problems.js';
import { findFlaws, findProblems } from './report-problems.js';
import type { SweepUsage } from './report-types.js';
import { ScoreTable } from './score-table.js';
import type { SweepRecord } from './sweep-record.js';
import { scoresText, totalUsage } from './sweep-report.js';
import { collectWarnings } from './trial-notes.js';

type Arm = { mean: number | null; interval: Interval | null; callsPerTrial: number };

export type CandidateReport = {
  id: string;
  parent: string | null;
  change: string;
  /** The proposer's own words. */
  reason: string | null;
  /** The selection rows that it ran, and its mean on them. */
  rows: number;
  mean: number | null;
  callsPerTrial: number | null;
  tokensPerTrial: number | null;
  rejected: string | null;
};

/** What an optimisation came to. Until it is complete, it has no verdict, test or winner. */
export type OptimizeReport = SweepOutcome & {
  scorer: string;
  verdict: 'improved' | 'no_gain_shown' | 'worse' | null;
  test: ({ baseline: Arm; winner: Arm } & Difference) | null;
  /** `selectionMean` is optimistic, since the winner was chosen for it. */
  winner: { id: string; plan: string; selectionMean: number | null } | null;
  candidates: CandidateReport[];
  trials: number;
  /** That of the plans, the judges and the proposer. */
  usage: SweepUsage;
  /** Whether the cost cap ended the search before its last generation. */
  endedEarly: boolean;
  /** How many earlier optimisations in the journal directory had the same test rows. */
  earlierUses: number;
  problems: Problem[];
  flaws: Flaw[];
  warnings: string[];
};

/** Follows the search for as long as the record has what it needs. */
export function followed(record: SweepRecord): { search: Search; isComplete: boolean } {
  const search = new Search(record);
  for (const step of search.steps()) if (!search.isRecorded(step)) return { search, isComplete: false };
  return { search, isComplete: true };
}

export function computeOptimizeReport(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): OptimizeReport {
  const { start, folder } = record;
  const { scorer, earlierUses } = start.optimize as Schedule;
  const { search, isComplete } = followed(record);
  const trials = record.trials.filter((trial) => trial !== undefined);
  const events = (record.candidates ?? []).filter((event) => event !== undefined);
  const candidates = events.map((event) => candidateReport(event, search, start));
  const test = isComplete ? testOf(record, search) : null;
  const id = start.variants[search.best]?.name ?? '';
  const variant = record.candidates?.[search.best]?.edit?.variant ?? 0;
  const plan = relative('', join(folder, 'best', start.optimize?.planPaths[variant] ?? ''));
  return {
    status: isComplete ? 'completed' : (stop?.status ?? 'failed'),
    error: isComplete
      ? null
      : `This optimisation is incomplete, and has no result yet.${stop ? ` ${stop.message}` : ''}`,
    digest: digestOf(start, events, trials, search.best),
    journal: folder,
    scorer,
    verdict: test && (test.p >= SIGNIFICANCE ? 'no_gain_shown' : (test.difference ?? 0) > 0 ? 'improved' : 'worse'),
    test,
    winner: test && { id, plan, selectionMean: candidates.find((each) => each.id === id)?.mean ?? null },
    candidates,
    trials: trials.length,
    usage: totalUsage([
      ...trials.flatMap(({ usage, scoring }) => [usage, scoring]),
      ...events.map(({ proposing }) => proposing),
    ]),
    endedEarly: search.endedEarly,
    earlierUses,
    problems: findProblems(record),
    flaws: findFlaws(record),
    warnings: collectWarnings(record),
  };
}

function candidateReport(
  { place, parent, change, reason, rejected }: CandidateEvent,
  search: Search,
  { variants }: SweepEvent,
): CandidateReport {
  const rows = search.rowsOf('selection').filter((row) => search.scoreOf(place, row) !== undefined);
  const trials = search.trialsOf(place, rows);
  const { calls, inputTokens, outputTokens } = totalUsage(trials.map((trial) => trial?.usage));
  const each = (amount: number): number | null => (rows.length > 0 ? roundFloatNoise(amount / trials.length) : null);
  return {
    id: variants[place]?.name ?? '',
    parent: variants[parent ?? -1]?.name ?? null,
    change,
    reason,
    rows: rows.length,
    mean: rows.length > 0 ? roundFloatNoise(mean(rows.map((row) => search.scoreOf(place, row) as number))) : null,
    callsPerTrial: each(calls),
    tokensPerTrial: each(inputTokens + outputTokens),
    rejected,
  };
}

/** With the same draws as a sweep of `test.sexpr`, so that the two agree to the last digit. */
function testOf(record: SweepRecord, search: Search): NonNullable<OptimizeReport['test']> {
  const { scorer } = record.start.optimize as Schedule;
  const table = new ScoreTable(record);
  const rows = search.rowsOf('test');
  const at = record.start.scorers.findIndex(({ name }) => name === scorer);
  const columnOf = (candidate: number): ScoresByRow =>
    table.column(candidate, at).map((scores, row) => (row >= (rows[0] as number) ? scores : undefined));
  const arm = (candidate: number): Arm => {
    const { mean: score, interval } = estimate(columnOf(candidate), table.inferenceOptions(`interval/${scorer}`));
    return {
      mean: score,
      interval,
      callsPerTrial: roundFloatNoise(mean(search.trialsOf(candidate, rows).map((trial) => trial?.usage.calls ?? 0))),
    };
  };
  return {
    baseline: arm(0),
    winner: arm(search.best),
    ...compare(columnOf(0), columnOf(search.best), table.inferenceOptions(`comparison/${scorer}`)),
  };
}

function digestOf(
  { rowsHash, repeats }: SweepEvent,
  candidates: CandidateEvent[],
  trials: TrialEvent[],
  best: number,
): string {
  const hash = createHash('sha256').update(JSON.stringify([rowsHash, repeats, best]));
  for (const { place, parent, change, edit, rejected } of candidates)
    hash.update(`\n${canonicalJson([place, parent, change, edit, rejected])}`);
  for (const trial of trials) if (trial.scores) hash.update(`\n${trial.trial} ${trial.digest} ${scoresText(trial)}`);
  return hash.digest('hex');
}
