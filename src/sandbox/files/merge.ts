import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isPlainPath } from '../../base/folder.js';
import { sha256 } from '../../base/hash.js';

/** One file's hash before and after. Null means that there is no such file. */
export type Change = { path: string; before: string | null; after: string | null };

/** The paths that are not as the changes expect. Once a merge has begun, some may have been changed already. */
export function conflictsIn(folder: string, changes: Change[], hasBegun: boolean): string[] {
  const conflicts = changes.filter(({ path, before, after }) => {
    const now = hashNow(folder, path);
    return now !== before && !(hasBegun && now === after);
  });
  return conflicts.map(({ path }) => path);
}

/** Renames each file into place whole. Doing it again finishes what a crash cut short, and changes nothing else. */
export function merge(folder: string, changes: Change[], contentOf: (path: string) => string | null): void {
  for (const { path, before, after } of changes) {
    if (hashNow(folder, path) === after) continue;
    const file = join(folder, path);
    const content = contentOf(path);
    if (content === null) {
      rmSync(file);
      continue;
    }
    const partial = join(dirname(file), `.sim-agent-${after?.slice(0, 16)}`);
    mkdirSync(dirname(file), { recursive: true });
    rmSync(partial, { force: true });
    writeFileSync(partial, content, { flag: 'wx', flush: true });
    if (before !== null) chmodSync(partial, statSync(file).mode);
    renameSync(partial, file);
  }
}

/** Undefined, which equals no hash, for a path that is or goes through a link. */
function hashNow(folder: string, path: string): string | null | undefined {
  if (!isPlainPath(folder, path)) return undefined;
  return existsSync(join(folder, path)) ? sha256(readFileSync(join(folder, path))) : null;
}
