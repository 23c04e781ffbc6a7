import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Stop } from '../base/errors.js';
import type { Compiled } from '../compiler/compile.js';
import type { Scenario } from '../journal/events.js';
import type { Policy } from '../journal/format.js';
import { type JournalWriter, writeFailure } from '../journal/writer.js';
import { withoutKeys } from '../models/keys.js';
import type { Ran } from '../runner/result.js';
import { endingOf, type RunResult, type RunSetup, runToResult } from '../runner/result.js';
import type { LiveOptions, Watch } from './options.js';

export const RESULT_FILE = 'result.json';

/** A run that is ready to go. */
export interface Prepared {
  compiled: Compiled;
  scenario?: Scenario | null;
  policy?: Policy;
  /** Those that its journal holds already. */
  calls?: number;
  run(live: LiveOptions & Watch): Promise<RunResult>;
}

/** Runs a plan once, or as the subject of its scenario. Only then is the drivers' code loaded. */
export async function runPlanOrScenario(setup: RunSetup, folder: string): Promise<Ran> {
  const { scenario, texts } = setup.start;
  if (!scenario) return runToResult(setup, folder);
  const { openSession } = await import('../scenario/session.js');
  return runToResult(setup, folder, (runner) => openSession(runner, scenario, texts));
}

/** Runs a plan into an open journal, and ends and closes that. */
export async function execute(setup: RunSetup, journal: JournalWriter, dev = false): Promise<RunResult> {
  try {
    const ran = await runPlanOrScenario({ ...setup, journal }, journal.folder);
    const [ended, { stop }] = [end(journal, ran), ran];
    const stack = dev && stop?.cause instanceof Error ? stop.cause.stack : undefined;
    return stack ? { ...ended, error: `${ended.error}\n${withoutKeys(stack, setup.plan.models)}` } : ended;
  } finally {
    journal.close();
  }
}

function end(journal: JournalWriter, ran: Ran): RunResult {
  const { result } = ran;
  try {
    const { digest, error, reason, status } = result;
    journal.append({ digest, error, reason, status, time: Date.now(), type: 'end' });
    journal.flush();
    return writeResult(ran);
  } catch (error) {
    return { ...result, ...endingOf(error instanceof Stop ? error : writeFailure(journal.folder, error)) };
  }
}

export function writeResult({ result, session }: Ran): RunResult {
  const asFile = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  const files = {
    ...(session && { ...session.files(), 'report.json': asFile(result.scenario) }),
    [RESULT_FILE]: asFile(result),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(result.journal, name), text);
  return result;
}

/** Gives nothing if the view is missing or damaged. */
export function storedResult(folder: string): RunResult | undefined {
  try {
    return JSON.parse(readFileSync(join(folder, RESULT_FILE), 'utf8'));
  } catch {
    return undefined;
  }
}
