import { createWriteStream, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import fse from 'fs-extra';
import { SimAgentError } from '../../base/errors.js';
import { fileError } from '../../base/files.js';
import { checkViewTarget } from '../../journal/folders.js';
import { readFrom } from '../../journal/lines.js';

const MARK_BYTES = 4096;
const BATCH_CHARACTERS = 64 * 1024;

/** An export replaces only one of its own kind, which `isOwn` tells by the start and the end of the file. */
export function checkExportTarget(file: string, what: string, isOwn: (start: string, end: string) => boolean): void {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile() && isOwn(readPart(file, 0), readPart(file, Math.max(0, stats.size - MARK_BYTES)))) return;
    if (stats) throw new SimAgentError(`${file} is not ${what}, and is never written over. Give --out another path.`);
    checkViewTarget(file);
  } catch (error) {
    throw fileError('write', file, error);
  }
}

function readPart(file: string, position: number): string {
  return readFrom(file, position, MARK_BYTES).toString();
}

/** The file gets its name only once `write` has ended, so that a damaged trial or a full disk leaves no part of it. */
export async function writeExport(file: string, write: (partial: string) => Promise<void>): Promise<void> {
  const partial = `${file}.partial`;
  try {
    fse.ensureDirSync(dirname(file));
    try {
      await write(partial);
      renameSync(partial, file);
    } finally {
      rmSync(partial, { force: true });
    }
  } catch (error) {
    throw fileError('write', file, error);
  }
}

export function writePieces(file: string, pieces: Iterable<string>): Promise<void> {
  return pipeline(joinPieces(pieces), createWriteStream(file));
}

/** A write for each line would take longer than making the line. */
export function* joinPieces(pieces: Iterable<string>): Generator<string> {
  let batch = '';
  for (const piece of pieces) {
    batch += piece;
    if (batch.length < BATCH_CHARACTERS) continue;
    yield batch;
    batch = '';
  }
  yield batch;
}

/** DuckDB and Pydantic refuse the escape for half a character, which text that was cut may have. */
export function renderStrictJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (found) => (found === '\\\\' ? found : '\ufffd'));
}
