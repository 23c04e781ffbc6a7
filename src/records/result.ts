import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fse from 'fs-extra';
import type { Json, JsonObject } from '../base/json.js';
import type { Status } from '../base/stop.js';
import type { Usage } from '../effects/usage.js';
import type { Taint } from '../plan/packet.js';
import type { ScenarioReport } from './scenario-report.js';

/** What a run came to. It is also the run's `result.json`. */
export type RunResult = {
  status: Status;
  /** A short code from an open set, unless the run completed. */
  reason: string | null;
  /** The same as a sentence for a person. */
  error: string | null;
  output: Json;
  taints: Taint[];
  activations: string[];
  /** Each author's latest output. */
  outputs: JsonObject;
  details: JsonObject;
  usage: Usage;
  seed: number;
  digest: string;
  /** The journal's folder. */
  journal: string;
  /** What the tools' state came to, if the plan has an actor. */
  state?: Json;
  /** Only for a scenario. */
  scenario?: ScenarioReport;
};

const RESULT_FILE = 'result.json';

/** Writes `result.json`, and the other files that show a scenario. */
export function writeResult(result: RunResult, scenarioFiles: Record<string, string> = {}): void {
  const fileAt = (name: string): string => join(result.journal, name);
  for (const [name, text] of Object.entries(scenarioFiles)) writeFileSync(fileAt(name), text);
  if (result.scenario) fse.writeJsonSync(fileAt('report.json'), result.scenario, { spaces: 2 });
  fse.writeJsonSync(fileAt(RESULT_FILE), result, { spaces: 2 });
}

/** Gives nothing if the file is missing or damaged. */
export function storedResult(folder: string): RunResult | undefined {
  return fse.readJsonSync(join(folder, RESULT_FILE), { throws: false }) ?? undefined;
}
