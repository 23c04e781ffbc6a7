import type { Json } from '../base/json.js';
import { VERSION } from '../base/package.js';
import type { JournalEvent } from '../journal/events.js';
import { type RunRecord, readRecord } from '../journal/record.js';
import type { JournalSource } from '../journal/source.js';
import { recoverConclusions } from './earlier-runs.js';
import { checkOutputs } from './outputs.js';

/** A run with all the conclusions that it stored, in whichever format. */
export function readRun(
  source: JournalSource,
  visit?: (event: JournalEvent) => void,
  tabled?: () => Json | undefined,
): RunRecord {
  const record = readRecord(source, visit);
  checkOutputs(record);
  if (!record.topology) recoverConclusions(record, tabled);
  return record;
}

/** Whether this very release wrote a record, so that its rules must reproduce it. */
export function isCurrent({ version }: { version: string }): boolean {
  return version === VERSION;
}
