import type { Json } from './json.js';
import { redactMessage } from './secrets/redaction.js';

export type Status = 'completed' | 'limit' | 'failed' | 'interrupted';

/** Whose fault a stop is. A trial that its plan stopped is scored, and any other is left unfinished. */
type Blame = 'plan' | 'surroundings' | 'unknown';

type StopKind = { status: Exclude<Status, 'completed'>; blame: Blame };

const PLAN_FAULT: StopKind = { status: 'failed', blame: 'plan' };
const PLAN_LIMIT: StopKind = { status: 'limit', blame: 'plan' };
const OUTSIDE_FAULT: StopKind = { status: 'failed', blame: 'surroundings' };
const INTERRUPTION: StopKind = { status: 'interrupted', blame: 'surroundings' };

/** Each reason for which a run or a sweep may end early. */
const REASONS = {
  context: PLAN_FAULT,
  hook_error: PLAN_FAULT,
  invalid_reply: PLAN_FAULT,
  no_model: PLAN_FAULT,
  pattern_error: PLAN_FAULT,
  program_error: PLAN_FAULT,
  refused: PLAN_FAULT,
  starved: PLAN_FAULT,
  template_error: PLAN_FAULT,
  too_many_items: PLAN_FAULT,

  environment_timeout: PLAN_LIMIT,
  max_calls: PLAN_LIMIT,
  max_cost_usd: PLAN_LIMIT,
  max_iterations: PLAN_LIMIT,
  max_program_calls: PLAN_LIMIT,
  max_total_tokens: PLAN_LIMIT,

  disk_full: OUTSIDE_FAULT,
  environment_error: OUTSIDE_FAULT,
  hook_blocked: OUTSIDE_FAULT,
  hook_timeout: OUTSIDE_FAULT,
  journal_error: OUTSIDE_FAULT,
  mcp_error: OUTSIDE_FAULT,
  model_error: OUTSIDE_FAULT,
  program_blocked: OUTSIDE_FAULT,
  program_timeout: OUTSIDE_FAULT,
  queue_error: OUTSIDE_FAULT,
  sandbox_error: OUTSIDE_FAULT,
  source_changed: OUTSIDE_FAULT,
  sweep_cost: { status: 'limit', blame: 'surroundings' },

  interrupted: INTERRUPTION,
  put_aside: INTERRUPTION,
  unfinished: INTERRUPTION,

  internal_error: { status: 'failed', blame: 'unknown' },
  stray_error: { status: 'failed', blame: 'unknown' },
} satisfies Record<string, StopKind>;

/** An effect on files or a person fails with the name of its kind, like `merge_error`. */
export type StopReason = keyof typeof REASONS | `${string}_error`;

/** Ends a run early. It becomes the run's status, and never reaches the caller as an exception. */
export class Stop extends Error {
  /** What the inner plan that it stopped at a limit had made by then. */
  soFar?: { output: Json; taints: { agent: string; reason: string }[] };

  constructor(
    readonly reason: StopReason,
    message: string,
    cause?: unknown,
    readonly status = kindOf(reason).status,
  ) {
    super(redactMessage(message), { cause });
  }

  /** A stop as a journal holds it. */
  static recorded(status: StopKind['status'], reason: string, message: string): Stop {
    return new Stop(reason as StopReason, message, undefined, status);
  }
}

/** A stop that no other trial could escape, like a wrong key. A sweep starts no more of them. */
export class FatalStop extends Stop {}

export function blameFor(reason: string): Blame {
  return kindOf(reason).blame;
}

function kindOf(reason: string): StopKind {
  return Object.hasOwn(REASONS, reason) ? REASONS[reason as keyof typeof REASONS] : OUTSIDE_FAULT;
}
