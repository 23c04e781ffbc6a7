import { dirname, extname, join } from 'node:path';
import { findStats, MAX_SOURCE_MEGABYTES, readText } from '../../base/files.js';
import type { ProgramCall } from './program-call.js';

const PYTHON_IMPORT = /^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(?:\(([^)]*)|(.*))/gm;

/** The text of a program's files, and of the user's own Python modules that those import. */
export function readScripts({ argv, folder, files }: ProgramCall): string {
  const roots = [...new Set([folder, ...files.map(({ file }) => dirname(file))])];
  const main = argv.includes('-m') ? argv[argv.indexOf('-m') + 1] : undefined;
  const scripts = new Set([...files.map(({ file }) => file), ...(main ? findModules(folder, `${main}.__main__`) : [])]);
  const texts: string[] = [];
  for (const file of scripts) {
    const text = readText(file, MAX_SOURCE_MEGABYTES);
    texts.push(text);
    if (extname(file) === '.py') for (const imported of findImports(file, text, roots)) scripts.add(imported);
  }
  return texts.join('\n');
}

function findImports(file: string, text: string, roots: string[]): string[] {
  return [...text.matchAll(PYTHON_IMPORT)].flatMap(([, dots = '', from = '', inBrackets, names = inBrackets ?? '']) => {
    const places = dots === '' ? roots : [join(file, '../'.repeat(dots.length))];
    const modules = names.split(',').map((name) => `${from}.${/[\w.]+/.exec(name)?.[0] ?? ''}`);
    return places.flatMap((place) => modules.flatMap((module) => findModules(place, module)));
  });
}

/** The files that importing a dotted name runs: those of each package on the way, and the module's own. */
function findModules(root: string, name: string): string[] {
  const parts = name.split('.').filter(Boolean);
  return parts
    .map((_, at) => join(root, ...parts.slice(0, at + 1)))
    .flatMap((path) => [`${path}.py`, join(path, '__init__.py')])
    .filter((path) => findStats(path)?.isFile());
}
