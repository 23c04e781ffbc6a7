import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { writeText } from '../base/files.js';
import { walk } from '../base/folder.js';
import { PACKAGE_ROOT, readShipped } from '../base/package.js';
import { suggest } from '../base/text.js';
import { isModulePath, portablePath, Sources } from '../syntax/sources.js';
import { type Benchmark, readBenchmarkFiles } from './benchmarks.js';

type Entry = [name: string, content: string | Uint8Array];

/** The ready plans that take any question, and end on a marked answer. */
const ANSWERING_PLANS = [
  'adaptive-vote',
  'best-of-n',
  'cascade',
  'debate',
  'least-to-most',
  'mixture-of-agents',
  'reflexion',
  'retry',
  'routing',
  'self-consistency',
  'self-refine',
  'single',
];
/** The starter's study, as it ran on a real model. */
export const FIRST_STUDY = 'journal/first-study';
const MAX_TOKENS = /\(max-tokens \d+\)/g;

/** Writes a plan with its hooks, and a study of it. It overwrites nothing. */
export function writeStarter(dir: string, { from, recorded }: { from?: string; recorded?: boolean }): string[] {
  const plan = from === undefined ? readShipped('examples/starter/plan.sexpr') : readyPlan(from);
  const record = (recorded ? filesAt(FIRST_STUDY) : []).map(
    (path): Entry => [path, readFileSync(join(PACKAGE_ROOT, path))],
  );
  return writeNewFiles(dir, [['plan.sexpr', plan], ...readUsedFiles(plan), ...studyFor(from), ...record]);
}

/** Writes a benchmark's study, with the ready plan `from` as a second variant. It overwrites nothing. */
export function writeBenchmark(dir: string, benchmark: Benchmark, from?: string): string[] {
  const files = readBenchmarkFiles(benchmark);
  if (from === undefined) return writeNewFiles(dir, [...files]);
  const ready = readyPlan(from);
  checkPlanFits(from, benchmark);
  // A plan with less room for its reasoning would lose for that alone.
  const room = files.get('plan.sexpr')?.match(MAX_TOKENS)?.[0];
  const plan = ready.replace(MAX_TOKENS, (own) => room ?? own);
  const study = files.get('study.sexpr') ?? '';
  files.set('study.sexpr', study.replace(/^ *\(variant .*/m, `$&\n  (variant ${from} (plan "${from}.sexpr"))`));
  return writeNewFiles(dir, [...files, [`${from}.sexpr`, plan], ...readUsedFiles(plan)]);
}

function checkPlanFits(from: string, { name, kind }: Benchmark): void {
  if (kind !== 'question')
    throw new SimAgentError(
      `--from ${from} does not go with --benchmark ${name}, whose rows need a prompt of their own. Leave out --from, and add a changed copy of plan.sexpr to the study as a variant.`,
    );
  if (!ANSWERING_PLANS.includes(from))
    throw new SimAgentError(
      `--from ${from} does not go with --benchmark ${name}, since that plan is made for another task. Choose from: ${ANSWERING_PLANS.join(', ')}.`,
    );
}

function writeNewFiles(dir: string, entries: Entry[]): string[] {
  const files = new Map(entries.map(([name, text]) => [join(dir, name), text]));
  const taken = [...files.keys()].find((file) => existsSync(file));
  if (taken) throw new SimAgentError(`${taken} exists already, so nothing was written. Give init another folder.`);
  // Keys are kept in .env, which must not reach a commit.
  const ignoreFile = join(dir, '.gitignore');
  if (!existsSync(ignoreFile)) files.set(ignoreFile, '.env\n');
  for (const [file, text] of files) writeText(file, text);
  return [...files.keys()];
}

/** The shipped hooks and examples that a plan names. */
function readUsedFiles(plan: string): Entry[] {
  const used = [...plan.matchAll(/"((?:hooks|examples)\/[^"]+)"/g)].flatMap(([, path = '']) => filesAt(path));
  return used.map((path) => [path, readShipped(path)]);
}

/** A plan for one kind of task has a study of its own. Any other is compared with one call and with a vote, on word problems. */
function studyFor(from: string | undefined): Entry[] {
  const starter = (name: string): [string, string] => [basename(name), readShipped(`examples/starter/${name}`)];
  const own = join(PACKAGE_ROOT, 'examples/starter', from ?? '');
  if (from === undefined) return ['baseline.sexpr', 'vote.sexpr', 'study.sexpr', 'questions.jsonl'].map(starter);
  if (existsSync(own)) return readdirSync(own).map((name) => starter(`${from}/${name}`));
  const [name, study] = starter('study.sexpr');
  // The pool has to cost as much as the plan, and its samples take the place of repeats.
  const pooled = study.replace('(plan "vote.sexpr")', '$& (set (samples 16))').replace(/ *\(repeats \d+\)\n/, '');
  const ofPlan = pooled.replace(/^ *\(curve /m, '  (variant plan (plan "plan.sexpr"))\n$&');
  return [starter('baseline.sexpr'), starter('vote.sexpr'), [name, ofPlan], starter('questions.jsonl')];
}

function readyPlan(name: string): string {
  const names = readdirSync(join(PACKAGE_ROOT, 'plans')).flatMap((file) => /^(.*)\.sexpr$/.exec(file)?.[1] ?? []);
  if (!names.includes(name)) throw new SimAgentError(`There is no ready plan "${name}".${suggest(name, names)}`);
  const note = '; The "test" model writes filler. For a real one, change it below, or add: --model llama3.2:1b\n';
  return readShipped(`plans/${name}.sexpr`)
    .replaceAll('"../', '"')
    .replace(/"llama3\.2:\db"/g, '"test"')
    .replace(/^(?=\(system)/m, note);
}

/** The files of a folder, or a hook with what it imports. */
function filesAt(path: string): string[] {
  if (isModulePath(path))
    return new Sources(PACKAGE_ROOT).module(path).files.map(({ file }) => portablePath(PACKAGE_ROOT, file));
  if (extname(path) !== '') return [path];
  return [...walk(join(PACKAGE_ROOT, path))].map((name) => `${path}/${name}`);
}
