// Stamps tell whether the files and variables that decide a result, and that a journal does not keep, are as they were.

import { createHash } from 'node:crypto';
import { dirname, join, resolve } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { chunksOf, fileError, findStats, MEGABYTE } from '../../base/files.js';
import { hashJson } from '../../base/hash.js';
import { isInside } from '../../base/paths.js';
import { holdsSecret, noteSecrets } from '../../base/secrets/environment.js';
import type { Stamps } from '../../journal/schemas/event-fields.js';
import { portablePath } from '../../syntax/sources.js';
import { type Entry, FolderListing, hasPackages } from './folder-listing.js';

/** A larger file is linked into a private copy, and not copied. */
export const MAX_COPIED_BYTES = 16 * MEGABYTE;
/** The stamp of an empty file. It may be a log that is about to be written, so a program's copy of it stays empty. */
export const EMPTY = '';

const PROGRAM_LIMITS = { files: 10_000, megabytes: 256 };
/** A larger mount gets one stamp, of its files' sizes and times, under the name `WHOLE`. */
const MOUNT_LIMITS = { files: 1000, megabytes: 64 };
const WHOLE = '.';
const STAMP_CHARACTERS = 16;

export class FolderTooLarge extends SimAgentError {}

/** Paths are from `base`. A mount's may also be whole. */
export function stampFolders(base: string, given: Record<'mounts' | 'programs' | 'withheld', string[]>): Stamps {
  const listing = new FolderListing(given.withheld.map((path) => resolve(base, path)));
  const folders = [...new Set(given.programs.map((path) => resolve(base, path)))].filter(
    (folder) => !hasPackages(folder),
  );
  const outermost = folders.filter((folder) => !folders.some((other) => other !== folder && isInside(other, folder)));
  return {
    mounts: Object.fromEntries(given.mounts.map((path) => [path, stampMount(resolve(base, path), listing)])),
    programs: Object.fromEntries(
      outermost.map((folder) => [portablePath(base, folder) || '.', stampProgramFolder(folder, listing)]),
    ),
    withheld: given.withheld,
  };
}

/** A secret gets none: a key may be renewed, and a hash would let a reader of the record test guesses. */
export function stampVariables(base: string, names: string[]): Pick<Stamps, 'variables'> {
  if (names.length === 0) return {};
  noteSecrets(base);
  const stamped = names.toSorted().flatMap((name) => {
    const value = process.env[name];
    return value === undefined || holdsSecret(name, value) ? [] : [[name, stampValue(value)]];
  });
  return stamped.length > 0 ? { variables: Object.fromEntries(stamped) } : {};
}

/** One that is not set does not count, since nothing that names it is started. */
export function findChangedVariable({ variables = {} }: Stamps): string | undefined {
  return Object.keys(variables).find((name) => {
    const value = process.env[name];
    return value !== undefined && stampValue(value) !== variables[name];
  });
}

function stampValue(value: string): string {
  return stampChunks([Buffer.from(value)]);
}

/** A file that was added, edited or removed in a mount, or else a large mount itself. */
export function findChangedMount(base: string, { mounts, withheld }: Stamps): string | undefined {
  const listing = new FolderListing(withheld.map((path) => resolve(base, path)));
  for (const [path, before] of Object.entries(mounts)) {
    const now = stampMount(resolve(base, path), listing);
    const changed = [...Object.keys(before), ...Object.keys(now)].find((file) => before[file] !== now[file]);
    if (changed !== undefined) return join(path, changed);
  }
  return undefined;
}

/** A single run's program may change its own folder, so with `sinceMs` only a later change counts. A new file never does. */
export function findChangedProgramFile(base: string, { programs }: Stamps, sinceMs = 0): string | undefined {
  for (const [folder, files] of Object.entries(programs)) {
    for (const [name, stamp] of Object.entries(files)) {
      const file = resolve(base, folder, name);
      const stats = findStats(file);
      if (stamp === EMPTY || ((stats ?? findStats(dirname(file)))?.mtimeMs ?? sinceMs) < sinceMs) continue;
      if (!stats?.isFile() || stampFile(file) !== stamp) return join(folder, name);
    }
  }
  return undefined;
}

/** Times differ from one machine to the next. */
export function isPortable(mount: Record<string, string>): boolean {
  return !(WHOLE in mount);
}

function stampProgramFolder(folder: string, listing: FolderListing): Record<string, string> {
  const files: Entry[] = [];
  let bytes = 0;
  for (const entry of listFiles(folder, listing)) {
    if (entry.stats.size <= MAX_COPIED_BYTES) bytes += entry.stats.size;
    if (files.push(entry) <= PROGRAM_LIMITS.files && bytes <= PROGRAM_LIMITS.megabytes * MEGABYTE) continue;
    throw new FolderTooLarge(
      `Each trial gets a copy of ${folder}, which has more than the limit of ${PROGRAM_LIMITS.files} files or ${PROGRAM_LIMITS.megabytes} MB. Give the study and its program a folder of their own, or move what is large elsewhere and link to its folder.`,
    );
  }
  return stampEach(folder, files);
}

function stampMount(folder: string, listing: FolderListing): Record<string, string> {
  // Installing what a command lacks, and then resuming, must stay possible.
  if (hasPackages(folder) || !findStats(folder)) return {};
  const files = [...listFiles(folder, listing)];
  const bytes = files.reduce((sum, { stats }) => sum + stats.size, 0);
  if (files.length <= MOUNT_LIMITS.files && bytes <= MOUNT_LIMITS.megabytes * MEGABYTE) return stampEach(folder, files);
  return { [WHOLE]: hashJson(files.map(({ path, stats }) => [portablePath(folder, path), stats.size, stats.mtimeMs])) };
}

function* listFiles(folder: string, listing: FolderListing): Generator<Entry> {
  try {
    for (const entry of listing.list(folder)) if (entry.kind === 'file') yield entry;
  } catch (error) {
    throw fileError('read', (error as NodeJS.ErrnoException).path ?? folder, error);
  }
}

function stampEach(folder: string, files: Entry[]): Record<string, string> {
  return Object.fromEntries(files.map(({ path }) => [portablePath(folder, path), stampFile(path)]));
}

/** It reads in pieces, since a file may be a model's weights. */
export function stampFile(file: string): string {
  try {
    return stampChunks(chunksOf(file));
  } catch (error) {
    throw fileError('read', file, error);
  }
}

export function stampChunks(chunks: Iterable<Buffer>): string {
  const hash = createHash('sha256');
  let bytes = 0;
  for (const chunk of chunks) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  return bytes === 0 ? EMPTY : hash.digest('hex').slice(0, STAMP_CHARACTERS);
}
