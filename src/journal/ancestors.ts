import { resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { JournalEvent } from './events.js';
import { isJournal } from './folders.js';
import { readEvents } from './reader.js';

export type Ancestor = { folder: string; events: JournalEvent[] };

/** A journal and those that it was forked from, oldest first, as far as they still exist. */
export function loadAncestry(first: string | undefined): Ancestor[] {
  const line: Ancestor[] = [];
  let next = first && resolve(first);
  while (next && isJournal(next) && !line.some(({ folder }) => folder === next)) {
    const events = soundEventsOf(next, ({ type }) => type === 'start' || type === 'sweep' || type === 'outcome');
    line.unshift({ folder: next, events });
    const [start] = events;
    const parent = start?.type === 'start' ? start.parent : start?.type === 'sweep' ? start.forkedFrom : undefined;
    next = parent ? resolve(next, parent) : undefined;
  }
  return line;
}

/** The events before any damage. What is lost is only paid for again. */
export function soundEventsOf(folder: string, isWanted: (event: JournalEvent) => boolean): JournalEvent[] {
  const events: JournalEvent[] = [];
  try {
    if (isJournal(folder)) readEvents(folder, (event) => isWanted(event) && events.push(event));
  } catch (error) {
    if (!(error instanceof SimAgentError)) throw error;
  }
  return events;
}
