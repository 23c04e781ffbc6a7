import { stringify } from 'yaml';
import type { JsonObject } from '../base/json.js';
import { PAYLOADS } from './script-file.js';
import type { Cue, Stage, Turn } from './stage.js';

/** The name of the last subject's scenario in a run's folder. Earlier subjects get `scenario.1.yaml` and so on. */
export const SAVED_FILE = 'scenario.yaml';

/** Percepts, in the form that `test` reads. */
export function scenarioYaml(head: JsonObject, cues: Cue[], expectations: JsonObject[] = []): string {
  const percepts = cues.map(({ source = 'cli', text, salience, novelty, metadata = {} }, at) => ({
    at,
    source,
    [PAYLOADS[source]]: text,
    salience: salience ?? undefined,
    novelty: novelty ?? undefined,
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
  }));
  return stringify({ ...head, percepts, expectations }, { aliasDuplicateObjects: false });
}

export function turnsAsYaml({ scenario, mind }: Stage, turns: Turn[], findings: string[] = []): string {
  // A saved scenario has nobody to ask.
  const policy: JsonObject =
    mind.policy.startsWith('ask') || mind.policy === 'auto_approve' ? {} : { policy: mind.policy };
  const head = { name: scenario.name, ...(findings.length > 0 && { description: findings.join('\n') }), ...policy };
  return scenarioYaml(
    head,
    turns.map(({ percept }) => percept),
  );
}

/** A file for each subject, since each began from a clean state. */
export function savedScenarios(stage: Stage, findings: string[]): Record<string, string> {
  const played = stage.subjects.filter(({ turns }) => turns.length > 0);
  return Object.fromEntries(
    played.map(({ turns }, at) => [
      at === played.length - 1 ? SAVED_FILE : `scenario.${at + 1}.yaml`,
      turnsAsYaml(stage, turns, findings),
    ]),
  );
}
