// Files go into an environment by way of a folder that is laid out like its root.

import { chmodSync, copyFileSync, lstatSync, lutimesSync, readdirSync, readlinkSync, symlinkSync } from 'node:fs';
import { dirname, join, posix, resolve } from 'node:path';
import fse from 'fs-extra';
import { findStats, MEGABYTE } from '../../base/files.js';
import { parentsOf, writeInside } from '../../base/folder.js';
import { hashJson } from '../../base/hash.js';
import { isEnvFile } from '../../base/secrets/environment.js';
import { suggest } from '../../base/text.js';
import { isRecordOrLedger } from '../../journal/folders.js';
import type { FileChange } from '../../journal/schemas/environment-event.js';
import { SandboxError } from '../backend.js';
import { stampFile } from '../files/stamps.js';
import type { Copy, OwnScript, Placed } from './spec.js';

/** Every file has this time, so that a listing is the same in each run, and so are the requests that quote it. */
export const FILE_TIME = new Date('2020-01-01T00:00:00Z');
const ORDER_STEP_S = 1e-5;
const COPY_LIMITS = { entries: 100_000, megabytes: 2000 };

type Entry = { path: string; file: string; kind: 'folder' | 'link' | 'file' | 'program' };

/** Covers the names, the contents and the right to run. It is the same on every machine. */
export function hashCopy(copy: Pick<Copy, 'source' | 'isWhole'>): string {
  const describe = ({ file, kind }: Entry): string =>
    kind === 'folder' ? '' : kind === 'link' ? readlinkSync(file) : stampFile(file);
  return hashJson(listEntries(copy).map((entry) => [entry.path, entry.kind, describe(entry)])).slice(0, 16);
}

/** Gives the targets of the folders that were copied. */
export function stageFiles(staged: string, workdir: string, { copies, files }: Placed): string[] {
  const folders: string[] = [];
  for (const copy of copies) {
    const entries = listEntries(copy);
    const isFolder = entries[0]?.kind === 'folder';
    const target = locateCopy(copy, isFolder, workdir);
    if (isFolder) folders.push(target);
    for (const entry of entries) stageEntry(staged, posix.join(target, entry.path).slice(1), entry);
  }
  for (const [path, text] of files) writeInside(staged, posix.resolve(workdir, path).slice(1), text);
  settle(staged, true);
  return folders;
}

function locateCopy({ source, target }: Copy, isFolder: boolean, workdir: string): string {
  const isInto = !isFolder && /(^|\/)\.?$/.test(target);
  return posix.resolve(workdir, target, isInto ? posix.basename(source) : '');
}

/** Whether a folder that a scorer or a critic copies takes the place of the agents' one. */
export function replacesFolder(folder: string, workdir: string): boolean {
  return posix.relative(folder, workdir).startsWith('..');
}

/** No agent can put a file into a replaced folder, so a script that is missing there is the study's fault. */
export function explainMissingScript({ script, copies, written }: OwnScript, workdir: string): string | undefined {
  const wanted = posix.resolve(workdir, script);
  const placed = copies.map((copy) => {
    const isFolder = findStats(copy.source)?.isDirectory() === true;
    return { copy, isFolder, target: locateCopy(copy, isFolder, workdir) };
  });
  const holder = placed.findLast(
    ({ isFolder, target }) => isFolder && wanted.startsWith(`${target}/`) && replacesFolder(target, workdir),
  );
  if (!holder) return undefined;
  const brought = [
    ...placed.flatMap(({ copy, target }) =>
      listEntries(copy).map(({ path, kind }) => ({ path: posix.join(target, path), kind })),
    ),
    ...written.map((path) => ({ path: posix.resolve(workdir, path), kind: 'file' })),
  ];
  // A link may lead to anything in the environment.
  if (
    brought.some(
      ({ path, kind }) => `${path}/`.startsWith(`${wanted}/`) || (kind === 'link' && wanted.startsWith(`${path}/`)),
    )
  )
    return undefined;
  const name = (path: string): string => posix.relative(holder.target, path);
  const held = brought.filter(({ path, kind }) => kind !== 'folder' && path.startsWith(`${holder.target}/`));
  return `runs ${script}, but its (copy …) of ${holder.copy.source} has no ${name(wanted)}. Add that file, or mend the command.${suggest(
    name(wanted),
    held.map(({ path }) => name(path)),
  )}`;
}

