import type { JsonObject } from '../base/json.js';
import type { AgentUsage } from '../effects/usage.js';

export type Roundup = { summary: string; issues: string[]; recommendations: string[] };

/** What a scenario came to. It is also the run's `report.json`. `memory` is that of its last subject. */
export type ScenarioReport = {
  name: string;
  driver: string;
  /** The run completed, and every expectation holds. */
  passed: boolean;
  turns: number;
  actions: number;
  blocks: number;
  tools: Record<string, { calls: number; successes: number; blocks: number }>;
  memory: Record<string, number>;
  cost: AgentUsage;
  expectations: { type: string; passed: boolean; detail: string; description?: string }[];
  /** What an orchestrator concluded. */
  findings: string[];
  /** What else the driver reports. */
  details: JsonObject;
  roundup: Roundup | null;
};
