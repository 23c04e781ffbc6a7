import { resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { isObject, jsonOrText } from '../base/json.js';
import { openJournal } from './address.js';
import type { JournalEvent } from './events.js';
import { listJournals } from './folders.js';
import { readEvents } from './reader.js';
import type { JournalSource } from './source.js';
import { firstLine, folderSource } from './source.js';

export type Ancestor = { folder: string; events: JournalEvent[] };

/** A journal and those that it was forked from, oldest first, as far as they still exist. */
export function loadAncestry(first: string | undefined): Ancestor[] {
  const line: Ancestor[] = [];
  let next = first && resolve(first);
  while (next && !line.some(({ folder }) => folder === next)) {
    const folder = next;
    const events = readSoundEvents(() => openJournal(folder));
    const [start] = events;
    if (!start) break;
    line.unshift({ folder, events });
    const parent = start.type === 'start' ? start.parent : start.type === 'sweep' ? start.forkedFrom : undefined;
    next = parent ? resolve(folder, parent) : undefined;
  }
  return line;
}

/** The first event and the outcomes, before any damage. What is lost is only paid for again. */
export function readSoundEvents(open: () => JournalSource): JournalEvent[] {
  const events: JournalEvent[] = [];
  try {
    readEvents(open(), (event) => (event.seq === 1 || event.type === 'outcome') && events.push(event));
  } catch (error) {
    if (!(error instanceof SimAgentError)) throw error;
  }
  return events;
}

/** The fork in which a record of an earlier version has been resumed before, if it is still in this directory. */
export function findContinuation(folder: string, journalDir: string): string | undefined {
  return listJournals(journalDir).findLast((other) => {
    const [line] = firstLine(folderSource(other));
    const start = line?.whole ? jsonOrText(line.text) : null;
    if (!isObject(start) || !start.continues) return false;
    return resolve(other, String(start.forkedFrom ?? start.parent)) === resolve(folder);
  });
}
