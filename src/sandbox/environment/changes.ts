// What the agents changed, from the layers over the image before and after their work.

import { isUtf8 } from 'node:buffer';
import { chmodSync, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { join, posix } from 'node:path';
import { codeOf } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { parentsOf } from '../../base/folder.js';
import { findSecretName } from '../../base/secrets/redaction.js';
import type { EnvironmentEvent, FileChange, FileEntry } from '../../journal/schemas/environment-event.js';
import type { Layer, MachineSetup } from './machine.js';

export const CHANGE_LIMITS = { entries: 10_000, megabytes: 16 };
/** Of a file as it was, only a text of up to this size is kept, for the diff. */
const MAX_BEFORE_BYTES = MEGABYTE;
/** Python makes its libraries' again, and the rest is ours. */
const UNWANTED = /\/lib\/python.*\/__pycache__$|^\/(proc|dev|run\/sim-agent)$/;
/** A file's time comes from a coarser clock than ours. */
const CLOCK_MS = 50;

type Found = { file: string; stats: Stats };
type Difference = { path: string; before: Found | undefined; after: Found | undefined };

/** `startMs` is when the agents began. */
export function compareLayers(
  before: Layer,
  after: Layer,
  { image, workdir }: MachineSetup,
  startMs: number,
): Pick<EnvironmentEvent, 'changes' | 'isWhole'> {
  const [was, now] = [new LayerListing(before), new LayerListing(after)];
  const findBefore = (path: string): Found | undefined =>
    was.entries.get(path) ?? (isBelowAny(path, before.deleted) ? undefined : findInImage(image?.folder, path));
  const gone = new Set([
    ...after.deleted.filter((path) => !isBelowAny(path, before.deleted)),
    ...[...was.entries.keys()].filter((path) => !now.entries.has(path)),
  ]);
  const differences: Difference[] = [
    ...[...now.entries].map(([path, found]) => ({ path, before: findBefore(path), after: found })),
    ...[...gone]
      .filter((path) => !parentsOf(path).some((parent) => gone.has(parent)))
      .map((path) => ({ path, before: findBefore(path), after: undefined })),
  ].filter((each) => !isUnchanged(each));

  // Where not all fit, the working folder goes first, and small files before large ones.
  const rank = ({ path, after: found }: Difference): number =>
    (isBelowAny(path, [workdir]) ? 0 : Number.MAX_SAFE_INTEGER / 2) + (found?.stats.isFile() ? found.stats.size : 0);
  const kept = differences.sort((left, right) => rank(left) - rank(right)).slice(0, CHANGE_LIMITS.entries);
  const [forAfter, forBefore] = [new Room(), new Room()];
  const times = [...new Set(kept.flatMap((each) => each.after?.stats.mtimeMs ?? []))].sort(
    (left, right) => left - right,
  );
  const orders = new Map(times.map((time, order) => [time, order]));
  const describeTime = ({ stats }: Found): FileEntry => {
    const isOfTrial = stats.mtimeMs > startMs - CLOCK_MS && stats.mtimeMs < Date.now() + CLOCK_MS;
    return !stats.isFile() ? {} : isOfTrial ? { order: orders.get(stats.mtimeMs) } : { time: stats.mtimeMs };
  };
  const changes: FileChange[] = kept.map(({ path, before: old, after: found }) => ({
    path,
    before: old ? forBefore.describe(old, true) : found ? null : {},
    after: found ? { ...forAfter.describe(found, false), ...describeTime(found) } : null,
  }));
  return {
    changes: changes.sort((left, right) => (left.path < right.path ? -1 : 1)),
    isWhole:
      now.isWhole &&
      now.pipes <= was.pipes &&
      kept.every(({ after: found }) => !found?.stats.isFile() || found.stats.nlink === 1) &&
      kept.length === differences.length &&
      changes.every(({ after: entry }) => entry?.bytes === undefined && !findSecretName(entry?.text ?? '')),
  };
}

/** The files, links and folders of a layer, by their whole paths in the environment. */
class LayerListing {
  readonly entries = new Map<string, Found>();
  /** How many pipes it has. A socket is of no use without its server. */
  pipes = 0;
  isWhole: boolean;

  constructor(private readonly layer: Layer) {
    this.isWhole = layer.isWhole;
    const folders = ['/'];
    for (const folder of folders) {
      for (const name of this.attempt(() => readdirSync(join(layer.folder, folder))) ?? []) {
        const path = posix.join(folder, name);
        const found = UNWANTED.test(path) ? undefined : this.attempt(() => this.open(path));
        if (found) this.entries.set(path, found);
        if (found?.stats.isDirectory()) folders.push(path);
      }
    }
  }

  private open(path: string): Found | undefined {
    const file = join(this.layer.folder, path);
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return { file, stats };
    if (stats.isFIFO()) this.pipes += 1;
    if (!stats.isFile() && !stats.isDirectory()) return undefined;
    // An agent may have taken away the right to read what it made.
    const needed = stats.isFile() ? 0o400 : 0o500;
    if ((stats.mode & needed) !== needed) chmodSync(file, stats.mode | needed);
    return { file, stats };
  }

  /** A path may be too long for this machine, or no text. */
  private attempt<Value>(work: () => Value): Value | undefined {
    try {
      return work();
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      this.isWhole = false;
      return undefined;
    }
  }
}

/** Hands out contents until the limit is reached. */
class Room {
  private bytes = CHANGE_LIMITS.megabytes * MEGABYTE;

  describe({ file, stats }: Found, isForDiff: boolean): FileEntry {
    if (stats.isSymbolicLink()) return { link: readlinkSync(file) };
    const mode = stats.mode & 0o7777;
    if (stats.isDirectory()) return { folder: true, mode };
    const fits = stats.size <= this.bytes && !(isForDiff && stats.size > MAX_BEFORE_BYTES);
    const content = fits ? tryReading(file) : undefined;
    const isText = content !== undefined && isUtf8(content) && !content.includes(0);
    // A secret can be redacted only in a text.
    if (!content || (!isText && (isForDiff || findSecretName(content.toString('latin1')))))
      return { bytes: stats.size, mode };
    this.bytes -= content.length;
    return isText ? { text: content.toString(), mode } : { base64: content.toString('base64'), mode };
  }
}

function isUnchanged({ before, after }: Difference): boolean {
  if (!before || !after) return false;
  const [old, now] = [before.stats, after.stats];
  if (old.mode !== now.mode) return false;
  if (now.isDirectory()) return true;
  if (now.isSymbolicLink()) return readlinkSync(before.file) === readlinkSync(after.file);
  if (old.size !== now.size || old.mtimeMs !== now.mtimeMs) return false;
  if (now.size > CHANGE_LIMITS.megabytes * MEGABYTE) return true;
  return tryReading(before.file)?.equals(readFileSync(after.file)) ?? false;
}

/** A link in an image may lead anywhere on this machine, so none is followed. */
export function findInImage(imageFolder: string | undefined, path: string): Found | undefined {
  if (imageFolder === undefined) return undefined;
  const look = (part: string): Stats | undefined => {
    try {
      return lstatSync(join(imageFolder, part));
    } catch {
      return undefined;
    }
  };
  const stats = parentsOf(path).every((parent) => look(parent)?.isDirectory()) ? look(path) : undefined;
  return stats && { file: join(imageFolder, path), stats };
}

/** An image may have files that not even their owner may read. */
function tryReading(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

function isBelowAny(path: string, folders: string[]): boolean {
  return folders.some((folder) => path === folder || path.startsWith(`${folder}/`));
}

/** Nothing, for a folder that an agent has closed. */
export function listNames(folder: string): string[] | undefined {
  try {
    return readdirSync(folder);
  } catch {
    return undefined;
  }
}
