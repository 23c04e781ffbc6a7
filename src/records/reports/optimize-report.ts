import { join, relative } from 'node:path';
import { roundFloatNoise } from '../../base/json.js';
import type { Stop } from '../../base/stop.js';
import type { CandidateEvent, Schedule, SweepEvent } from '../../journal/schemas/sweep-events.js';
import { type SweepUsage, totalUsage } from '../../journal/spending.js';
import type { ScoresByRow } from '../../stats/columns.js';
import { type Difference, PairedRows } from '../../stats/comparison.js';
import { type Interval, mean, SIGNIFICANCE } from '../../stats/statistics.js';
import { estimate } from '../../stats/summary.js';
import { hasOutputLabels } from '../labels/label-book.js';
import { collectWarnings, warnOfQueue } from '../runs/trial-notes.js';
import { type ComparisonDoubts, weighDoubts } from '../scores/doubts.js';
import { ScoreTable } from '../scores/score-table.js';
import { CandidateScores } from '../sweeps/candidate-scores.js';
import { computeSweepDigest, findBest } from '../sweeps/sweep-digest.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { type Flaw, findFlaws, findProblems, type Problem } from './report-problems.js';
import type { SweepOutcome } from './report-types.js';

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
  test: ({ baseline: Arm; winner: Arm; doubts?: ComparisonDoubts } & Difference) | null;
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

export function computeOptimizeReport(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): OptimizeReport {
  const { start, folder } = record;
  const { scorer, earlierUses } = start.optimize as Schedule;
  const scores = new CandidateScores(record);
  const { isComplete } = scores;
  const trials = record.trials.filter((trial) => trial !== undefined);
  const events = record.candidates.filter((event) => event !== undefined);
  const candidates = events.map((event) => candidateReport(event, scores, start));
  const test = isComplete ? testOf(record, scores) : null;
  const paid = record.sumPaid();
  const id = start.variants[findBest(record)]?.name ?? '';

  return {
    status: isComplete ? 'completed' : (stop?.status ?? 'failed'),
    error: isComplete
      ? null
      : `This optimisation is incomplete, and has no result yet.${stop ? ` ${stop.message}` : ''}`,
    digest: computeSweepDigest(record),
    journal: folder,
    ...(start.badTasks && { badTasks: start.badTasks }),
    ...(start.skippedRows && { skippedRows: start.skippedRows }),
    scorer,
    verdict: test && (test.p >= SIGNIFICANCE ? 'no_gain_shown' : (test.difference ?? 0) > 0 ? 'improved' : 'worse'),
    test,
    winner: test && {
      id,
      plan: findWinnerPlan(record),
      selectionMean: candidates.find((each) => each.id === id)?.mean ?? null,
    },
    candidates,
    trials: trials.length,
    usage: record.sumSpending().toSweepUsage(),
    ...(paid && { paid }),
    endedEarly: record.choices.some(({ what }) => what === 'stop'),
    earlierUses,
    problems: findProblems(record),
    flaws: findFlaws(record),
    warnings: [...collectWarnings(record), ...warnOfJudge(start, scorer), ...(isComplete ? [] : warnOfQueue(record))],
  };
}

function warnOfJudge({ scorers }: SweepEvent, name: string): string[] {
  const isDoubted = scorers.some((scorer) => scorer.name === name && (scorer.isJudge || hasOutputLabels(scorer)));
  const text = `The search and its test go by ${name} alone, with no labels, so a gain may be only in what that scorer likes. To check it, sweep test.sexpr and label its outputs.`;
  return isDoubted ? [text] : [];
}

function candidateReport(
  { place, parent, change, reason, rejected }: CandidateEvent,
  scores: CandidateScores,
  { variants }: SweepEvent,
): CandidateReport {
  const rows = scores.rowsOf('selection').filter((row) => scores.scoreOf(place, row) !== undefined);
  const trials = scores.trialsOf(place, rows);
  const { calls, inputTokens, outputTokens } = totalUsage(trials.map((trial) => trial?.usage));
  const each = (amount: number): number | null => (rows.length > 0 ? roundFloatNoise(amount / trials.length) : null);
  return {
    id: variants[place]?.name ?? '',
    parent: variants[parent ?? -1]?.name ?? null,
    change,
    reason,
    rows: rows.length,
    mean: rows.length > 0 ? roundFloatNoise(mean(rows.map((row) => scores.scoreOf(place, row) as number))) : null,
    callsPerTrial: each(calls),
    tokensPerTrial: each(inputTokens + outputTokens),
    rejected,
  };
}

/** By the same methods as a sweep of `test.sexpr`, so that the two agree. */
function testOf(record: SweepRecord, scores: CandidateScores): NonNullable<OptimizeReport['test']> {
  const { scorer } = record.start.optimize as Schedule;
  const table = new ScoreTable(record);
  const rows = scores.rowsOf('test');
  const at = record.start.scorers.findIndex(({ name }) => name === scorer);
  const columnOf = (candidate: number): ScoresByRow =>
    table.column(candidate, at).map((own, row) => (row >= (rows[0] as number) ? own : undefined));
  const arm = (candidate: number): Arm => {
    const { mean: score, interval } = estimate(columnOf(candidate), table.inferenceOptions(at));
    return {
      mean: score,
      interval,
      callsPerTrial: roundFloatNoise(mean(scores.trialsOf(candidate, rows).map((trial) => trial?.usage.calls ?? 0))),
    };
  };
  const best = findBest(record);
  const paired = new PairedRows(columnOf(0), columnOf(best), table.inferenceOptions(at));
  const [baseline = '', variant = ''] = [0, best].map((place) => record.start.variants[place]?.name);
  const pairing = { scorer, baseline, variant, paired };
  return { baseline: arm(0), winner: arm(best), ...paired.figures, ...weighDoubts(record, pairing, [pairing]) };
}

/** From the working folder. */
export function findWinnerPlan(record: SweepRecord): string {
  const variant = record.candidates[findBest(record)]?.edit?.variant ?? 0;
  return relative('', join(record.folder, 'best', record.start.optimize?.planPaths[variant] ?? ''));
}
