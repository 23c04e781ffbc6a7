import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readSync,
  type Stats,
  statSync,
  type WriteFileOptions,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, messageOf, SimAgentError } from './errors.js';

export const MEGABYTE = 1024 * 1024;
export const MAX_SOURCE_MEGABYTES = 16;
const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file. Check the path',
  ENOTDIR: 'a part of the path is a file, not a folder. Check the path',
  EEXIST: 'a file is in the way. Move it, or choose another path',
  EISDIR: 'it is a folder. Name a file',
  ELOOP: 'its links lead in a circle. Mend them',
  EACCES: 'permission is denied. Check its owner and mode',
  EROFS: 'the file system is read-only. Choose another path',
  ENOSPC: 'the disk is full. Free some space',
  EDQUOT: 'the disk quota is used up. Free some space',
  Z_DATA_ERROR: 'it is not a gzip file, or is damaged. Zip it again, or drop the .gz from its name',
  Z_BUF_ERROR: 'the gzip file is cut off. Get it again',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
};

export function fileError(verb: string, path: string, error: unknown): SimAgentError {
  if (error instanceof SimAgentError) return error;
  return new SimAgentError(`Cannot ${verb} ${path}: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}.`, {
    cause: error,
  });
}

/** Text without the byte-order mark and line ends that an editor may have given it. */
export function cleanText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

/** Yields a file's bytes piece by piece, so that no reader has to hold more than it accepts. */
export function* chunksOf(file: string, offset?: number): Generator<Buffer> {
  const descriptor = openSync(file, 'r');
  try {
    // A pipe can be read only from where it stands.
    let position = offset ?? null;
    for (let size = 16 * 1024; ; size = Math.min(size * 4, MEGABYTE)) {
      const chunk = Buffer.allocUnsafe(size);
      const length = readSync(descriptor, chunk, { position });
      if (length === 0) return;
      if (position !== null) position += length;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Collects a user's text from its chunks, refusing it as soon as it passes the limit. */
export class TextCollector {
  private readonly chunks: Buffer[] = [];
  private size = 0;

  constructor(
    private readonly name: string,
    private readonly maxMegabytes: number,
  ) {}

  add(chunk: Buffer): void {
    this.size += chunk.length;
    if (this.size > this.maxMegabytes * MEGABYTE) {
      throw new SimAgentError(`${this.name} is larger than the limit of ${this.maxMegabytes} MB. Make it smaller.`);
    }
    this.chunks.push(chunk);
  }

  text(): string {
    try {
      return cleanText(new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(this.chunks)));
    } catch (error) {
      throw fileError('read', this.name, error);
    }
  }
}

export function readText(file: string, maxMegabytes: number, name = file): string {
  const collector = new TextCollector(name, maxMegabytes);
  try {
    for (const chunk of chunksOf(file)) collector.add(chunk);
  } catch (error) {
    throw fileError('read', name, error);
  }
  return collector.text();
}

/** In place of fs-extra's, which takes a short run a twentieth of its time to load. */
export function writeWithFolders(file: string, content: string | Uint8Array, options?: WriteFileOptions): void {
  if (!existsSync(dirname(file))) mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, options);
}

/** With the flag `wx`, a file that exists is left as it is. */
export function writeText(file: string, text: string | Uint8Array, flag: 'w' | 'wx' = 'w'): void {
  try {
    writeWithFolders(file, text, { flag });
  } catch (error) {
    throw fileError('write', file, error);
  }
}

/** Nothing for a link that leads nowhere. */
export function findStats(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
