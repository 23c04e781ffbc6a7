import type { JsonObject } from '../../base/json.js';
import { blameFor } from '../../base/stop.js';
import type { AgentUsage } from '../../journal/spending.js';

export type Roundup = { summary: string; issues: string[]; recommendations: string[] };

/** `expected` has its parameters in words, and `detail` says what happened. */
export type ExpectationResult = {
  type: string;
  passed: boolean;
  detail: string;
  description?: string;
  expected?: string;
  /** Only if the run ended before this was checked. It has then neither passed nor failed. */
  status?: 'not run';
};

export const NOT_REACHED = 'the run ended before this was checked';

/** How its run ended. */
export type Ended = { status: string; reason: string | null; error: string | null };

/** Whether its verdict is worth showing. */
export function expectsAnything({
  expectations,
  unchecked = [],
}: {
  expectations: unknown[];
  unchecked?: string[];
}): boolean {
  return expectations.length + unchecked.length > 0;
}

/** An error starts with the name of the part that met it, and no agent's name has brackets. */
const DRIVER_ERROR = /^\((driver|narrator|orchestrator)\): /;

/** A run that its surroundings or its driver stopped, as a missing model does, says nothing of the agent. */
export function couldNotRun({ status, reason, error }: Ended): boolean {
  return reason !== null && (blameFor(reason) !== 'plan' || (status === 'failed' && DRIVER_ERROR.test(error ?? '')));
}

/** What a scenario came to. It is also the run's `report.json`. `memory` is that of its last subject. */
export type ScenarioReport = {
  name: string;
  driver: string;
  /** The run completed, and every expectation holds. If all that it asks for is unchecked, it does not pass. */
  passed: boolean;
  /** Both are there only if the scenario could not run, as when its model is down. */
  status?: 'error';
  error?: string;
  turns: number;
  actions: number;
  blocks: number;
  tools: Record<string, { calls: number; successes: number; blocks: number }>;
  memory: Record<string, number>;
  cost: AgentUsage;
  expectations: ExpectationResult[];
  /** What its file asks for that cannot be checked. */
  unchecked: string[];
  /** What an orchestrator concluded. */
  findings: string[];
  /** What else the driver reports. */
  details: JsonObject;
  roundup: Roundup | null;
};
