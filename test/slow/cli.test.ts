import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { hook, launch, READY_PLANS, ROOT, readyPlan, study, until } from '../support/study.ts';

const echoing = (fields = '', top = '') => ({
  'plan.sexpr': `(system ${top} (model default "function:echo.mjs") (entry A) (agent A (role worker) (prompt "{{ input }}") ${fields}))`,
  'echo.mjs': hook('({ messages }) => messages[0].content'),
});

test('init writes a starter that runs and replays, and overwrites nothing', async () => {
  const folder = study();
  expect((await folder.cli('init mine')).code).toBe(0);
  const inside = { cwd: folder.path('mine') };
  const run = await folder.cli('run plan.sexpr', inside);
  expect(run).toMatchObject({ code: 0, stdout: expect.stringContaining('[test model]') });
  expect(await folder.cli('replay latest', inside)).toMatchObject({ code: 0, stdout: run.stdout });
  expect(await folder.cli('init mine')).toMatchObject({ code: 2, stderr: expect.stringContaining('exists already') });
});

test('init keeps .env out of a commit, and leaves a .gitignore that is there alone', async () => {
  const { cli, read } = study({ 'old/.gitignore': 'mine\n' });
  for (const args of ['new', 'old', 'set --benchmark gsm8k']) expect((await cli(`init ${args}`)).code).toBe(0);
  expect(['new', 'old', 'set'].map((dir) => read(`${dir}/.gitignore`))).toEqual(['.env\n', 'mine\n', '.env\n']);
});

test('init --recorded adds the real study, which replays, and forks with no model', async () => {
  const { cli, read, write } = study();
  await cli('init --recorded');
  const means = async (command) =>
    (await cli(`${command} --json`)).json().variants.map(({ scores }) => scores.correct.mean.toFixed(3));
  expect(await means('replay journal/first-study')).toEqual(['0.400', '0.533']);
  write({ 'vote.sexpr': read('vote.sexpr').replace('(samples 5)', '(samples 3)') });
  expect(await means('fork journal/first-study --plan study.sexpr')).toEqual(['0.400', '0.450']);
});

test('the result goes to standard output, and progress to standard error', async () => {
  const folder = study(echoing());
  expect(await folder.cli('plan.sexpr --input hi')).toMatchObject({
    code: 0,
    stdout: 'hi\n',
    stderr: expect.stringContaining('A done (1/1 calls)\n'),
  });
  expect(await folder.cli('plan.sexpr --input hi --quiet')).toMatchObject({ stdout: 'hi\n', stderr: '' });
  expect((await folder.cli('plan.sexpr --input hi --dev')).stderr).toContain('prompt A/1/sample.0/model\n    hi');
});

test('the input comes from a flag, a file, a JSON file or standard input', async () => {
  const folder = study({
    ...echoing(),
    'a.txt': '{ "a": 1 }\n',
    'a.json': '{ "a": 1 }\n',
    'bad.json': '{\n"a": 1,\n}',
  });
  expect((await folder.cli('plan.sexpr --input-file a.txt')).stdout).toBe('{ "a": 1 }\n');
  expect((await folder.cli('plan.sexpr --input-file a.json')).stdout).toBe('{"a":1}\n');
  expect((await folder.cli('plan.sexpr --input-file -', { stdin: 'piped\n' })).stdout).toBe('piped\n');
  expect(await folder.cli('plan.sexpr --input-file bad.json')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('bad.json:3: this is not valid JSON'),
  });
});

