import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { writeText } from '../base/files.js';
import { walk } from '../base/folder.js';
import { PACKAGE_ROOT } from '../base/package.js';
import { suggest } from '../base/text.js';
import { isModulePath, portablePath, Sources } from '../syntax/sources.js';

const shipped = (path: string): string => readFileSync(join(PACKAGE_ROOT, path), 'utf8');

/** Writes a plan with its hooks, and a study that compares one call with a vote, or with the ready plan. It overwrites nothing. */
export function writeStarter(dir: string, from?: string): string[] {
  const plan = from === undefined ? shipped('examples/starter/plan.sexpr') : readyPlan(from);
  const used = [...plan.matchAll(/"((?:hooks|examples)\/[^"]+)"/g)].flatMap(([, path = '']) => filesAt(path));
  const hooks = used.map((path): [string, string] => [path, shipped(path)]);
  const starter = (name: string): [string, string] => [name, shipped(`examples/starter/${name}`)];
  const [studyName, study] = starter('study.sexpr');
  const studyFiles: [string, string][] =
    from === undefined
      ? [starter('vote.sexpr'), [studyName, study]]
      : [[studyName, study.replace('(variant vote (plan "vote.sexpr"))', '(variant plan (plan "plan.sexpr"))')]];
  const files = new Map(
    [['plan.sexpr', plan], ...hooks, starter('baseline.sexpr'), ...studyFiles, starter('questions.jsonl')].map(
      ([name = '', text = '']) => [join(dir, name), text],
    ),
  );
  const taken = [...files.keys()].find((file) => existsSync(file));
  if (taken) throw new SimAgentError(`${taken} exists already, so nothing was written. Give init another folder.`);
  for (const [file, text] of files) writeText(file, text);
  return [...files.keys()];
}

function readyPlan(name: string): string {
  const names = readdirSync(join(PACKAGE_ROOT, 'plans')).flatMap((file) => /^(.*)\.sexpr$/.exec(file)?.[1] ?? []);
  if (!names.includes(name)) throw new SimAgentError(`There is no ready plan "${name}".${suggest(name, names)}`);
  const note = '; The "test" model writes filler. For a real one, change it below, or add: --model llama3.2:1b\n';
  return shipped(`plans/${name}.sexpr`)
    .replaceAll('"../', '"')
    .replaceAll('"llama3.2:1b"', '"test"')
    .replace(/^(?=\(system)/m, note);
}

/** The files of a folder, or a hook with what it imports. */
function filesAt(path: string): string[] {
  if (isModulePath(path))
    return new Sources(PACKAGE_ROOT).module(path).files.map(({ file }) => portablePath(PACKAGE_ROOT, file));
  if (extname(path) !== '') return [path];
  return [...walk(join(PACKAGE_ROOT, path))].map((name) => `${path}/${name}`);
}
