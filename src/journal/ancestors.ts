import { relative, resolve } from 'node:path';
import { codeOf, SimAgentError } from '../base/errors.js';
import { isObject, type JsonObject, jsonOrText } from '../base/json.js';
import { openJournal, parseTrialAddress, type TrialAddress } from './address.js';
import type { JournalEvent } from './events.js';
import { listJournals } from './folders.js';
import { salvageEvents } from './reader.js';
import type { JournalSource } from './source.js';
import { firstLine, folderSource } from './source.js';

export type Ancestor = { folder: string; events: JournalEvent[] };

/** Is told, in a sentence that names the place, of a journal from which not everything can be reused. */
export type OnDamage = (text: string) => void;

/** A journal and those that it was forked from, oldest first, as far as they still exist. */
export function loadAncestry(first: string | undefined, onDamage?: OnDamage): Ancestor[] {
  const line: Ancestor[] = [];
  let next = first && resolve(first);
  while (next && !line.some(({ folder }) => folder === next)) {
    const folder = next;
    const events = readSoundEvents(() => openJournal(folder), onDamage);
    const [start] = events;
    if (!start) break;
    line.unshift({ folder, events });
    const parent = start.type === 'start' ? start.parent : start.type === 'sweep' ? start.forkedFrom : undefined;
    next = parent ? resolve(folder, parent) : undefined;
  }
  return line;
}

/** The trial that a run descends from, or is. */
export function findFirstTrial(address: string): TrialAddress | undefined {
  const [first] = loadAncestry(address);
  return first && parseTrialAddress(relative('', first.folder));
}

/** The first event, the models' origins and the outcomes, as far as each is whole. Only the first damage in a journal is named. */
export function readSoundEvents(open: () => JournalSource, onDamage?: OnDamage): JournalEvent[] {
  const events: JournalEvent[] = [];
  let damage: string | undefined;
  try {
    salvageEvents(
      open(),
      (event) => (event.seq === 1 || event.type === 'model' || event.type === 'outcome') && events.push(event),
      (place, cause) => {
        damage ??= `${place}: the journal is damaged: ${cause}.`;
      },
    );
  } catch (error) {
    if (!(error instanceof SimAgentError)) throw error;
    // A journal that was deleted is not damaged.
    if (codeOf(error.cause) !== 'ENOENT') damage ??= error.message;
  }
  if (damage) onDamage?.(`${damage} What is whole of it was reused, and any other call was made again.`);
  return events;
}

/** What a record says that it was forked from. Nothing is checked, so that thousands can be asked. */
export function findParent(folder: string): string | undefined {
  const start = peekStart(folder);
  const parent = start?.type === 'sweep' ? start.forkedFrom : start?.parent;
  return typeof parent === 'string' ? resolve(folder, parent) : undefined;
}

function peekStart(folder: string): JsonObject | undefined {
  try {
    const [line] = firstLine(folderSource(folder));
    const start = line?.whole ? jsonOrText(line.text) : null;
    return isObject(start) ? start : undefined;
  } catch (error) {
    if (error instanceof SimAgentError) return undefined;
    throw error;
  }
}

/** The fork in which a record of an earlier version has been resumed before, if it is still in this directory. */
export function findContinuation(folder: string, journalDir: string): string | undefined {
  return listJournals(journalDir).findLast(
    (other) => peekStart(other)?.continues && findParent(other) === resolve(folder),
  );
}
