// What a page shows. It starts from an opening, and asks for all else: of the workbench, or of the parts of its own file.

import type { Json } from '../base/json.js';
import type { FileRef } from '../journal/files/file-ref.js';
import type { Score } from '../journal/schemas/score-shapes.js';
import type { TrialEvent } from '../journal/schemas/sweep-events.js';
import type { OptimizeReport } from '../records/reports/optimize-report.js';
import type { SweepReport } from '../records/reports/report-types.js';
import type { WhyReport } from '../records/reports/why-report.js';
import type { RunResult } from '../records/runs/result.js';
import type { RunDiff } from '../report/diff.js';
import type { ListedRun } from '../report/listing-text.js';
import type { XyPlot } from '../report/plots/xy-plot.js';
import type { Section } from '../report/sections/section.js';
import type { RunTrace } from '../report/traces/trace.js';

/** Its paths are as a command takes them. */
export type Provenance = Pick<ListedRun, 'journal' | 'state' | 'parent' | 'tags' | 'note'> & { title: string };

export type RunSummary = Provenance &
  Pick<RunTrace, 'topology' | 'missing'> &
  Pick<
    RunResult,
    | 'status'
    | 'reason'
    | 'error'
    | 'output'
    | 'taints'
    | 'usage'
    | 'paid'
    | 'seed'
    | 'digest'
    | 'scenario'
    | 'scores'
    | 'scoring'
  > & {
    /** Only for a trial. */
    sweep?: string;
    /** Whether `why` takes it. */
    takesWhy: boolean;
  };

/** What the page of any sweep says of its trials before they are read. */
export type TrialsSummary = {
  variants: string[];
  scorers: string[];
  rows: number;
  repeats: number;
  /** The two variants that stand side by side at first, and the scorer that they go by. */
  sides: string[];
  scorer: string;
  /** The columns by which rows are grouped. */
  columns: string[];
  /** Its repeats are the reruns of a `why`. */
  hasReruns: boolean;
  takesWhy: boolean;
  /** Only in a file: what it has no room for, and how many trials are damaged. `cutAt` is the length of a cut text. */
  held?: { leftOut: number; maxMegabytes: number; damaged: number; cutAt?: number };
};

/** Only while a sweep is written. `trials` is null if they depend on the scores. */
export type Progress = {
  done: number;
  trials: number | null;
  running: number;
  failed: number;
  unfinished: number;
  capUsd: number;
};

type SweepBasics = Provenance & { trials: TrialsSummary; progress?: Progress };

/** Each file or setting that a candidate changed, before and after. */
export type FileChange = { path: string; before: string; after: string };

export type Opening =
  | { kind: 'run'; run: RunSummary }
  | ({ kind: 'pair'; runs: RunSummary[] } & RunDiff)
  | { kind: 'changes'; sweeps: Provenance[]; sections: Section[] }
  | (SweepBasics & { kind: 'sweep'; report: SweepReport; labellable: string[]; frontiers: string[] })
  | (SweepBasics & { kind: 'why'; report: WhyReport })
  | (SweepBasics & {
      kind: 'optimize';
      report: OptimizeReport;
      /** Those of each child from its parent, and those of the winner from the baseline. */
      changes: Record<string, FileChange[]>;
      wholeChange: FileChange[];
    });

export type SweepOpening = Extract<Opening, SweepBasics>;

/** A cell without its texts. */
export type CellOutline = {
  status: TrialEvent['status'] | 'running' | 'not started' | 'not needed';
  /** A scorer that failed has null. One that had no score to give has `isIdle`, and maybe a class. */
  scores: (Score | null)[] | null;
  /** What a filter finds it by, like `reason:model_error`. */
  marks: string[];
};

export type Cell = CellOutline & {
  error?: string;
  damage?: string;
  output: string;
  journal: string;
  /** Only in a file: the part that has its transcript and its place there, or null if it had no room. */
  trace?: [part: number, place: number] | null;
};

/** `groups` has a value for each of the summary's columns. */
export type LineOutline = { groups: string[]; trials: CellOutline[] };

/** One repeat of a row, with a cell for each variant. */
export type Line = {
  row: string;
  repeat: number;
  input: string;
  gold: Json;
  files: FileRef[];
  groups: string[];
  trials: Cell[];
};

/** Where a line has what is sought. The row itself has no `variant`. */
export type Hit = { variant?: number; excerpt: string };

export type TablePage = {
  lines: (Line & { place: number; hits: Hit[] })[];
  page: number;
  pages: number;
  /** How many pass the filter. Only a filter by marks counts trials. */
  rows: number;
  trials?: number;
};

/** What there is to filter by. A mark comes with its trials, and a column's value with its rows. */
export type Choices = { marks: [string, number][]; groups: [string, number][][] };

/** The steps of `judging` are its scorers'. */
export type Transcript = { trace: RunTrace; judging: Calls };

export type Calls = Pick<RunTrace, 'steps' | 'messages' | 'settings'>;

export type Frontier = { sections: Section[]; plot: XyPlot };

/** Nothing in it tells a variant or a score. */
export type LabelItem = {
  place: number;
  question: string;
  files: FileRef[];
  gold: string;
  texts: string[];
  criteria: string[];
  /** Those that may be pressed, and the same in words. */
  keys: string[];
  help: string;
};

/** `open` has the outputs that still lack a label. */
export type LabelDraw = {
  sheet: string;
  file: string;
  intro: string;
  nextStep: string;
  rows: number;
  outputs: number;
  open: LabelItem[];
};

/** What a page may ask for. Each question is asked with the keys of an address. */
export type Answers = {
  studies: ListedRun[];
  opening: Opening;
  trace: RunTrace;
  table: TablePage;
  choices: Choices;
  line: Line;
  transcript: Transcript | null;
  frontier: Frontier;
  labels: LabelDraw;
};
