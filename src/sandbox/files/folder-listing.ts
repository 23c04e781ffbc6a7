// What a user's folder holds that may decide a result.

import { existsSync, fstatSync, lstatSync, readdirSync, realpathSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { findStats } from '../../base/files.js';
import { type Wanted, walk } from '../../base/folder.js';
import { isInside } from '../../base/paths.js';
import { isRecordOrLedger } from '../../journal/folders.js';

/** A `link` is used where it lies: installed packages, a link to a folder, or a socket. */
export type Entry = { path: string; kind: 'file' | 'folder' | 'link'; stats: Stats };

const LITTER = /^(\.git|__pycache__|\.(pytest|mypy|ruff)_cache|\.DS_Store|.*\.swp|nohup\.out)$/;
const SECRETS = /^\.env(\..*)?$/;
const PACKAGES = ['node_modules', 'site-packages'];
const PACKAGE_MARKS = ['pyvenv.cfg', 'conda-meta'];

/** Lists folders without their journals, their secrets, and the files that are withheld. */
export class FolderListing {
  private readonly withheld: string[];
  /** A log of this very process grows as it runs. */
  private readonly ownOutput = [1, 2].map((descriptor) => fstatSync(descriptor)).filter((stats) => stats.isFile());

  constructor(withheld: string[]) {
    this.withheld = withheld.map((path) => (existsSync(path) ? realpathSync(path) : path));
  }

  /** All that is below a folder, in a fixed order. Paths are whole. */
  *list(folder: string): Generator<Entry> {
    for (const entry of this.listChildren(folder)) {
      yield entry;
      if (entry.kind === 'folder') yield* this.list(entry.path);
    }
  }

  *listChildren(folder: string): Generator<Entry> {
    for (const name of readdirSync(folder).sort()) {
      const path = join(folder, name);
      const stats = findStats(path);
      if (!stats || this.isLeftOut(path, stats)) continue;
      const isOwnFolder = stats.isDirectory() && !lstatSync(path).isSymbolicLink() && !hasPackages(path);
      yield { path, kind: stats.isFile() ? 'file' : isOwnFolder ? 'folder' : 'link', stats };
    }
  }

  /** Whether a link to this folder would lead to something that is withheld. */
  leadsToWithheld(folder: string): boolean {
    const real = realpathSync(folder);
    return this.withheld.some((path) => isInside(real, path));
  }

  private isLeftOut(path: string, stats: Stats): boolean {
    const name = basename(path);
    if (LITTER.test(name) || this.withheld.includes(realpathSync(path))) return true;
    if (isRecordOrLedger(path, stats.isDirectory())) return true;
    if (stats.isDirectory()) return false;
    return SECRETS.test(name) || this.ownOutput.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino);
  }
}

export function hasPackages(folder: string): boolean {
  return PACKAGES.includes(basename(folder)) || PACKAGE_MARKS.some((mark) => existsSync(join(folder, mark)));
}

/** The files and links below a folder that an agent works on. */
export function walkWithoutRecords(root: string, wanted: Wanted = () => true): Generator<string> {
  return walk(root, (path, isFolder) => wanted(path, isFolder) && !isRecordOrLedger(join(root, path), isFolder));
}
