// The files that lie beside a record's events.

import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { JournalError } from '../base/errors.js';
import { cleanText, MEGABYTE } from '../base/files.js';
import { sha256 } from '../base/hash.js';
import type { Json } from '../base/json.js';
import { isPlain, jsonOrText, MAX_JSON_DEPTH, prettyJson } from '../base/json.js';

const MAX_FILE_MEGABYTES = 256;

/** A stranger's journal must not lead a reader out of its folder, by a path or by a link. */
export function isPlainFileInside(folder: string, path: string): boolean {
  const parts = path.split('/');
  return parts.every((part, index) => {
    if (part === '..' || /[\\\0]/.test(part) || part.length > 255) return false;
    const stats = lstatSync(join(folder, ...parts.slice(0, index + 1)), { throwIfNoEntry: false });
    return index === parts.length - 1 ? stats?.isFile() : stats?.isDirectory();
  });
}

/** Nothing, if there is no such file. */
export function readRecordFile(folder: string, path: string): string | undefined {
  const file = join(folder, path);
  if (!isPlainFileInside(folder, path)) return undefined;
  if (lstatSync(file).size > MAX_FILE_MEGABYTES * MEGABYTE)
    throw new JournalError(
      `${file} is larger than the limit of ${MAX_FILE_MEGABYTES} MB. Restore it from an intact copy.`,
    );
  return readFileSync(file, 'utf8');
}

/** Null, if the file is there but is not JSON as a record has it. */
export function readRecordJson(folder: string, path: string): Json | undefined {
  const text = readRecordFile(folder, path);
  if (text === undefined) return undefined;
  const value = jsonOrText(text, JSON.parse);
  return isPlain(value, -MAX_JSON_DEPTH) && prettyJson(value) === cleanText(text) ? value : null;
}

/** Line ends do not count, since git may have changed them. */
export function hashFileText(text: string): string {
  return sha256(cleanText(text));
}

export function changedFileError(file: string, cause: string): JournalError {
  return new JournalError(`${file} was changed after the run: ${cause}. Restore it from an intact copy.`);
}
