import { SimAgentError } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import { VERSION } from '../../base/package.js';
import type { JournalEvent } from '../../journal/events.js';
import { readEvents } from '../../journal/reader.js';
import { RunRecord } from '../../journal/record.js';
import type { JournalSource } from '../../journal/source.js';
import { recoverConclusions } from './earlier-runs.js';
import { checkOutputs } from './outputs.js';

/** A run's events alone. */
export function readRecord(source: JournalSource, visit?: (event: JournalEvent) => void): RunRecord {
  let record: RunRecord | undefined;
  const tail = readEvents(source, (event) => {
    if (event.type === 'sweep')
      throw new SimAgentError(
        `${source.address} is a sweep, and this takes a run. Name one of its trials, or use "sim-agent report" or the class Experiment.`,
      );
    if (event.type === 'start') record = new RunRecord(source, event);
    record?.add(event);
    visit?.(event);
  });
  return Object.assign(record as RunRecord, { tail });
}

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
