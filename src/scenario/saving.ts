import { existsSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { stringify } from 'yaml';
import { SimAgentError } from '../base/errors.js';
import { writeText } from '../base/files.js';
import type { JsonObject } from '../base/json.js';
import { PAYLOADS } from './script-file.js';
import type { PerceptInput, Session, Turn } from './session.js';

/** The name of the last subject's scenario in a run's folder. Earlier subjects get `scenario.1.yaml` and so on. */
export const SAVED_FILE = 'scenario.yaml';

/** Percepts, in the form that `test` reads. */
export function scenarioYaml(head: JsonObject, inputs: PerceptInput[], expectations: JsonObject[] = []): string {
  const percepts = inputs.map(({ source = 'cli', text, salience, novelty, metadata = {} }, at) => ({
    at,
    source,
    [PAYLOADS[source]]: text,
    salience: salience ?? undefined,
    novelty: novelty ?? undefined,
    metadata: Object.keys(metadata).length > 0 ? metadata : undefined,
  }));
  return stringify({ ...head, percepts, expectations }, { aliasDuplicateObjects: false });
}

export function turnsAsYaml(
  { scenario, mind, subjects, texts }: Session,
  turns: Turn[],
  findings: string[] = [],
): string {
  // A saved scenario has nobody to ask, so it refuses if that person or model ever did.
  const refusal = texts.get('notApproved')();
  const settled = !mind.policy.startsWith('ask')
    ? mind.policy
    : subjects.some((each) => each.mind.actions.some(({ reason }) => reason === refusal))
      ? 'auto_reject'
      : 'auto_approve';
  const policy: JsonObject = settled === 'auto_approve' ? {} : { policy: settled };
  const head = { name: scenario.name, ...(findings.length > 0 && { description: findings.join('\n') }), ...policy };
  return scenarioYaml(
    head,
    turns.map(({ percept }) => percept),
  );
}

/** A file for each subject, since each began from a clean state. */
export function savedScenarios(session: Session, findings: string[]): Record<string, string> {
  const played = session.subjects.filter(({ turns }) => turns.length > 0);
  return Object.fromEntries(
    played.map(({ turns }, at) => [
      at === played.length - 1 ? SAVED_FILE : numbered(SAVED_FILE, at + 1),
      turnsAsYaml(session, turns, findings),
    ]),
  );
}

/** Refuses before anything is paid for, if the file is one that may not be written over. */
export function checkSaveTarget(file: string | undefined, force = false): void {
  if (file !== undefined && !force && existsSync(file))
    throw new SimAgentError(`${file} exists already. Name another file, or add --force to write over it.`);
}

/** Copies a run's scenario out of its folder, and that of each earlier subject beside it. Gives the files. */
export function saveScenarios(journal: string, file: string, force = false): string[] {
  const copies = existsSync(join(journal, SAVED_FILE)) ? [{ from: join(journal, SAVED_FILE), to: file }] : [];
  for (let number = 1; existsSync(join(journal, numbered(SAVED_FILE, number))); number++)
    copies.splice(-1, 0, { from: join(journal, numbered(SAVED_FILE, number)), to: numbered(file, number) });
  const taken = !force && copies.find(({ to }) => existsSync(to));
  if (taken)
    throw new SimAgentError(
      `${taken.to} exists already, so nothing was saved there. The scenario is in ${taken.from}. Add --force to write over a file.`,
    );
  for (const { from, to } of copies) writeText(to, readFileSync(from, 'utf8'));
  return copies.map(({ to }) => to);
}

function numbered(file: string, number: number): string {
  return `${file.slice(0, file.length - extname(file).length)}.${number}${extname(file)}`;
}
