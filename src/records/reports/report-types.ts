import type { Status } from '../../base/stop.js';
import type { Bill, SweepUsage } from '../../journal/spending.js';
import type { Interval } from '../../stats/statistics.js';
import type { ScoreSummary } from '../../stats/summary.js';
import type { LabelSummary } from '../labels/labelled-scores.js';
import type { ClassShares } from '../scores/class-shares.js';
import type { CurvePoint, PoolReport } from '../scores/curves.js';
import type { Comparison, Doubts } from '../scores/doubts.js';
import type { MetricReport } from '../scores/metric-report.js';
import type { EqualCost } from '../scores/pools.js';
import type { GamesReport, RankedVariant } from '../scores/ranking.js';
import type { RaceReport } from './race-report.js';
import type { Flaw, Problem } from './report-problems.js';

/** What the report of any kind of sweep has. */
export type SweepOutcome = Pick<
  SweepReport,
  'status' | 'error' | 'digest' | 'journal' | 'paid' | 'skippedRows' | 'badTasks'
>;

export type VariantReport = {
  name: string;
  /** Only with `(models …)`: its name without the model, and the model. */
  base?: string;
  model?: string;
  oracle: boolean;
  models: string[];
  trials: number;
  /** Those that are finished or have made a call, which `usage` covers. */
  started: number;
  /** Those that the plan itself failed, which score 0 except in an environment. */
  failed: number;
  /** Those that hit a limit of their own, which are scored on what they had. */
  limited: number;
  /** The reasons with which they stopped, like `max_calls`. */
  limitedBy?: string[];
  /** Those that were ended from outside or never began, or lack a score. */
  unfinished: number;
  /** Those of the unfinished that ran to their end, and keep the scores of all but some scorer. */
  partlyScored: number;
  tainted: number;
  /** The number of trials with each reason. */
  taints: Record<string, number>;
  invalidReplies: number;
  usage: SweepUsage;
  /** Only if some of `usage` went to trials that did not run to their end: what the others used. */
  finishedUsage?: SweepUsage;
  /** Only if its study gives it a limit on calls or tokens, or its plan goes on after one. */
  budget?: { calls?: number; tokens?: number };
  /** Only if it has a curve. */
  pool?: PoolReport;
  scores: Record<string, ScoreSummary & LabelSummary & { atEqualCost?: EqualCost }>;
};

/** What a sweep came to. It is also the sweep's `report.json`. */
export type SweepReport = {
  /** `completed` only if no trial is unfinished, and no metric's hook has failed. */
  status: Status;
  error: string | null;
  unfinished: number;
  digest: string;
  journal: string;
  rows: number;
  /** Only if there are any: the rows besides those, which `(unreadable skip)` left out. */
  skippedRows?: number;
  /** Only if there are any: the tasks that failed their check, and were not run. */
  badTasks?: { id: string; problem: string }[];
  repeats: number;
  variants: VariantReport[];
  comparisons: Comparison[];
  /** What the judges used. */
  scoring: SweepUsage;
  /** What was sent to providers, over all its resumes. Each `usage` has the reused calls too. Absent before 0.3.0. */
  paid?: Bill;
  /** Why trials failed or are unfinished. */
  problems: Problem[];
  /** The kinds of flawed reply that more than one trial in twenty of some variant had. */
  flaws: Flaw[];
  /** Only if there are any: a model that changed, commands that timed out, and what calls warned of. */
  warnings?: string[];
  /** Each of these is there only if the experiment asks for it. */
  curves?: Record<string, Record<string, CurvePoint[]>>;
  metrics?: Record<string, MetricReport>;
  /** The scorers whose scores a model gives. */
  judges?: string[];
  /** By the scorer: the file that its labels came from, as the study names it. */
  labelFiles?: Record<string, string>;
  /** By the scorer, with the strongest variant first. */
  ranking?: Record<string, RankedVariant[]>;
  games?: Record<string, GamesReport>;
  /** By the scorer that classifies, and then by the variant. */
  classes?: Record<string, Record<string, ClassShares>>;
  /** Only after `why --upgrade`. */
  upgrades?: Upgrade[];
  requirements?: RequirementResult[];
  race?: RaceReport;
  cluster?: string;
  /** How many scores `(overrides …)` replaced. */
  overridden?: number;
  /** After `--limit-rows`: what all the rows would take at the same rate, with the judges. */
  forecast?: { rows: number; calls: number; tokens: number; costUsd: number };
};

export type RequirementResult = {
  /** In words, like `debate: correct is at least 0.8`. */
  name: string;
  scorer: string;
  variant: string;
  passed: boolean;
  /** The mean, or for `no-worse-than` the difference. */
  found: number | null;
  /** Only if it fails since labels that were given cannot be used. `found` is then the scorer's own. */
  needsLabels?: true;
  /** Only if scores are missing or doubtful: the least and the greatest that they allow, or null if they allow any. */
  range?: Interval | null;
  /** Only if doubtful scores bear on it. `passedAsRead` says whether it would hold but for them. */
  doubts?: Doubts & { passedAsRead: boolean };
};

/** What putting one agent on another model gained, row by row. */
export type Upgrade = {
  agent: string;
  model: string;
  variant: string;
  gain: number | null;
  /** Both are corrected for trying every agent. */
  interval: Interval | null;
  p: number;
  /** For one trial, with no call reused: its cost, and how much more that is than before. */
  costUsd: number | null;
  extraCostUsd: number | null;
  extraTokens: number | null;
};