/** The changes may come from a stranger's record, so no link among them is followed. */
export function stageChanges(staged: string, changes: FileChange[]): void {
  const nowS = Date.now() / 1000;
  for (const { path, after } of changes) {
    if (!after) continue;
    const inside = path.slice(1);
    if (after.folder) makeFolder(staged, inside);
    else if (after.link !== undefined) makeLink(staged, inside, after.link);
    else {
      writeInside(staged, inside, after.text ?? Buffer.from(after.base64 ?? '', 'base64'));
      chmodSync(join(staged, inside), (after.mode ?? 0o644) & 0o777);
      // A program like make has to find these newer than what the setup has just made.
      const time = after.time === undefined ? nowS + (after.order ?? 0) * ORDER_STEP_S : new Date(after.time);
      lutimesSync(join(staged, inside), time, time);
    }
  }
  settle(staged, false);
}

export function makeFolder(staged: string, path: string): void {
  for (const folder of [...parentsOf(path), path].map((part) => join(staged, part))) {
    if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) continue;
    fse.removeSync(folder);
    fse.mkdirSync(folder);
  }
}

function makeLink(staged: string, path: string, target: string): void {
  makeFolder(staged, posix.dirname(path));
  fse.removeSync(join(staged, path));
  symlinkSync(target, join(staged, path));
}

function stageEntry(staged: string, path: string, { file, kind }: Entry): void {
  if (kind === 'folder') makeFolder(staged, path);
  else if (kind === 'link') makeLink(staged, path, readlinkSync(file));
  else {
    makeFolder(staged, dirname(path));
    fse.removeSync(join(staged, path));
    copyFileSync(file, join(staged, path));
    chmodSync(join(staged, path), kind === 'program' ? 0o755 : 0o644);
  }
}

/** Takes the user's umask and the clock out of a staged folder. */
function settle(path: string, isFresh: boolean): void {
  const stats = lstatSync(path);
  if (stats.isDirectory()) for (const name of readdirSync(path)) settle(join(path, name), isFresh);
  if (stats.isDirectory() || (isFresh && stats.isFile())) chmodSync(path, stats.mode & 0o100 ? 0o755 : 0o644);
  if (isFresh) lutimesSync(path, FILE_TIME, FILE_TIME);
}

/** The first entry is the source itself. A link below it stays a link. */
function listEntries({ source, isWhole }: Pick<Copy, 'source' | 'isWhole'>): Entry[] {
  if (!findStats(source)) throw new SandboxError(`There is no ${source} to copy. Check its path.`);
  const entries: Entry[] = [];
  let bytes = 0;
  const visit = (path: string): void => {
    const file = join(source, path);
    const stats = path === '' ? fse.statSync(file) : lstatSync(file);
    const ofFile = stats.mode & 0o100 ? 'program' : 'file';
    const kind = stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : stats.isFile() ? ofFile : undefined;
    if (!kind || (path !== '' && isRecordOrLedger(file, kind === 'folder'))) return;
    bytes += stats.size;
    if (entries.push({ path, file, kind }) > COPY_LIMITS.entries || bytes > COPY_LIMITS.megabytes * MEGABYTE)
      throw new SandboxError(
        `${source} has more than the limit of ${COPY_LIMITS.entries} files or ${COPY_LIMITS.megabytes} MB for a copy. Put it into an image, or (mount …) it.`,
      );
    for (const name of kind === 'folder' ? readdirSync(file).sort() : [])
      if (isWhole || !isEnvFile(name)) visit(posix.join(path, name));
  };
  visit('');
  return entries;
}

/** The first of a sweep's copied files or folders that is no longer as it was. */
export function findChangedCopy(base: string, stamps: Record<string, string>): string | undefined {
  return Object.keys(stamps).find((path) => {
    const source = resolve(base, path);
    return !findStats(source) || hashCopy({ source, isWhole: true }) !== stamps[path];
  });
}
