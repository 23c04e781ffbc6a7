import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Stop } from '../base/errors.js';
import type { Compiled } from '../compiler/compile.js';
import { type JournalWriter, writeFailure } from '../journal/writer.js';
import { withoutKeys } from '../models/keys.js';
import { endingOf, type RunResult, type RunSetup, runToResult } from '../runner/result.js';
import type { LiveOptions, Watch } from './options.js';

export const RESULT_FILE = 'result.json';

/** A run that is ready to go. */
export interface Prepared {
  compiled: Compiled;
  /** Those that its journal holds already. */
  calls?: number;
  run(live: LiveOptions & Watch): Promise<RunResult>;
}

/** Runs a plan into an open journal, and ends and closes that. */
export async function execute(setup: RunSetup, journal: JournalWriter, dev = false): Promise<RunResult> {
  try {
    const { result, stop } = await runToResult({ ...setup, journal }, journal.folder);
    const ended = end(journal, result);
    const stack = dev && stop?.cause instanceof Error ? stop.cause.stack : undefined;
    return stack ? { ...ended, error: `${ended.error}\n${withoutKeys(stack, setup.plan.models)}` } : ended;
  } finally {
    journal.close();
  }
}

function end(journal: JournalWriter, result: RunResult): RunResult {
  try {
    const { digest, error, reason, status } = result;
    journal.append({ digest, error, reason, status, time: Date.now(), type: 'end' });
    journal.flush();
    return writeResult(result);
  } catch (error) {
    return { ...result, ...endingOf(error instanceof Stop ? error : writeFailure(journal.folder, error)) };
  }
}

export function writeResult(result: RunResult): RunResult {
  writeFileSync(join(result.journal, RESULT_FILE), `${JSON.stringify(result, null, 2)}\n`);
  return result;
}