test.each([
  ['plan.sexpr --strict', echoing(), 1, 'empty (A)'],
  [
    'plan.sexpr',
    { ...echoing(), 'echo.mjs': hook('() => { throw new Error("down") }') },
    1,
    'A: The function model echo.mjs threw: down',
  ],
  [
    'plan.sexpr',
    { ...echoing('(system-file "h.mjs")'), 'h.mjs': hook('() => new Promise(() => {})') },
    1,
    'never settles',
  ],
  [
    'plan.sexpr',
    { ...echoing('(system-file "h.mjs")'), 'h.mjs': hook('() => 5') },
    1,
    'h.mjs returned 5. It must return text',
  ],
  [
    'plan.sexpr',
    { ...echoing(), 'echo.mjs': hook('() => new Promise(() => setTimeout(() => { throw new Error("late") }))') },
    1,
    'threw outside its call: late',
  ],
  ['missing.sexpr', {}, 2, 'there is no such file'],
  ['plan.sexpr', { 'plan.sexpr': '('.repeat(200_000) }, 2, 'limit of 64'],
  ['plan.sexpr --seed x', echoing(), 2, 'whole number'],
  ['plan.sexpr --sede 1', echoing(), 2, 'Did you mean --seed?'],
  ['repaly latest', {}, 2, 'Did you mean replay?'],
  ['replay latest', {}, 2, 'no runs in journal'],
  ['plan.sexpr', echoing('(send-to A)', '(limits (max_iterations 2))'), 3, 'max_iterations'],
  ['replay broken', { 'broken/events.jsonl': 'nonsense\n' }, 4, 'events.jsonl:1: the journal is damaged'],
])('%s exits with its code, and a sentence with no stack trace (%#)', async (args, files, code, message) => {
  const ended = await study(files).cli(args);
  expect(ended).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(ended.stderr).not.toMatch(/^\s+at /m);
});

test('--dev shows the stack of a hook', async () => {
  const folder = study({ ...echoing('(system-file "h.mjs")'), 'h.mjs': hook('() => { throw new Error("boom") }') });
  expect((await folder.cli('plan.sexpr --dev')).stderr).toMatch(/at .*h\.mjs:1/);
});

test('Ctrl-C interrupts even a run that never waits, and its journal replays', async () => {
  const folder = study(echoing('(send-to A)', '(limits (max_iterations 10000000))'));
  const { child, done } = folder.start('plan.sexpr --input x --json --quiet --no-transcripts');
  await until(
    () =>
      existsSync(folder.path('journal')) &&
      readdirSync(folder.path('journal'), { recursive: true }).some((name) => name.endsWith('events.jsonl')),
  );
  child.kill('SIGINT');
  const { code, json } = await done;
  expect([code, json().status]).toEqual([130, 'interrupted']);
  expect(existsSync(folder.path(json().journal, 'agents'))).toBe(false);
  expect((await folder.cli('replay latest --json')).json().digest).toBe(json().digest);
});

test('list and show tell of past runs, with control characters escaped', async () => {
  const folder = study(echoing());
  const runs = [await folder.run({ input: 'a\x1b[2Jb' }), await folder.run({ input: 'second' })];
  const listed = (await folder.cli('list --json')).json();
  expect(listed).toMatchObject(
    runs.map(({ digest }) => ({ status: 'completed', calls: 1, plan: 'plan.sexpr', digest })),
  );
  expect((await folder.cli(`show ${listed[0].name.replace('run_', '')}`)).stdout).toContain('reply\n    a\\u001b[2Jb');
  expect((await folder.cli('show latest')).stdout).toContain('second');
  expect(await folder.cli('show run_2')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Give more of the name'),
  });
});

test('graph prints Mermaid', async () => {
  const { stdout } = await study().cli(['graph', join(ROOT, 'plans/review.sexpr')]);
  expect(stdout).toMatch(/^flowchart TD\n.*a0\["Writer<br\/>worker"\].*a1 -\.->\|"on-fail"\| a0/s);
});

test('the library refuses an option that it does not know', () => {
  expect(() => new SimAgent({ plan: 'p', sead: 1 })).toThrow('Did you mean "seed"?');
  expect(() => new SimAgent({ plan: 'p', seed: 0.5 })).toThrow('a whole number');
});

test.each(READY_PLANS.plain)('%s has no warning, and runs on the test model within its bound', async (name) => {
  const folder = study();
  const plan = readyPlan(name);
  const { diagnostics, bound } = (await folder.cli(['check', plan, '--json'])).json();
  const result = await folder.run({ plan, model: 'test', input: 'tides' });
  expect([diagnostics, result.status]).toEqual([[], 'completed']);
  expect(result.usage.calls).toBeLessThanOrEqual(bound.calls);
});

test('the research script runs', async () => {
  const tsx = join(ROOT, 'node_modules/tsx/dist/cli.mjs');
  const { stdout } = await launch(process.execPath, [tsx, join(ROOT, 'examples/rejections.ts')], { cwd: study().dir })
    .done;
  expect(stdout).toContain('10 words:');
});
