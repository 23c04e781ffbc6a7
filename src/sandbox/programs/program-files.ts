import {
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, extname, join, parse, resolve } from 'node:path';
import { parse as parseEnv } from 'dotenv';
import { SimAgentError } from '../../base/errors.js';
import { findStats } from '../../base/files.js';
import { findCommonFolder, isInside, listAncestors } from '../../base/paths.js';
import { FatalStop } from '../../base/stop.js';
import type { Stamps } from '../../journal/schemas/event-fields.js';
import { FolderListing } from '../files/folder-listing.js';
import { EMPTY, MAX_COPIED_BYTES, stampChunks } from '../files/stamps.js';
import { listEditablePaths, listLinkedPackages } from './own-packages.js';

/** Of a folder above the plan's with more entries than this, only what Node looks for is linked. */
const MAX_NEIGHBOURS = 500;
const NODE_NAMES = ['node_modules', 'package.json'];

/**
 * The folders from which a sweep's programs run, as they were when it began. It lays them out under any root, each at
 * its own whole path. What lies beside and above them is linked, so that a relative path leads where it did.
 */
export class ProgramFiles {
  /** The lowest folder that holds the study and all of these. */
  readonly home: string;
  /** The names of the files and the variables that a program will not find. */
  readonly leftOut: string[];
  /** Those of the copied folders from which Python would import, wherever it runs. */
  readonly editablePaths: string[] = [];
  private readonly listing: FolderListing;
  private readonly copied: string[];
  private readonly folders = new Set<string>();
  private readonly files = new Map<string, { bytes: Buffer; mode: number; mtimeMs: number }>();
  /** Each link's place, and the real path that it stands for. */
  private readonly links = new Map<string, string>();
  /** The time of each file that is too large to copy. */
  private readonly largeFiles = new Map<string, number>();

  constructor(base: string, { programs, withheld }: Stamps) {
    this.listing = new FolderListing(withheld.map((path) => resolve(base, path)));
    this.leftOut = ['.git', ...withheld.map((path) => basename(path)).filter(extname)];
    this.copied = Object.keys(programs).map((path) => resolve(base, path));
    this.home = findCommonFolder(base, this.copied);
    for (const [path, stamps] of Object.entries(programs)) this.addFolder(resolve(base, path), stamps);
    const above = new Set(this.copied.flatMap(listAncestors));
    for (const folder of above) this.addNeighbours(folder, above);
  }

  layOut(root: string): void {
    for (const folder of this.folders) mkdirSync(placeUnder(root, folder), { recursive: true });
    for (const [path, { bytes, mode, mtimeMs }] of this.files) {
      writeFileSync(placeUnder(root, path), bytes, { mode });
      // Tools like make go by which file is newer.
      utimesSync(placeUnder(root, path), mtimeMs / 1000, mtimeMs / 1000);
    }
    for (const [path, target] of this.links) {
      symlinkSync(this.hasCopyOf(target) ? placeUnder(root, target) : target, placeUnder(root, path), 'junction');
    }
    // Libraries look for this in one folder after the other, upwards, and would come to the user's own.
    writeFileSync(join(root, '.env'), '');
  }

  hasCopyOf(path: string): boolean {
    return this.files.has(path) || (this.folders.has(path) && this.copied.some((folder) => isInside(folder, path)));
  }

  /** All trials share the large files, so none may write to one. */
  checkLargeFiles(): void {
    for (const [file, mtimeMs] of this.largeFiles) {
      if (findStats(file)?.mtimeMs === mtimeMs) continue;
      throw new FatalStop(
        'source_changed',
        `${file} has changed since the sweep began. It is too large for each trial to get a copy, so a program that writes to it has to copy it first. Restore it, and fork the sweep.`,
      );
    }
  }

  private addFolder(folder: string, stamps: Record<string, string>): void {
    const entries = [...this.listing.list(folder)];
    for (const path of [folder, ...entries.flatMap(({ path, kind }) => (kind === 'folder' ? path : []))]) {
      this.folders.add(path);
      this.leftOut.push(...listEnvNames(path));
    }
    for (const { path, kind } of entries) if (kind === 'link') this.addLink(path);
    for (const [name, stamp] of Object.entries(stamps)) {
      const file = resolve(folder, name);
      if (!isInside(folder, file)) throw new SimAgentError(`The record lists ${name}, which is outside ${folder}.`);
      this.folders.add(dirname(file));
      this.addFile(file, stamp);
    }
  }

  private addFile(file: string, stamp: string): void {
    const { size = 0, mode = 0o644, mtimeMs = 0 } = findStats(file) ?? {};
    if (stamp !== EMPTY && size > MAX_COPIED_BYTES) {
      this.links.set(file, realpathSync(file));
      this.largeFiles.set(file, mtimeMs);
      return;
    }
    const bytes = stamp === EMPTY ? Buffer.alloc(0) : readFileSync(file);
    if (stampChunks([bytes]) !== stamp)
      throw new SimAgentError(`${file} is being written, and each trial gets a copy of it. Move it to another folder.`);
    this.files.set(file, { bytes, mode, mtimeMs });
  }

  private addNeighbours(folder: string, above: Set<string>): void {
    try {
      this.leftOut.push(...listEnvNames(folder));
      const paths =
        readdirSync(folder).length > MAX_NEIGHBOURS
          ? NODE_NAMES.map((name) => join(folder, name)).filter(findStats)
          : [...this.listing.listChildren(folder)].map(({ path }) => path);
      for (const path of paths) if (!above.has(path) && !this.copied.includes(path)) this.addLink(path);
    } catch {
      // A folder above the study need not be readable.
    }
  }

  /** A folder that leads to what is withheld, or back to what is copied, is linked child by child. */
  private addLink(path: string): void {
    const real = realpathSync(path);
    const isFolder = statSync(real).isDirectory() && !this.hasCopyOf(real);
    const isOwn = (target: string): boolean => this.hasCopyOf(target);
    if (isFolder && findStats(join(real, 'pyvenv.cfg')))
      this.editablePaths.push(...listEditablePaths(real).filter(isOwn));
    const hasOwnPackages =
      isFolder && /^(node_modules|@.*)$/.test(basename(path)) && listLinkedPackages(real).some(isOwn);
    if (!hasOwnPackages && !(isFolder && this.listing.leadsToWithheld(real))) this.links.set(path, real);
    else if (!isInside(real, dirname(path))) {
      this.folders.add(path);
      for (const child of this.listing.listChildren(path)) this.addLink(child.path);
    }
  }
}

/** The name of a folder's `.env`, if it has one, and those of its variables. A crash for want of one is known by them. */
function listEnvNames(folder: string): string[] {
  const file = join(folder, '.env');
  return findStats(file)?.isFile() ? ['.env', ...Object.keys(parseEnv(readFileSync(file)))] : [];
}

export function placeUnder(root: string, path: string): string {
  return join(root, path.slice(parse(path).root.length));
}
