// Reads and writes folders that a command or a model may have filled with links. Nothing here follows one.

import { chmodSync, lstatSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export type Wanted = (path: string, isFolder: boolean) => boolean;

/** The files and links below a folder, in a fixed order. */
export function* walk(root: string, wanted: Wanted = () => true, below = ''): Generator<string> {
  const entries = readdirSync(join(root, below), { withFileTypes: true }).sort((left, right) =>
    left.name < right.name ? -1 : 1,
  );
  for (const entry of entries) {
    const path = below + entry.name;
    if (entry.name === '.git' || !wanted(path, entry.isDirectory())) continue;
    if (entry.isDirectory()) yield* walk(root, wanted, `${path}/`);
    else if (entry.isFile() || entry.isSymbolicLink()) yield path;
  }
}

/** The folders that lead to a path: `a` and `a/b` for `a/b/c`. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Whether each part of a path that exists is a real folder, and its end a plain file. */
export function isPlainPath(root: string, path: string): boolean {
  const stats = (part: string): ReturnType<typeof lstatSync> => lstatSync(join(root, part), { throwIfNoEntry: false });
  return parentsOf(path).every((parent) => stats(parent)?.isDirectory() ?? true) && (stats(path)?.isFile() ?? true);
}

/** Writes or, for null, deletes a file in a private folder, in place of whatever stands in its way. */
export function writeInside(root: string, path: string, content: string | Buffer | null): void {
  for (const parent of parentsOf(path).map((part) => join(root, part))) {
    if (lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) continue;
    if (content === null) return;
    rmSync(parent, { force: true });
    mkdirSync(parent);
  }
  const file = join(root, path);
  if (content === null || !lstatSync(file, { throwIfNoEntry: false })?.isFile())
    rmSync(file, { recursive: true, force: true });
  if (content !== null) writeFileSync(file, content);
}

export function removeFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // A command may have taken away the right to enter what it made.
    openUp(folder);
    rmSync(folder, { recursive: true, force: true });
  }
}

export function openUp(folder: string): void {
  chmodSync(folder, 0o755);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) openUp(join(folder, entry.name));
}
