export const FORMAT_VERSION = 2;
/** How approvals are settled. */
export const POLICIES = ['auto_approve', 'auto_reject', 'delayed', 'ask_orchestrator', 'ask'] as const;
export type Policy = (typeof POLICIES)[number];
/** Of a sweep on a queue, the most urgent first. */
export const PRIORITIES = ['high', 'normal'] as const;
export type Priority = (typeof PRIORITIES)[number];

export const MAX_TRIALS = 10_000_000;

export const EVENTS_FILE = 'events.jsonl';

/** Holds a run's private copies while it goes on. */
export const SCRATCH_FOLDER = 'scratch';

/** Where a journal's last whole event ends. */
export interface Tail {
  seq: number;
  hash: string;
  bytes: number;
  endsInNewline: boolean;
}
