// A run's journal on its way between machines.

import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import fse from 'fs-extra';
import { fileError } from '../base/files.js';
import type { PlanText } from '../compiler/compiled.js';
import type { JournalEvent } from '../journal/events.js';
import { EVENTS_FILE } from '../journal/format.js';
import { wholeLinesFrom } from '../journal/lines.js';
import type { RunRecord } from '../journal/record.js';
import { readRecord } from '../journal/record.js';
import { rewriteViews } from '../journal/views.js';
import { listSources, writeCopies } from './source-copies.js';

/** The whole lines of a journal, from an offset on. */
export function journalBytes(folder: string, offset = 0): Buffer {
  return wholeLinesFrom(join(folder, EVENTS_FILE), offset);
}

/** Puts a journal into a folder, with the plan's files and the views. It is on the disk for good when this returns. */
export async function receiveJournal(
  folder: string,
  bytes: Buffer,
  text: PlanText,
  visit?: (event: JournalEvent) => void,
): Promise<RunRecord> {
  const file = join(folder, EVENTS_FILE);
  try {
    await fse.ensureDir(folder);
    writeCopies(folder, text, { type: 'start', sources: listSources(text) });
    await writeFile(`${file}.partial`, bytes, { flush: true });
    await rename(`${file}.partial`, file);
    const record = readRecord(folder, visit);
    rewriteViews(folder, record.tail);
    return record;
  } catch (error) {
    throw fileError('write to', folder, error);
  }
}
