import { join } from 'node:path';
import type { Line } from '../base/lines.js';
import type { JournalEvent } from './events.js';
import type { Tail } from './format.js';
import { EVENTS_FILE } from './format.js';
import { readLines } from './lines.js';

/** One line of a journal, and where it stands. Only the last can be other than `whole`. */
export type JournalLine = Line & { file: string; number: number };

/** The lines of one journal, whether it has a file of its own or lies in a sweep's store. */
export interface JournalSource {
  /** The folder of a run or a sweep, or a trial's path. */
  address: string;
  /** The file to name if it has no lines. */
  file: string;
  lines(): Iterable<JournalLine>;
}

/** With a tail, it has the lines after that event. */
export function folderSource(folder: string, after?: Tail): JournalSource {
  const file = join(folder, EVENTS_FILE);
  return {
    address: folder,
    file,
    *lines() {
      let number = after?.seq ?? 0;
      for (const { text, bytes, whole } of readLines(file, after?.bytes))
        yield { text, bytes, whole, file, number: ++number };
    },
  };
}

/** The events of a journal that `readEvents` has just checked up to this tail. They are not checked again. */
export function* eventsReadBefore(source: JournalSource, tail: Tail): Generator<JournalEvent> {
  for (const { text } of source.lines()) {
    if (text.trim() === '') continue;
    const event: JournalEvent = JSON.parse(text.trim());
    yield event;
    if (event.seq === tail.seq) return;
  }
}

/** A journal's whole lines, as a file of its own would have them. */
export function joinLines(source: JournalSource): string {
  return Array.from(source.lines(), ({ text, whole }) => (whole ? `${text}\n` : '')).join('');
}

export function firstLine(source: JournalSource): JournalLine[] {
  for (const line of source.lines()) if (line.text.trim() !== '') return [line];
  return [];
}

export function firstLineSource(folder: string): JournalSource {
  const source = folderSource(folder);
  return { ...source, lines: () => firstLine(source) };
}
