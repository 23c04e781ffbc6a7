// What a user's folder holds that may decide a result.

import { existsSync, fstatSync, lstatSync, readdirSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findStats } from '../../base/files.js';
import { LEDGER_FILE } from '../../base/folder.js';
import { isInside } from '../../base/paths.js';
import { EVENTS_FILE, MAIN_COPY } from '../../journal/format.js';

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
    if (stats.isDirectory()) return isRecord(path);
    if (name === LEDGER_FILE) return readdirSync(dirname(path)).some((each) => isRecord(join(dirname(path), each)));
    return SECRETS.test(name) || this.ownOutput.some(({ dev, ino }) => dev === stats.dev && ino === stats.ino);
  }
}

export function hasPackages(folder: string): boolean {
  return PACKAGES.includes(basename(folder)) || PACKAGE_MARKS.some((mark) => existsSync(join(folder, mark)));
}

/** A record that is just being begun has only its name to show for it. */
function isRecord(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  return (
    /^(run|sweep|optimize)_\d{8}_\d{6}(_\d+)?$/.test(basename(folder)) ||
    (has(EVENTS_FILE) && Object.values(MAIN_COPY).some(has))
  );
}
