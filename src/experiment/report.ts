import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { tidy } from '../base/json.js';
import { randomStream } from '../base/random.js';
import type { Status, Stop } from '../base/stop.js';
import { plural } from '../base/text.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import { storedResult } from '../runs/result.js';
import { inferenceFor } from './inference.js';
import { type Flaw, flawsOf, type Problem, problemsOf } from './report-problems.js';
import { holm } from './statistics.js';
import { type Column, compare, type Difference, type ScoreSummary, summarise } from './summary.js';
import { groupsOf, homeOf, type SweepRecord, trialCount } from './sweep-record.js';
import { warningsOf } from './trial-notes.js';

export type SweepUsage = TrialEvent['usage'];

export type VariantReport = {
  name: string;
  oracle: boolean;
  models: string[];
  trials: number;
  /** Those that are finished or have made a call, which `usage` covers. */
  started: number;
  /** Those that the plan itself failed, which score 0. */
  failed: number;
  /** Those that hit a limit of their own, which are scored on what they had. */
  limited: number;
  /** Those that were ended from outside or never began, which are not scored. */
  unfinished: number;
  tainted: number;
  /** The number of trials with each reason. */
  taints: Record<string, number>;
  invalidReplies: number;
  usage: SweepUsage;
  scores: Record<string, ScoreSummary>;
};

export type Comparison = { scorer: string; baseline: string; variant: string } & Difference & { pAdjusted: number };

/** What a sweep came to. It is also the sweep's `report.json`. */
export type SweepReport = {
  /** `completed` only if no trial is unfinished. */
  status: Status;
  error: string | null;
  unfinished: number;
  digest: string;
  journal: string;
  rows: number;
  repeats: number;
  variants: VariantReport[];
  comparisons: Comparison[];
  /** What the judges used. */
  scoring: SweepUsage;
  /** Why trials failed or are unfinished. */
  problems: Problem[];
  /** The kinds of flawed reply that more than one trial in twenty of some variant had. */
  flaws: Flaw[];
  /** Only if there are any: a model that changed, commands that timed out, and what calls warned of. */
  warnings?: string[];
};

export function reportOf(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): SweepReport {
  const { start, folder } = record;
  const inference = inferenceFor(start.format);
  if (start.format === 1) recallInvalidReplies(record);
  const { rows, repeats, scorers, seed } = start;
  const trials = Array.from({ length: trialCount(start) }, (_, trial) => record.trials[trial]);
  const byVariant = start.variants.map((_, place) =>
    trials.filter((__, trial) => trial % start.variants.length === place),
  );
  const columnOf = (variant: number, scorer: number): Column =>
    Array.from({ length: rows }, (_, row) => {
      const scores = (byVariant[variant] ?? [])
        .slice(row * repeats, (row + 1) * repeats)
        .flatMap((trial) => trial?.scores?.[scorer] ?? []);
      return scores.length === repeats ? scores : undefined;
    });

  const variants = start.variants.map(({ name, oracles, models }, place): VariantReport => {
    const own = byVariant[place] ?? [];
    const count = (holds: (trial: TrialEvent | undefined) => unknown): number => own.filter(holds).length;
    return {
      name,
      oracle: oracles.length > 0,
      models,
      trials: own.length,
      started: count((trial) => trial?.scores ?? trial?.usage.calls),
      failed: count((trial) => trial?.status === 'failed'),
      limited: count((trial) => trial?.status === 'limit'),
      unfinished: count((trial) => !trial?.scores),
      tainted: count((trial) => trial?.taints.length),
      taints: taintCounts(own),
      invalidReplies: own.reduce((sum, trial) => sum + (trial?.invalidReplies ?? 0), 0),
      usage: total(own.map((trial) => trial?.usage)),
      scores: Object.fromEntries(
        scorers.map((scorer, at) => [
          scorer.name,
          summarise(columnOf(place, at), inference, randomStream(seed, `interval/${scorer.name}`)),
        ]),
      ),
    };
  });
  const differences = scorers.flatMap(({ name: scorer }, at) =>
    start.comparisons.map(([baseline, variant]) => ({
      scorer,
      baseline: variants[baseline]?.name ?? '',
      variant: variants[variant]?.name ?? '',
      ...compare(columnOf(baseline, at), columnOf(variant, at), inference, randomStream(seed, `comparison/${scorer}`)),
    })),
  );
  const warnings = warningsOf(record);
  const adjusted = holm(differences.map(({ p }) => p));
  const unfinished = variants.reduce((sum, variant) => sum + variant.unfinished, 0);
  const incomplete = `This sweep is incomplete: ${unfinished} of ${plural(trials.length, 'trial')} are unfinished, and are not scored.`;
  return {
    status: unfinished === 0 ? 'completed' : (stop?.status ?? 'failed'),
    error: unfinished === 0 ? null : `${incomplete}${stop ? ` ${stop.message}` : ''}`,
    unfinished,
    digest: digestOf(record, trials),
    journal: folder,
    rows,
    repeats,
    variants,
    comparisons: differences.map((difference, at) => ({ ...difference, pAdjusted: adjusted[at] as number })),
    scoring: total(trials.map((trial) => trial?.scoring)),
    problems: problemsOf(record),
    flaws: flawsOf(record),
    ...(warnings.length > 0 && { warnings }),
  };
}

/** A sweep of format 1 has this count only in each trial's own result. */
function recallInvalidReplies(record: SweepRecord): void {
  for (const group of groupsOf(record)) {
    for (const { number, path } of group) {
      const event = record.trials[number];
      if (event) event.invalidReplies ??= storedResult(join(homeOf(record), path))?.usage.invalidReplies;
    }
  }
}

function taintCounts(trials: (TrialEvent | undefined)[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const trial of trials) {
    for (const reason of new Set(trial?.taints.map((taint) => taint.reason)))
      counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  return Object.fromEntries(counts);
}

function total(usages: (SweepUsage | undefined)[]): SweepUsage {
  const sum = (figure: keyof SweepUsage): number =>
    tidy(usages.reduce((all, usage) => all + (usage?.[figure] ?? 0), 0));
  return {
    calls: sum('calls'),
    liveCalls: sum('liveCalls'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    costUsd: sum('costUsd'),
  };
}

/** Covers the rows with their gold, the variants, and each trial's digest and scores, in the trials' own order. */
function digestOf({ start }: SweepRecord, trials: (TrialEvent | undefined)[]): string {
  const { rowsHash, repeats, variants, scorers } = start;
  const hash = createHash('sha256').update(
    JSON.stringify([
      rowsHash,
      repeats,
      variants.map(({ name, oracles }) => [name, oracles]),
      scorers.map(({ name }) => name),
    ]),
  );
  for (const trial of trials) hash.update(`\n${trial?.scores ? `${trial.digest} ${scoresText(trial)}` : 'unfinished'}`);
  return hash.digest('hex');
}

export function scoresText({ scores }: TrialEvent): string {
  return JSON.stringify(scores?.map(({ score, steps = [] }) => [score, ...steps]) ?? null);
}
