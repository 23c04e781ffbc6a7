import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { JournalError, SimAgentError } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { isPlainPath, removeFolder, writeInside } from '../../base/folder.js';
import { hashJson, sha256 } from '../../base/hash.js';
import { findMark, RoundTrip, redact } from '../../base/secrets/redaction.js';
import { type Change, conflictsIn, merge } from '../../sandbox/files/merge.js';
import { hashIn, isLink, type Manifest, Snapshot } from '../../sandbox/files/snapshot.js';
import type { EffectEnvironment } from '../effect.js';
import type { Effects } from '../effects.js';
import { performLocal } from '../local-effect.js';
import { scratchOf, type Tree } from './command.js';

/** New contents by path. Null deletes the file. */
export type Edits = ReadonlyMap<string, string | null>;

type Merged = { applied: boolean; conflicts: string[] };

const MAX_SHOWN_MEGABYTES = 16;

/** A user's folder as it stood when a search began. Edits lie over it, and are written only for a command. */
export class Workspace {
  private snapshot: Snapshot | undefined;
  private copy: string | undefined;
  private hash = '';
  manifest: Manifest = {};
  /** The text of the files that the plan shows to its stages. */
  shown: Record<string, string> = {};

  private constructor(
    private readonly folder: string,
    private readonly key: string,
  ) {}

  static async open(
    effects: Effects,
    { path, folder }: { path: string; folder: string },
    globs: string[],
    isShown: (path: string) => boolean,
  ): Promise<Workspace> {
    const workspace = new Workspace(folder, effects.key.text);
    const { manifest, shown } = await performLocal(effects, 'workspace', { files: globs, path }, (outside) => {
      const taken = workspace.take(outside, isShown);
      const text = `(files …) matches no file. Its globs are relative to the workspace, ${path}.`;
      if (globs.length > 0 && Object.keys(taken.shown).length === 0) outside.journal?.append({ text, type: 'warning' });
      return taken;
    });
    const stray = Object.keys(manifest).find((each) => /(^|[\\/])\.\.([\\/]|$)/.test(each));
    if (stray)
      throw new JournalError(
        `The journal lists ${stray}, which is outside the workspace. Restore it from an intact copy.`,
      );
    return Object.assign(workspace, {
      manifest: Object.assign(Object.create(null), manifest),
      shown,
      hash: hashJson(manifest),
    });
  }

  treeWith(edits: Edits): Tree {
    return {
      hash: hashJson([this.hash, this.changesFor(edits)]),
      writeTo: (folder, outside) => {
        this.snapshotIn(outside).copyTo(this.manifest, folder);
        for (const [path, content] of restoreSecrets(edits, folder)) writeInside(folder, path, content);
      },
    };
  }

  /** The edits as a patch that `git apply` takes. */
  patch(effects: Effects, edits: Edits): Promise<string> {
    const changes = this.changesFor(edits);
    return performLocal(effects, 'patch', { changes }, async (outside) => {
      const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
      const patches = changes.map(({ path, before, after }) => {
        const old = before === null ? '' : this.snapshotIn(outside).read(this.manifest, path).toString();
        const [from, to] = [before === null ? '/dev/null' : `a/${path}`, after === null ? '/dev/null' : `b/${path}`];
        return createTwoFilesPatch(from, to, redact(old), edits.get(path) ?? '', undefined, undefined, {
          context: 3,
          headerOptions: FILE_HEADERS_ONLY,
        });
      });
      return patches.join('');
    });
  }

  /** Makes the edits in the real folder. The check is journalled first, so that a resume knows the merge has begun. */
  async apply(effects: Effects, edits: Edits): Promise<Merged> {
    const changes = this.changesFor(edits);
    const checked = (hasBegun: boolean, { journal, sweep }: EffectEnvironment): Merged => {
      const conflicts = sweep
        ? []
        : conflictsIn(this.folder, this.changesFor(restoreSecrets(edits, this.folder)), hasBegun);
      const text = `The winning edits were not applied, since ${conflicts.join(', ')} changed meanwhile. Their patch is in ${join(journal?.folder ?? '', 'patches')}.`;
      if (conflicts.length > 0) journal?.append({ text, type: 'warning' });
      return { applied: !sweep && conflicts.length === 0, conflicts };
    };
    const before = await performLocal(effects, 'check', { changes }, (outside) => checked(false, outside));
    if (!before.applied) return before;
    return performLocal(effects, 'merge', { changes }, async (outside) => {
      await outside.journal?.sync();
      const merged = checked(true, outside);
      if (!merged.applied) return merged;
      const restored = restoreSecrets(edits, this.folder);
      merge(this.folder, this.changesFor(restored), (path) => restored.get(path) ?? null);
      return merged;
    });
  }

  close(): void {
    if (this.copy) removeFolder(this.copy);
  }

  private take(
    outside: EffectEnvironment,
    isShown: (path: string) => boolean,
  ): { manifest: Manifest; shown: Record<string, string> } {
    const snapshot = this.snapshotIn(outside);
    const manifest = snapshot.take();
    const shown: [string, string][] = [];
    let bytes = 0;
    for (const path of Object.keys(manifest).filter((each) => isShown(each) && !isLink(manifest[each]))) {
      const content = snapshot.read(manifest, path);
      if (content.includes(0)) continue;
      bytes += content.length;
      if (bytes > MAX_SHOWN_MEGABYTES * MEGABYTE)
        throw new SimAgentError(`(files …) matches more than the limit of ${MAX_SHOWN_MEGABYTES} MB. Narrow it.`);
      shown.push([path, content.toString()]);
    }
    return { manifest, shown: Object.fromEntries(shown) };
  }

  private changesFor(edits: Edits): Change[] {
    const changes = [...edits].map(([path, content]) => ({
      after: content === null ? null : sha256(content),
      before: hashIn(this.manifest[path]),
      path,
    }));
    return changes
      .filter(({ before, after }) => before !== after)
      .sort((left, right) => (left.path < right.path ? -1 : 1));
  }

  private snapshotIn(outside: EffectEnvironment): Snapshot {
    this.copy ??= join(scratchOf(outside), `workspace-${sha256(this.key).slice(0, 12)}`);
    this.snapshot ??= new Snapshot(this.folder, this.copy);
    return this.snapshot;
  }
}

/** A model is shown a file with its secrets redacted. Each edit gets back those that its own file in this folder has. */
function restoreSecrets(edits: Edits, folder: string): Edits {
  const restore = (path: string, content: string): string => {
    if (!findMark(content) || !isPlainPath(folder, path) || !existsSync(join(folder, path))) return content;
    const trip = new RoundTrip();
    trip.redact(readFileSync(join(folder, path), 'utf8'));
    return trip.restore(content);
  };
  return new Map([...edits].map(([path, content]) => [path, content && restore(path, content)]));
}
