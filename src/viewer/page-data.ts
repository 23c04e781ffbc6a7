// What a page holds. The opening is plain JSON, and all else lies in numbered parts that are unpacked on demand.

import type { Json } from '../base/json.js';
import type { FileRef } from '../journal/files/file-ref.js';
import type { Score } from '../journal/score-shapes.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import type { OptimizeReport } from '../records/optimize-report.js';
import type { SweepReport } from '../records/report-types.js';
import type { RunResult } from '../records/result.js';
import type { RunDiff } from '../report/diff.js';
import type { RunTrace } from '../report/trace.js';

export type RunSummary = Pick<RunTrace, 'name' | 'topology' | 'missing'> &
  Pick<
    RunResult,
    'status' | 'reason' | 'error' | 'output' | 'taints' | 'usage' | 'paid' | 'seed' | 'digest' | 'scenario'
  > & {
    title: string;
  };

/** What the page of any sweep says of its trials before they are unpacked. */
export type TrialsSummary = {
  variants: string[];
  scorers: string[];
  repeats: number;
  /** The two variants that stand side by side at first. */
  sides: string[];
  leftOut: number;
  maxMegabytes: number;
  damaged: number;
  /** How much of each input and output the table holds, if some were longer. */
  cutAt?: number;
};

/** Each file that a child changed, before and after. */
export type FileChange = { path: string; before: string; after: string };

/** The part of a run's page is its trace, and those of two runs are their traces. */
export type Opening =
  | { kind: 'run'; run: RunSummary }
  | ({ kind: 'pair'; runs: RunSummary[] } & RunDiff)
  | { kind: 'sweep'; title: string; report: SweepReport; trials: TrialsSummary }
  | {
      kind: 'optimize';
      title: string;
      report: OptimizeReport;
      trials: TrialsSummary;
      changes: Record<string, FileChange[]>;
    };

/** A sweep's first part is a list of these. Each later part is a list of transcripts. A trial that has not begun is null. */
export type Line = {
  row: string;
  repeat: number;
  input: string;
  gold: Json;
  marks: string[];
  trials: (Cell | null)[];
  files?: FileRef[];
};

export type Cell = {
  status: TrialEvent['status'] | 'dropped';
  /** A scorer that failed has null. */
  scores: (Score | null)[] | null;
  /** What a filter finds it by, like `reason:model_error`. */
  marks: string[];
  error?: string;
  damage?: string;
  output: string;
  journal: string;
  /** The part that has its transcript, and its place there. */
  trace?: [part: number, place: number];
};

/** The steps of `judging` are its scorers'. */
export type Transcript = { trace: RunTrace; judging: Calls };

export type Calls = Pick<RunTrace, 'steps' | 'messages' | 'settings'>;
