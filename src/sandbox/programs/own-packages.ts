// An installed package may only point back at the user's own code. A trial has to get its copy of that code.

import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { findStats } from '../../base/files.js';

/** Where the links lead that npm makes for a workspace, in a `node_modules` or in one of its scopes. */
export function listLinkedPackages(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return findStats(path) ? [realpathSync(path)] : [];
    return entry.isDirectory() && entry.name.startsWith('@') ? listLinkedPackages(path) : [];
  });
}

/** The folders that `pip install -e` has put on a virtual environment's path. */
export function listEditablePaths(environment: string): string[] {
  const list = (folder: string): string[] =>
    findStats(folder)?.isDirectory() ? readdirSync(folder).map((name) => join(folder, name)) : [];
  return [...list(join(environment, 'lib')), join(environment, 'Lib')]
    .flatMap((folder) => list(join(folder, 'site-packages')))
    .filter((file) => file.endsWith('.pth'))
    .flatMap((file) => readFileSync(file, 'utf8').split(/\r?\n/).filter(isAbsolute));
}
