// Downloads in the user's cache folder: each file under its SHA-256, and a note of what each address gave.

import { createHash, randomUUID } from 'node:crypto';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { join } from 'node:path';
import fse from 'fs-extra';
import * as z from 'zod';
import { findCacheHome } from '../../base/cache-home.js';
import { chunksOf, fileError } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';

const listing = z.array(z.object({ address: z.string(), bytes: z.number(), sha256: z.hash('sha256').optional() }));

export type ListedFile = z.infer<typeof listing>[number];
export type Content = { file: string; sha256: string; bytes: number };

export interface Body {
  chunks: AsyncIterable<Uint8Array>;
  bytes: number | undefined;
  /** The server marks where it ends, so that a cut shows. */
  hasEnd: boolean;
}

export function findCacheFolder(): string {
  return join(findCacheHome(), 'downloads');
}

export function hashFile(file: string): Content {
  const hash = createHash('sha256');
  let bytes = 0;
  try {
    for (const chunk of chunksOf(file)) {
      hash.update(chunk);
      bytes += chunk.length;
    }
  } catch (error) {
    throw fileError('read', file, error);
  }
  return { file, sha256: hash.digest('hex'), bytes };
}

/** A file that has changed since it was kept counts as missing. */
export function findKept(hash: string): Content | undefined {
  const file = join(findCacheFolder(), hash);
  const content = existsSync(file) ? hashFile(file) : undefined;
  return content?.sha256 === hash ? content : undefined;
}

/** `check` throws if the file is not to be kept. It gets its name only once it is whole. */
export async function keep(chunks: AsyncIterable<Uint8Array>, check: (content: Content) => void): Promise<Content> {
  const folder = findCacheFolder();
  const partial = join(folder, `${randomUUID()}.partial`);
  const onDisk = <Value>(work: Promise<Value>): Promise<Value> =>
    work.catch((error: unknown) => Promise.reject(fileError('write a download to', folder, error)));
  const handle: FileHandle = await onDisk(fse.ensureDir(folder, 0o700).then(() => open(partial, 'wx')));
  try {
    for await (const chunk of chunks) await onDisk(handle.writeFile(chunk));
    const content = hashFile(partial);
    check(content);
    const file = join(folder, content.sha256);
    renameSync(partial, file);
    return { ...content, file };
  } finally {
    await handle.close();
    rmSync(partial, { force: true });
  }
}

/** `source` says which server was asked, so that one mirror's files never pass for another's. */
export function recallListing(source: string): ListedFile[] | undefined {
  return listing.safeParse(fse.readJsonSync(findNote(source), { throws: false })).data;
}

export function noteListing(source: string, files: ListedFile[]): void {
  try {
    fse.outputJsonSync(findNote(source), files);
  } catch (error) {
    throw fileError('write to', findCacheFolder(), error);
  }
}

function findNote(source: string): string {
  return join(findCacheFolder(), 'addresses', `${sha256(source)}.json`);
}
