export const FORMAT_VERSION = 3;
/** How approvals are settled. */
export const POLICIES = ['auto_approve', 'auto_reject', 'delayed', 'ask_orchestrator', 'ask'] as const;
export type Policy = (typeof POLICIES)[number];
/** Of a sweep on a queue, the most urgent first. */
export const PRIORITIES = ['high', 'normal'] as const;
export type Priority = (typeof PRIORITIES)[number];

export const METRIC_KINDS = ['ece', 'brier', 'auroc', 'macro-f1', 'hook'] as const;

export const MAX_TRIALS = 10_000_000;

export const EVENTS_FILE = 'events.jsonl';
export const LOG_FILE = 'journal.log';
export const RESULT_FILE = 'result.json';
export const REPORT_FILE = 'report.json';
export const MEMORY_FILE = 'memory.json';
export const ACTIONS_FILE = 'actions.jsonl';
export const MAIN_COPY = { start: 'plan.sexpr', sweep: 'experiment.sexpr' } as const;
/** Lies beside the records. */
export const LEDGER_FILE = 'ledger.jsonl';
export const ROWS_FILE = 'rows.jsonl';
export const TRIALS_FOLDER = 'trials';
/** Holds the bytes of a record's images and other files. */
export const FILES_FOLDER = 'files';
export const TABLE_FILES = { jsonl: 'trials.jsonl', csv: 'trials.csv' } as const;
/** What a sweep writes when it ends. */
export const SWEEP_VIEWS = [REPORT_FILE, ...Object.values(TABLE_FILES)];

/** Holds a run's private copies while it goes on. */
export const SCRATCH_FOLDER = 'scratch';

/** Where a journal's last whole event ends. */
export interface Tail {
  seq: number;
  hash: string;
  bytes: number;
  endsInNewline: boolean;
}
