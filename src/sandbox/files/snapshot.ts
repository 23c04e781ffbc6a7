import { spawnSync } from 'node:child_process';
import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { isPlainPath, parentsOf } from '../../base/folder.js';
import { sha256 } from '../../base/hash.js';
import { isEnvFile } from '../../base/secrets/environment.js';
import { walkWithoutRecords } from './folder-listing.js';

const MAX_FILES = 100_000;
const MAX_MEGABYTES = 2000;

/** A folder as it stood. For each path: the hash of a file, with ` x` after it if it can be run, or `-> TARGET`. */
export type Manifest = Record<string, string>;

export const isLink = (entry: string | undefined): boolean => entry?.startsWith('-> ') ?? false;
export const hashIn = (entry: string | undefined): string | null => entry?.slice(0, 64) ?? null;

/** A private copy of a user's folder, from which the folder of each command is made. */
export class Snapshot {
  private isWhole = false;

  constructor(
    private readonly source: string,
    private readonly copy: string,
  ) {}

  take(): Manifest {
    const paths: string[] = [];
    let bytes = 0;
    for (const path of walkWithoutRecords(this.source, notIgnoredIn(this.source))) {
      // A model's code runs on the copy.
      if (isEnvFile(basename(path))) continue;
      bytes += lstatSync(join(this.source, path)).size;
      if (paths.push(path) <= MAX_FILES && bytes <= MAX_MEGABYTES * MEGABYTE) continue;
      throw new SimAgentError(
        `The workspace ${this.source} has more than the limit of ${MAX_FILES} files or ${MAX_MEGABYTES} MB. Have git ignore some, or (mount …) them.`,
      );
    }
    const manifest = Object.fromEntries(paths.map((path) => [path, this.keep(path)]));
    this.isWhole = true;
    return manifest;
  }

  /** A resumed run has lost its copy, and takes each file again, if that is still as it was. */
  read(manifest: Manifest, path: string): Buffer {
    const file = join(this.copy, path);
    if (!this.isWhole && !existsSync(file)) {
      const isThere = isPlainPath(this.source, path) && existsSync(join(this.source, path));
      if (!isThere || this.keep(path) !== manifest[path])
        throw new SimAgentError(
          `${join(this.source, path)} has changed since the search began. Undo that and resume, or fork the run.`,
        );
    }
    return readFileSync(file);
  }

  copyTo(manifest: Manifest, folder: string): void {
    const entries = Object.entries(manifest);
    if (!this.isWhole) for (const [path, entry] of entries) if (!isLink(entry)) this.read(manifest, path);
    this.isWhole = true;
    for (const parent of new Set(entries.flatMap(([path]) => parentsOf(path)))) mkdirSync(join(folder, parent));
    for (const [path, entry] of entries) {
      if (isLink(entry)) symlinkSync(entry.slice(3), join(folder, path));
      else copyFileSync(join(this.copy, path), join(folder, path), constants.COPYFILE_FICLONE);
    }
  }

  private keep(path: string): string {
    const file = join(this.source, path);
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return `-> ${readlinkSync(file)}`;
    const bytes = readFileSync(file);
    const canRun = (stats.mode & 0o100) !== 0;
    mkdirSync(dirname(join(this.copy, path)), { recursive: true });
    writeFileSync(join(this.copy, path), bytes, { mode: canRun ? 0o755 : 0o644 });
    return sha256(bytes) + (canRun ? ' x' : '');
  }
}

/** In a git checkout, what git tracks or could. A plain folder has no such list. */
function notIgnoredIn(folder: string): ((path: string) => boolean) | undefined {
  const git = (...args: string[]): ReturnType<typeof spawnSync> =>
    spawnSync('git', ['-c', 'core.fsmonitor=false', ...args], { cwd: folder, maxBuffer: 256 * MEGABYTE });
  const { status, stdout, stderr, error } = git('ls-files', '-z', '--cached', '--others', '--exclude-standard');
  if (status !== 0 && existsSync(join(folder, '.git'))) {
    throw new SimAgentError(
      `git cannot list the files of ${folder} (${error?.message ?? String(stderr).trim()}), so what it ignores is unknown. Mend that first.`,
    );
  }
  if (status !== 0 || git('check-ignore', '-q', '.').status === 0) return undefined;
  const listed = new Set(
    String(stdout)
      .split('\0')
      .map((path) => path.replace(/\/$/, '')),
  );
  const leadsThere = new Set([...listed].flatMap(parentsOf));
  // A submodule is listed as one path.
  return (path) => listed.has(path) || leadsThere.has(path) || parentsOf(path).some((parent) => listed.has(parent));
}
