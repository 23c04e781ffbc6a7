import { readdirSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, posix, relative, resolve, sep } from 'node:path';
import { JournalError, SimAgentError } from '../base/errors.js';
import { cleanText, findStats, MAX_SOURCE_MEGABYTES, readText } from '../base/files.js';
import { hashJson, sha256 } from '../base/hash.js';
import type { Module } from '../base/modules.js';
import { noteSecrets } from '../base/secrets/environment.js';

/** A file that a plan names, or that one of its modules imports. */
export type Source = {
  /** Relative to the plan's folder. */
  path: string;
  hash: string;
  text: string;
  /** Only a module has these. */
  imports?: string[];
};

export function isModulePath(path: string): boolean {
  return /\.(ts|mts|js|mjs)$/i.test(path);
}

/** The files that a plan uses, each read once: from its folder, or from a journal's record of them. */
export class Sources {
  private readonly used = new Map<string, Source>();
  /** The folders that the plan names, which are too large to keep. */
  readonly folders = new Set<string>();
  private readonly readAsText = new Set<string>();

  constructor(
    readonly folder: string,
    /** Gives the files of a journal's record, and then the disk is never touched. */
    private readonly recorded?: (path: string) => Source,
    /** Texts that take the place of files, by their whole paths. */
    private readonly given = new Map<string, string>(),
  ) {
    // Every plan and study begins here, before any of its hooks or programs can run.
    if (!recorded) noteSecrets(folder);
  }

  /** The same, with these texts in place of the files that they are named after. */
  with(texts: Record<string, string> = {}): Sources {
    const entries = Object.entries(texts).map(([path, text]): [string, string] => [
      resolve(this.folder, path),
      cleanText(text),
    ]);
    return new Sources(this.folder, this.recorded, new Map([...this.given, ...entries]));
  }

  /** For the files that the plan at this path names. */
  beside(path: string): Sources {
    return new Sources(dirname(resolve(this.folder, path)), undefined, this.given);
  }

  static recorded(folder: string, sources: (Omit<Source, 'text'> & { text?: string })[]): Sources {
    const byPath = new Map(sources.map((source) => [source.path, source]));
    return new Sources(folder, (path) => {
      const source = byPath.get(path);
      if (!source) throw new JournalError(`The journal has no record of ${path}.`);
      return { ...source, text: source.text ?? '' };
    });
  }

  /** For an inner plan at this path. Its files are among this plan's. */
  within(path: string): Sources {
    return new InnerSources(this, posix.dirname(path));
  }

  /** A file, or the files of a folder. A record gives none, since what is only hashed plays no part in a replay. */
  filesAt(path: string): string[] {
    if (this.recorded) return [];
    if (!findStats(resolve(this.folder, path))?.isDirectory()) return [path];
    const names = readdirSync(resolve(this.folder, path)).filter(
      (name) => !/^(\.|__pycache__$|node_modules$)/.test(name),
    );
    return names.sort().flatMap((name) => this.filesAt(posix.join(path, name)));
  }

  /** A file whose text the compiler uses. */
  read(path: string): Source {
    this.readAsText.add(path);
    return this.load(path);
  }

  isReadAsText(path: string): boolean {
    return this.readAsText.has(path);
  }

  /** A file that only has to be hashed and archived. */
  load(path: string): Source {
    const source = this.used.get(path) ?? this.recorded?.(path) ?? this.givenAt(path) ?? readSource(this.folder, path);
    this.used.set(path, source);
    return source;
  }

  hasFile(path: string): boolean {
    return findStats(resolve(this.folder, path))?.isFile() === true;
  }

  isFolder(path: string): boolean {
    return findStats(resolve(this.folder, path))?.isDirectory() === true;
  }

  /** The same for a folder that the plan names. A record takes it on trust. */
  hasFolder(path: string): boolean {
    this.folders.add(path);
    return this.recorded !== undefined || this.isFolder(path);
  }

  /** `dependsOn` has the files that it reads without importing them. */
  module(path: string, dependsOn: string[] = []): Module {
    const closure = new Set([path, ...dependsOn]);
    for (const member of closure) for (const imported of this.load(member).imports ?? []) closure.add(imported);
    const files = [...closure].map((member) => ({ file: resolve(this.folder, member), hash: this.load(member).hash }));
    return { path, file: resolve(this.folder, path), hash: hashJson(files.map(({ hash }) => hash)), files };
  }

  list(): Source[] {
    return [...this.used.values()];
  }

  private givenAt(path: string): Source | undefined {
    const text = this.given.get(resolve(this.folder, path));
    return text === undefined ? undefined : { path, hash: sha256(text), text };
  }
}

class InnerSources extends Sources {
  constructor(
    private readonly outer: Sources,
    private readonly prefix: string,
  ) {
    super(resolve(outer.folder, prefix));
  }

  override read(path: string): Source {
    return { ...this.outer.read(this.outerPath(path)), path };
  }

  override load(path: string): Source {
    return { ...this.outer.load(this.outerPath(path)), path };
  }

  override hasFolder(path: string): boolean {
    return this.outer.hasFolder(this.outerPath(path));
  }

  override filesAt(path: string): string[] {
    return this.outer
      .filesAt(this.outerPath(path))
      .map((file) => portablePath(this.folder, resolve(this.outer.folder, file)));
  }

  override module(path: string, dependsOn: string[] = []): Module {
    return this.outer.module(
      this.outerPath(path),
      dependsOn.map((each) => this.outerPath(each)),
    );
  }

  private outerPath(path: string): string {
    return isAbsolute(path) ? path : posix.join(this.prefix, path);
  }
}

export function portablePath(from: string, to: string): string {
  return relative(from, to).replaceAll(sep, '/');
}

function readSource(folder: string, path: string): Source {
  const file = resolve(folder, path);
  if (!findStats(file) && findStats(path)?.isFile())
    throw new SimAgentError(
      `There is no ${path} beside this file, but there is one from the working folder. A path is relative to the file that names it, so write "${portablePath(folder, resolve(path))}".`,
    );
  const text = readText(file, MAX_SOURCE_MEGABYTES, path);
  if (!/\.[cm]?[jt]sx?$/i.test(path)) return { path, hash: sha256(text), text };
  return {
    path,
    hash: sha256(text),
    text,
    imports: importsOf(file, text).map((imported) => portablePath(realpathSync(folder), imported)),
  };
}

/** Errs on the side of too many: an import in a comment only puts one more file into the journal. */
function importsOf(file: string, text: string): string[] {
  const specifiers = text.matchAll(/\b(?:from|import|require)[\s(]{0,100}['"`](\.\.?\/[^'"`\n\0]{1,200})['"`]/g);
  return [...specifiers].flatMap(([, specifier = '']) => {
    const base = resolve(dirname(realpathSync(file)), specifier);
    const endings = ['.ts', '.js', '.json', '/index.ts', '/index.js'];
    const candidates = [base, base.replace(/js$/, 'ts'), ...endings.map((ending) => base + ending)];
    return (
      candidates.find((candidate) => /\.([cm]?[jt]sx?|json)$/.test(candidate) && findStats(candidate)?.isFile()) ?? []
    );
  });
}
