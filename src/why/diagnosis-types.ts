import type { LossKind } from './losses.js';

/** Where a sweep's failures lost their answers. */
export type Diagnosis = {
  journal: string;
  scorer: string;
  /** `trials` have a score, and `failed` are those of 0.5 or less. The unfinished are left out of all else. */
  variants: { name: string; trials: number; failed: number; unfinished: number }[];
  /** Each failed trial is in just one. The largest of a variant goes first. */
  failures: Failure[];
  gates: GateTable[];
  routes: RouteShare[];
  warnings: string[];
};

export type Failure = {
  variant: string;
  kind: LossKind;
  agent: string | null;
  trials: number;
  /** The ids of their rows, each once. */
  rows: (string | number)[];
  /** The path of the first of them. */
  example: string;
};

/** All of a gate's verdicts, by whether the answer was right. */
export type GateTable = {
  variant: string;
  agent: string;
  passedRight: number;
  passedWrong: number;
  rejectedRight: number;
  rejectedWrong: number;
  unknown: number;
};

/** The trials that took a route at least once, their share of the variant's, and their mean score. */
type RouteShare = {
  variant: string;
  agent: string;
  route: string;
  trials: number;
  /** Those of them in which `max_pingpong` sent a rejected draft this way. */
  forced: number;
  share: number;
  score: number | null;
};
