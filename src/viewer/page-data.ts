// What a page holds. The opening is plain JSON, and all else lies in numbered parts that are unpacked on demand.

import type { Json } from '../base/json.js';
import type { SweepReport } from '../experiment/report-types.js';
import type { RunDiff } from '../report/diff.js';
import type { RunTrace } from '../report/trace.js';
import type { RunResult } from '../runs/result.js';

export type RunSummary = Pick<RunTrace, 'name' | 'topology'> &
  Pick<RunResult, 'status' | 'reason' | 'error' | 'output' | 'taints' | 'usage' | 'seed' | 'digest' | 'scenario'> & {
    title: string;
  };

/** The part of a run's page is its trace, and those of two runs are their traces. */
export type Opening =
  | { kind: 'run'; run: RunSummary }
  | ({ kind: 'pair'; runs: RunSummary[] } & RunDiff)
  | { kind: 'sweep'; title: string; report: SweepReport; leftOut: number; maxMegabytes: number };

/** A sweep's first part is a list of these. Each later part is a list of traces. */
export type Line = { row: string; repeat: number; input: string; gold: Json; trials: (Cell | null)[] };

export type Cell = {
  status: string;
  scores: number[] | null;
  output: string;
  journal: string;
  /** The part that has its trace, and its place there. */
  trace?: [part: number, place: number];
};
