import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SimAgent } from 'sim-agent';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));
export const BIN = join(ROOT, 'dist/bin/sim-agent.js');

/** Starts a program, and gives it with a promise of what it printed. */
export function launch(program, args, { stdin = '', env = {}, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...process.env, ...env } });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      printed[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(stdin);
  const done = new Promise((resolve, reject) => {
    child
      .on('error', reject)
      .on('close', (code) => resolve({ code, ...printed, json: () => JSON.parse(printed.stdout) }));
  });
  return { child, printed, done };
}

/** A user's folder, which is removed when the test ends. */
export function study(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'sim-agent-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const path = (...names) => join(dir, ...names);
  const write = (more) => {
    for (const [name, content] of Object.entries(more)) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content);
    }
  };
  const start = (args, options = {}) =>
    launch(process.execPath, [BIN, ...(typeof args === 'string' ? args.split(' ') : args)], { cwd: dir, ...options });
  write(files);
  return {
    dir,
    path,
    write,
    start,
    read: (name) => readFileSync(path(name), 'utf8'),
    cli: (args, options) => start(args, options).done,
    run: (options = {}) => new SimAgent({ plan: path('plan.sexpr'), journalDir: path('journal'), ...options }).run(),
  };
}

/** Runs the body of a plan against a function, and gives the result with the requests that the function got. */
export async function runPlan(body, model = ({ agent }) => agent, { files = {}, ...options } = {}) {
  const requests = [];
  const recording = (request) => {
    requests.push(structuredClone(request));
    return model(request);
  };
  const result = await study({ 'plan.sexpr': `(system ${body})`, ...files }).run({ model: recording, ...options });
  return { ...result, requests, prompts: requests.map(promptOf) };
}

export const promptOf = ({ messages }) => messages.at(-1).content;
export const verdict = (status, critique) => JSON.stringify({ status, critique });
export const hook = (body) => `export default ${body};\n`;

/** Of a run, or of a sweep's own journal. */
export function eventsOf(journal) {
  const lines = readFileSync(join(journal, 'events.jsonl'), 'utf8').trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}

/** The events that end a sweep's trials, by their numbers. Its journal has them in the order in which they ran. */
export const trialEventsOf = (journal) =>
  eventsOf(journal)
    .filter(({ type }) => type === 'trial')
    .sort((left, right) => left.trial - right.trial);

export async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 5));
}

const planNames = readdirSync(join(ROOT, 'plans')).flatMap((file) => /^(.*)\.sexpr$/.exec(file)?.[1] ?? []);
export const readyPlan = (name) => join(ROOT, 'plans', `${name}.sexpr`);
/** The ready plans, and those of them that need only Node. */
export const READY_PLANS = {
  all: planNames,
  plain: planNames.filter((name) => !/\(command|\(tests |\(tools.* bash/.test(readFileSync(readyPlan(name), 'utf8'))),
};
