import type { JsonObject } from '../base/json.js';
import type { ExpectationResult } from '../records/runs/scenario-report.js';
import type { Session } from './session.js';

/** What a driver has to report. It fills this in as it goes, so that a run that stops early has it too. */
export type Findings = {
  expectations: ExpectationResult[];
  unchecked: string[];
  findings: string[];
  details: JsonObject;
  files: Record<string, string>;
};

/** A source of percepts. `Config` is all that it needs, and is journalled. */
export interface Driver<Config> {
  /** The most turns, and the most calls of its own. */
  bound(config: Config): { turns: number; calls: number };
  drive(session: Session, config: Config, found: Findings): Promise<void>;
}
