import { lstatSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve, sep } from 'node:path';
import fse from 'fs-extra';
import { JournalError } from '../base/errors.js';
import { MAX_SOURCE_MEGABYTES, readText } from '../base/files.js';
import { sha256 } from '../base/hash.js';
import type { PlanText } from '../compiler/compiled.js';
import type { StartEvent } from '../journal/events.js';
import { sweepAround } from '../journal/folders.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import { isModulePath, portablePath } from '../syntax/sources.js';

const MAIN_COPY = { start: 'plan.sexpr', sweep: 'experiment.sexpr' };

/** Lists a plan's files for the first event. Their copies keep their places relative to each other. */
export function listSources({ sources }: PlanText): StartEvent['sources'] {
  const files = sources.list().map(({ path }) => resolve(sources.folder, path));
  let root = sources.folder;
  while (root !== dirname(root) && files.some((file) => !file.startsWith(root + sep))) root = dirname(root);
  return sources.list().map(({ path, hash, text, imports }) => ({
    copy: `sources/${portablePath(root, resolve(sources.folder, path))}`,
    hash,
    imports,
    path,
    // A replay needs the templates, and never the modules or what they read.
    text: isModulePath(path) || imports || !sources.isReadAsText(path) ? undefined : text,
  }));
}

export function writeCopies(
  folder: string,
  { document, sources }: PlanText,
  { type, sources: listed }: Pick<StartEvent | SweepEvent, 'type' | 'sources'>,
): void {
  // A sweep keeps one copy for all of its trials.
  if (sweepAround(folder)) return;
  writeFileSync(join(folder, MAIN_COPY[type]), document.text);
  for (const { path, copy } of listed) fse.outputFileSync(join(folder, copy), sources.load(path).text);
}

/** People read the copies, so one that is there must be what ran. */
export function checkCopies(folder: string, { type, plan, sources }: StartEvent | SweepEvent): void {
  for (const { copy, hash } of [{ copy: MAIN_COPY[type], hash: sha256(plan.text) }, ...sources]) {
    if (!isPlainFileInside(folder, copy)) continue;
    const file = join(folder, copy);
    if (sha256(readText(file, MAX_SOURCE_MEGABYTES)) === hash) continue;
    throw new JournalError(`${file} was changed after the run. Restore it, or try a changed plan with --plan.`);
  }
}

/** A stranger's journal must not lead a replay out of its folder, by a path or by a link. */
function isPlainFileInside(folder: string, path: string): boolean {
  const parts = path.split('/');
  return parts.every((part, index) => {
    if (part === '..' || /[\\\0]/.test(part) || part.length > 255) return false;
    const stats = lstatSync(join(folder, ...parts.slice(0, index + 1)), { throwIfNoEntry: false });
    return index === parts.length - 1 ? stats?.isFile() : stats?.isDirectory();
  });
}
