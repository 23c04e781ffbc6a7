import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { writeText } from '../base/files.js';
import { walk } from '../base/folder.js';
import { PACKAGE_ROOT } from '../base/package.js';
import { suggest } from '../base/text.js';
import { isModulePath, portablePath, Sources } from '../syntax/sources.js';

const shipped = (path: string): string => readFileSync(join(PACKAGE_ROOT, path), 'utf8');

/** Writes a plan with its hooks, and a study of it. It overwrites nothing. */
export function writeStarter(dir: string, from?: string): string[] {
  const plan = from === undefined ? shipped('examples/starter/plan.sexpr') : readyPlan(from);
  const used = [...plan.matchAll(/"((?:hooks|examples)\/[^"]+)"/g)].flatMap(([, path = '']) => filesAt(path));
  const hooks = used.map((path): [string, string] => [path, shipped(path)]);
  const files = new Map(
    [['plan.sexpr', plan], ...hooks, ...studyFor(from)].map(([name = '', text = '']) => [join(dir, name), text]),
  );
  const taken = [...files.keys()].find((file) => existsSync(file));
  if (taken) throw new SimAgentError(`${taken} exists already, so nothing was written. Give init another folder.`);
  for (const [file, text] of files) writeText(file, text);
  return [...files.keys()];
}

/** A plan for one kind of task has a study of its own. Any other is compared with one call, on word problems. */
function studyFor(from: string | undefined): [name: string, text: string][] {
  const starter = (name: string): [string, string] => [basename(name), shipped(`examples/starter/${name}`)];
  const own = join(PACKAGE_ROOT, 'examples/starter', from ?? '');
  if (from === undefined) return ['baseline.sexpr', 'vote.sexpr', 'study.sexpr', 'questions.jsonl'].map(starter);
  if (existsSync(own)) return readdirSync(own).map((name) => starter(`${from}/${name}`));
  const [name, study] = starter('study.sexpr');
  const ofPlan = study.replace('(variant vote (plan "vote.sexpr"))', '(variant plan (plan "plan.sexpr"))');
  return [starter('baseline.sexpr'), [name, ofPlan], starter('questions.jsonl')];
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
