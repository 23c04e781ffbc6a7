import { pathToFileURL } from 'node:url';
import { MAX_SOURCE_MEGABYTES, readText } from './files.js';
import { sha256 } from './hash.js';
import { noteSecrets } from './secrets/environment.js';
import { Stop } from './stop.js';

/** A user's TypeScript or JavaScript file. */
export interface Module {
  /** As the plan names it. */
  path: string;
  file: string;
  /** Covers all of `files`. */
  hash: string;
  /** The module and all that it imports by a relative path. */
  files: { file: string; hash: string }[];
}

export type ModuleFunction = (argument: unknown) => unknown;

// Node keeps its modules per process, so what it holds has to be known per process too.
const mains = new Map<string, Promise<ModuleFunction>>();
const loaded = new WeakMap<Module, Promise<ModuleFunction>>();
const hashInNode = new Map<string, string>();

/** A module's default export. It is evaluated once per process, and again only if its files have changed. */
export function loadModule(module: Module): Promise<ModuleFunction> {
  return loaded.get(module) ?? load(module);
}

async function load(module: Module): Promise<ModuleFunction> {
  const id = module.hash + module.file;
  // A module may load variables of its own.
  const main = mains.get(id) ?? importModule(module).finally(noteSecrets).then(mainOf);
  if (!mains.has(id)) main.catch(() => mains.delete(id));
  mains.set(id, main);
  await main;
  loaded.set(module, main);
  return main;
}

async function importModule({ file, files }: Module): Promise<{ default?: unknown }> {
  // The journal and the cache know a module by its hash, so no other code may run under it.
  checkUnchanged(files);
  const url = pathToFileURL(file).href;
  // Node's own loader starts much sooner than tsx, but reads no TypeScript and never forgets a file.
  if (files.every((part) => part.file.endsWith('.mjs') && (hashInNode.get(part.file) ?? part.hash) === part.hash)) {
    for (const part of files) hashInNode.set(part.file, part.hash);
    return import(url);
  }
  const { tsImport } = await import('tsx/esm/api');
  return tsImport(url, import.meta.url);
}

function mainOf(exports: { default?: unknown }): ModuleFunction {
  // Outside an ESM package, tsx wraps the exports once more.
  const main = (exports.default as { default?: unknown } | undefined)?.default ?? exports.default;
  // A model may also be an object of the AI SDK.
  if (typeof main !== 'function' && !(main as { doGenerate?: unknown } | undefined)?.doGenerate)
    throw new Error('its default export is not a function. Write "export default (context) => …"');
  return main as ModuleFunction;
}

export function checkUnchanged(files: Module['files']): void {
  const changed = files.find((part) => sha256(readText(part.file, MAX_SOURCE_MEGABYTES)) !== part.hash);
  if (changed)
    throw new Stop(
      'source_changed',
      `${changed.file} has changed since the run began. Undo that and resume, or fork the run.`,
    );
}

/** Whether a word of a command names a script, in any of the usual languages. */
export function isScript(word: string): boolean {
  return /^[^-].*\.(py|[cm]?[jt]s|rb|sh)$/.test(word);
}
