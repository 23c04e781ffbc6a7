// Checking every event of a large sweep takes seconds. Its report and its first rows need only a few of them.

import { lstatSync } from 'node:fs';
import { MEGABYTE } from '../../base/files.js';
import { readLines } from '../../journal/lines.js';
import { checkLink, readSweepStart } from '../../journal/reader.js';
import { folderSource } from '../../journal/source.js';
import { isCurrent } from '../runs/read-run.js';
import { countTrialsUnderWay } from './read-sweep.js';
import { SweepRecord } from './sweep-record.js';

const LEAST_SKIMMED_BYTES = MEGABYTE;
const EVENT_TYPE = /"type":"(trial|drop)"/;
const TRIAL_NUMBER = /"trial":(\d+)/;

/**
 * A large sweep that has ended, with only its end and the trials of its first lines, where a line is one repeat of a row. Each
 * of those events matches its hash, and no other is checked. Gives nothing for a sweep that must be read whole.
 */
export function skimSweep(folder: string, lines: number): SweepRecord | undefined {
  const { file } = folderSource(folder);
  const start = lstatSync(file).size < LEAST_SKIMMED_BYTES ? undefined : readSweepStart(folder);
  if (!start || !isCurrent(start) || start.optimize || start.why || start.leftOut) return undefined;
  const record = new SweepRecord(folder, start);
  const trials = Math.min(lines, start.rows * start.repeats) * start.variants.length;
  let [before, last] = ['', ''];
  for (const { text } of readLines(file)) {
    [before, last] = [last, text];
    const type = EVENT_TYPE.exec(text)?.[1];
    if (type === undefined || (type === 'trial' && Number(TRIAL_NUMBER.exec(text)?.[1]) >= trials)) continue;
    const event = checkLink(last, before);
    if (!event) return undefined;
    record.add(event);
  }
  const end = checkLink(last, before);
  if (end?.type !== 'end' || !end.report) return undefined;
  record.add(end);
  countTrialsUnderWay(record, trials);
  return record;
}
