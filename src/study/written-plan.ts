// A variant's plan as files of its own, in another folder.

import { existsSync, statSync } from 'node:fs';
import { basename, isAbsolute, join, posix, resolve } from 'node:path';
import fse from 'fs-extra';
import type { Compiled } from '../compiler/compiled.js';
import { withModulePath } from '../models/providers/providers.js';
import { quoted } from '../syntax/print.js';
import { portablePath } from '../syntax/sources.js';

/** The path of a plan from the nearest folder that holds all its files. */
export function planPathOf({ document, sources }: Compiled): string {
  const paths = [...sources.list().map(({ path }) => path), ...sources.folders].filter((path) => !isAbsolute(path));
  const climbs = Math.max(0, ...paths.map((path) => path.split('/').filter((part) => part === '..').length));
  return portablePath(resolve(sources.folder, '../'.repeat(climbs)), join(sources.folder, basename(document.file)));
}

/** The files that a plan names, in a folder where they keep their places relative to it. */
export class WrittenPlan {
  /** That of the plan itself. Like all paths here, it starts at the study that names it. */
  readonly path: string;

  constructor(
    private readonly compiled: Compiled,
    folder: string,
  ) {
    this.path = posix.join(folder, planPathOf(compiled));
  }

  /** `path` is as the plan names it. */
  locate(path: string): string {
    return isAbsolute(path) ? path : posix.join(posix.dirname(this.path), path);
  }

  /** `edited` has texts in place of some of them. */
  listFiles(edited: Record<string, string>): [path: string, text: string][] {
    return this.listSources().map(({ path, text }) => [this.locate(path), edited[path] ?? text]);
  }

  /** The field with which a variant gives the plan the model that it ran on, if that was not its own. */
  writeModelField(): string | undefined {
    const { model } = this.compiled;
    return typeof model === 'string'
      ? `(model ${quoted(withModulePath(model, (path) => this.locate(path)))})`
      : undefined;
  }

  /** Once the files are in `home`. */
  finish(home: string): void {
    const { sources } = this.compiled;
    // A program's script has to stay executable.
    for (const { path } of this.listSources().filter((source) => existsSync(resolve(sources.folder, source.path))))
      fse.chmodSync(join(home, this.locate(path)), statSync(resolve(sources.folder, path)).mode | 0o600);
    // A workspace or a mount may be large, so it is linked.
    for (const path of sources.folders) {
      const link = join(home, this.locate(path));
      if (!isAbsolute(path) && !existsSync(link))
        fse.ensureSymlinkSync(resolve(sources.folder, path), link, 'junction');
    }
  }

  private listSources(): { path: string; text: string }[] {
    return this.compiled.sources.list().filter(({ path }) => !isAbsolute(path));
  }
}
