import { dirname, posix, sep } from 'node:path';

/** Whether a path is the folder, or lies below it. */
export function isInside(folder: string, path: string): boolean {
  return (path + sep).startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function listAncestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [] : [parent, ...listAncestors(parent)];
}

/** The lowest folder that holds all of these paths: `start`, or one above it. */
export function findCommonFolder(start: string, paths: string[]): string {
  const folders = [start, ...listAncestors(start)];
  return folders.find((folder) => paths.every((path) => isInside(folder, path))) ?? (folders.at(-1) as string);
}

/** A path as a user wrote it, with either kind of slash. */
export function normalisePath(text: string): string {
  return posix.normalize(text.replaceAll('\\', '/'));
}
