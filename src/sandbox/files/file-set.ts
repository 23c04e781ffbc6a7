import { isUtf8 } from 'node:buffer';
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { isPlainPath, openUp, writeInside } from '../../base/folder.js';

type FileEntry = { text?: string; base64?: string; canRun?: true; link?: string; folder?: true };

/** A small folder as JSON, by path. */
export type FileSet = Record<string, FileEntry>;
export type FileChanges = Record<string, FileEntry | null>;

const FILE_SET_LIMITS = { entries: 2000, megabytes: 16 };

export function writeFileSet(root: string, files: FileSet): void {
  for (const [path, { text, base64, canRun, link, folder }] of Object.entries(files)) {
    // The entries may come from a journal, so none is trusted to stay inside.
    if (path.split('/').includes('..') || !isPlainPath(root, path)) continue;
    if (folder) mkdirSync(join(root, path), { recursive: true });
    else if (link !== undefined) symlinkSync(link, join(root, path));
    else writeInside(root, path, text ?? Buffer.from(base64 ?? '', 'base64'));
    if (canRun) chmodSync(join(root, path), 0o755);
  }
}

/** Null if the folder is past the limits, or cannot be read whole. */
export function changesIn(root: string, before: FileSet): FileChanges | null {
  const now = new Map<string, FileEntry>();
  let bytes = 0;
  try {
    openUp(root);
    const folders = [''];
    for (const folder of folders) {
      for (const name of readdirSync(join(root, folder)).sort()) {
        const [path, file] = [folder + name, join(root, folder, name)];
        const stats = lstatSync(file);
        bytes += stats.isFile() ? stats.size : 0;
        if (now.size >= FILE_SET_LIMITS.entries || bytes > FILE_SET_LIMITS.megabytes * MEGABYTE) return null;
        if (stats.isDirectory()) folders.push(`${path}/`);
        if (stats.isDirectory()) now.set(path, { folder: true });
        else if (stats.isSymbolicLink()) now.set(path, { link: readlinkSync(file) });
        else if (stats.isFile())
          now.set(path, { ...contentOf(file), ...((stats.mode & 0o100) !== 0 && { canRun: true }) });
      }
    }
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return null;
  }
  const changed = [...now].filter(
    ([path, entry]) => !Object.hasOwn(before, path) || JSON.stringify(before[path]) !== JSON.stringify(entry),
  );
  return Object.fromEntries([
    ...changed,
    ...Object.keys(before).flatMap((path) => (now.has(path) ? [] : [[path, null]])),
  ]);
}

export function withChanges(files: FileSet, changes: FileChanges): FileSet {
  const kept = Object.entries({ ...files, ...changes }).filter((pair): pair is [string, FileEntry] => pair[1] !== null);
  return Object.fromEntries(kept.sort(([left], [right]) => (left < right ? -1 : 1)));
}

function contentOf(file: string): FileEntry {
  chmodSync(file, 0o600);
  const content = readFileSync(file);
  return isUtf8(content) ? { text: content.toString() } : { base64: content.toString('base64') };
}
