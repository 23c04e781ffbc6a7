// What the agents changed in their environment, as a diff and as files.

import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import fse from 'fs-extra';
import { SimAgentError } from '../../base/errors.js';
import { fileError } from '../../base/files.js';
import { parentsOf, writeInside } from '../../base/folder.js';
import type { EnvironmentEvent, FileChange, FileEntry } from '../../journal/schemas/environment-event.js';
import type { RunTrace } from './trace.js';

/** Two texts that differ in more lines than this are shown as replaced whole. */
const MAX_EDITS = 2000;

export function describeChanges({
  image,
  changes,
  isWhole,
  running,
}: EnvironmentEvent): NonNullable<RunTrace['environment']> {
  const parents = new Set(changes.flatMap(({ path }) => parentsOf(path)));
  const shown = changes.filter(
    (each) => isWorthShowing(each) && !(each.after?.folder && !each.before && parents.has(each.path)),
  );
  return { image, running, isWhole, changed: shown.map(({ path }) => path), diff: shown.map(describeChange).join('') };
}

/** Writes each file that is new or changed below `dir`, at its whole path. A link could lead out of it, and is left out. */
export function writeChangedFiles({ changes }: EnvironmentEvent, dir: string): string[] {
  const files = changes.filter(isWorthShowing).filter(({ after }) => (after?.text ?? after?.base64) !== undefined);
  try {
    if (existsSync(dir) && readdirSync(dir).length > 0)
      throw new SimAgentError(`${dir} is not empty, and nothing is written over. Give --files a new folder.`);
    fse.ensureDirSync(dir);
    for (const { path, after } of files) {
      // On Windows a backslash would start a folder.
      const inside = path.slice(1).replaceAll('\\', '_');
      writeInside(dir, inside, after?.text ?? Buffer.from(after?.base64 ?? '', 'base64'));
      if ((after?.mode ?? 0) & 0o100) chmodSync(join(dir, inside), 0o755);
    }
  } catch (error) {
    throw error instanceof SimAgentError ? error : fileError('write to', dir, error);
  }
  return files.map(({ path }) => path);
}

/** A file that has only a new time is not, and neither is what Python compiles. */
function isWorthShowing({ path, before, after }: FileChange): boolean {
  const isSame = after?.text !== undefined && before?.text === after.text && before.mode === after.mode;
  return !isSame && !path.includes('/__pycache__');
}

function describeChange({ path, before, after }: FileChange): string {
  const quote = (name: string): string => (/[\p{Cc}"]/u.test(name) ? JSON.stringify(name) : name);
  const [old, now] = [before ? before.text : '', after ? after.text : ''];
  if (old === undefined || now === undefined || old === now)
    return `# ${quote(path)}: ${describeEntry(before)} -> ${describeEntry(after)}\n`;
  const [from, to] = [before ? `a${path}` : '/dev/null', after ? `b${path}` : '/dev/null'];
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  const patch = (left: string, right: string): string | undefined =>
    createTwoFilesPatch(from, to, left, right, undefined, undefined, { ...options, maxEditLength: MAX_EDITS });
  return patch(old, now) ?? `--- ${quote(from)}\n+++ ${quote(to)}\n${replaceWhole(old, now)}`;
}

function replaceWhole(old: string, now: string): string {
  const [before = [], after = []] = [old, now].map((text) => (text === '' ? [] : text.replace(/\n$/, '').split('\n')));
  const head = `@@ -${Math.min(1, before.length)},${before.length} +${Math.min(1, after.length)},${after.length} @@`;
  return `${[head, ...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)].join('\n')}\n`;
}

function describeEntry(entry: FileEntry | null): string {
  if (!entry) return 'nothing';
  if (entry.link !== undefined) return `a link to ${JSON.stringify(entry.link)}`;
  const bytes = entry.bytes ?? Buffer.byteLength(entry.text ?? entry.base64 ?? '', entry.base64 ? 'base64' : 'utf8');
  if (entry.mode === undefined) return 'something';
  return `${entry.folder ? 'a folder' : `a file of ${bytes} bytes`} with mode ${entry.mode.toString(8)}`;
}
