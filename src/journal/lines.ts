import { closeSync, fstatSync, lstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { JournalError, SimAgentError } from '../base/errors.js';
import { chunksOf, fileError, MEGABYTE } from '../base/files.js';
import type { JournalEvent } from './events.js';
import type { Tail } from './format.js';
import { EVENTS_FILE } from './format.js';

const MAX_LINE_MEGABYTES = 256;

/** The lines of a journal's file. Only the last can be other than `whole`. */
export function* readLines(file: string): Generator<{ text: string; bytes: number; whole: boolean }> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  try {
    // A link or a pipe in a stranger's folder could lead outside it, or never end.
    if (!lstatSync(file).isFile()) throw new SimAgentError(`${file} is not a plain file. Put a copy in its place.`);
    for (const chunk of chunksOf(file)) {
      let start = 0;
      for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
        const text =
          heldBytes > 0
            ? Buffer.concat([...held, chunk.subarray(start, end)]).toString()
            : chunk.toString('utf8', start, end);
        yield { text, bytes: heldBytes + end + 1 - start, whole: true };
        if (heldBytes > 0) [held, heldBytes] = [[], 0];
        start = end + 1;
      }
      if (start < chunk.length) held.push(chunk.subarray(start));
      heldBytes += chunk.length - start;
      if (heldBytes > MAX_LINE_MEGABYTES * MEGABYTE) {
        throw new JournalError(
          `${file} has a line longer than the limit of ${MAX_LINE_MEGABYTES} MB. Restore it from an intact copy.`,
        );
      }
    }
  } catch (error) {
    throw fileError('read', file, error);
  }
  if (heldBytes > 0) yield { text: Buffer.concat(held).toString(), bytes: heldBytes, whole: false };
}

/** The bytes of a file that others append to, from an offset up to its last line end. */
export function wholeLinesFrom(file: string, offset: number): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const buffer = Buffer.alloc(Math.max(0, fstatSync(descriptor).size - offset));
    const bytes = buffer.subarray(0, readSync(descriptor, buffer, { position: offset }));
    return bytes.subarray(0, bytes.lastIndexOf(10) + 1);
  } finally {
    closeSync(descriptor);
  }
}

/** The events of a journal that `readEvents` has just checked up to this tail. They are not checked again. */
export function* eventsReadBefore(folder: string, tail: Tail): Generator<JournalEvent> {
  for (const { text } of readLines(join(folder, EVENTS_FILE))) {
    if (text.trim() === '') continue;
    const event: JournalEvent = JSON.parse(text.trim());
    yield event;
    if (event.seq === tail.seq) return;
  }
}
