import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Stop } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { type JournalWriter, writeFailure } from '../journal/writer.js';
import type { RunSetup } from '../runner/gateway.js';
import { endingOf, type RunResult, runToResult } from '../runner/result.js';

export const RESULT_FILE = 'result.json';

/** Runs a plan into an open journal, and ends and closes that. */
export async function execute(setup: RunSetup, journal: JournalWriter, input: Json, dev = false): Promise<RunResult> {
  try {
    const { result, stop } = await runToResult({ ...setup, journal }, input, journal.folder);
    const ended = end(journal, result);
    const stack = dev && stop?.cause instanceof Error ? stop.cause.stack : undefined;
    return stack ? { ...ended, error: `${ended.error}\n${stack}` } : ended;
  } finally {
    journal.close();
  }
}

function end(journal: JournalWriter, result: RunResult): RunResult {
  try {
    const { digest, error, reason, status } = result;
    journal.append({ digest, error, reason, status, time: Date.now(), type: 'end' });
    journal.flush();
    writeResult(result);
    return result;
  } catch (error) {
    return { ...result, ...endingOf(error instanceof Stop ? error : writeFailure(journal.folder, error)) };
  }
}

export function writeResult(result: RunResult): void {
  writeFileSync(join(result.journal, RESULT_FILE), `${JSON.stringify(result, null, 2)}\n`);
}
