import { closeSync, fstatSync, lstatSync, openSync, readSync } from 'node:fs';
import { JournalError, SimAgentError } from '../base/errors.js';
import { chunksOf, fileError, MEGABYTE } from '../base/files.js';
import { type Line, LineSplitter } from '../base/lines.js';

const MAX_LINE_MEGABYTES = 256;

/** The lines of a journal's file. Only the last can be other than `whole`. */
export function* readLines(file: string, offset = 0): Generator<Line> {
  const tooLong = (): JournalError =>
    new JournalError(
      `${file} has a line longer than the limit of ${MAX_LINE_MEGABYTES} MB. Restore it from an intact copy.`,
    );
  const splitter = new LineSplitter(MAX_LINE_MEGABYTES * MEGABYTE, tooLong);
  try {
    requirePlainFile(file);
    for (const chunk of chunksOf(file, offset)) yield* splitter.push(chunk);
  } catch (error) {
    throw fileError('read', file, error);
  }
  yield* splitter.end();
}

/** The bytes of a file that others append to, from an offset up to its last line end. */
export function wholeLinesFrom(file: string, offset: number): Buffer {
  const bytes = readFrom(file, offset);
  return bytes.subarray(0, bytes.lastIndexOf(10) + 1);
}

/** Up to the file's end, or at most `length` bytes. */
export function readFrom(file: string, position: number, length = Number.POSITIVE_INFINITY): Buffer {
  const descriptor = openSync(file, 'r');
  try {
    const buffer = Buffer.alloc(Math.max(0, Math.min(length, fstatSync(descriptor).size - position)));
    return buffer.subarray(0, readSync(descriptor, buffer, { position }));
  } finally {
    closeSync(descriptor);
  }
}

/** A link or a pipe in a stranger's folder could lead outside it, or never end. */
export function requirePlainFile(file: string): void {
  if (!lstatSync(file).isFile()) throw new SimAgentError(`${file} is not a plain file. Put a copy in its place.`);
}
