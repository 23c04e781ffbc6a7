import { cpSync, lstatSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { freePort, sendJson, standIn } from '../support/servers.ts';
import { chatReply, oneCallStudy } from '../support/services.ts';
import { hook, ROOT, study, until } from '../support/study.ts';

const answering = () => standIn((_, response) => sendJson(response, chatReply('1')));

/** Three rows, of which the hook misbehaves on the second. */
const withHook = (body, limits = '') => ({
  ...oneCallStudy('"test"', 3),
  'plan.sexpr': `(system ${limits} (entry A) (agent A (role worker) (compute-file "h.mjs")))`,
  'h.mjs': hook(`async ({ input }) => { if (input.n === 1) { ${body} } return '1'; }`),
});

test('a hook that cannot be loaded is refused before any call', async () => {
  const folder = study({ ...withHook(''), 'h.mjs': `import 'no-such-package'; ${hook('() => 1')}` });
  for (const args of ['sweep study.sexpr', 'plan.sexpr']) {
    const { code, stderr } = await folder.cli(args);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/h\.mjs cannot be loaded.*no-such-package/)]);
  }
  expect(readdirSync(folder.dir)).not.toContain('journal');
});

test.each([
  ['never settles', 'await new Promise(() => {});', '', 'hook_timeout'],
  ['is late', 'await new Promise((end) => setTimeout(end, 1e6));', '(limits (hook_timeout_s 1))', 'hook_timeout'],
  ['imports a missing package as it runs', "await import('no-such-package');", '', 'hook_blocked'],
  ['meets a network error', "await fetch('http://127.0.0.1:' + process.env.PORT);", '', 'hook_blocked'],
])('a hook that %s leaves only its own trial unfinished', async (_, body, limits, reason) => {
  const { code, json } = await study(withHook(body, limits)).cli('sweep study.sexpr --json', {
    env: { PORT: String(await freePort()) },
  });
  expect([code, json().unfinished, json().variants[0].scores.right.mean]).toEqual([1, 1, 1]);
  expect(json().problems).toEqual([
    { status: 'unfinished', reason, trials: 1, rows: [2], error: expect.stringContaining('h.mjs') },
  ]);
});

test.each([
  [
    'throws late',
    "setTimeout(() => { throw new Error('late'); }); await new Promise((end) => setTimeout(end, 200));",
    'threw outside its call: late',
  ],
  ['exits with 0', 'process.exit(0);', 'called process.exit(0)'],
])('a hook that %s stops the sweep, and no trial scores 0 for it', async (_, body, error) => {
  const { code, json } = await study(withHook(body)).cli('sweep study.sexpr --json');
  expect([code, json().error, json().variants[0].failed]).toEqual([1, expect.stringContaining(error), 0]);
});

test('what a hook prints goes to standard error under --json', async () => {
  const { json, stderr } = await study(withHook("console.log('noise'); process.stdout.write('more');")).cli(
    'sweep study.sexpr --json',
  );
  expect([json().status, stderr]).toEqual(['completed', expect.stringContaining('noise\nmore')]);
});

test('a fork of a sweep pays only for its new rows and variants, and its judge for nothing twice', async () => {
  const { host, requests } = await standIn(({ body }, response) =>
    sendJson(response, chatReply(body.response_format ? '{"score": 1}' : '1')),
  );
  const model = `"openai:m" (host "${host}")`;
  const judge = `(model default ${model}) (scorer judged (judge default "Is {{ output }} good?"))`;
  const folder = study(oneCallStudy(model, 20, judge));
  await folder.cli('sweep study.sexpr');
  expect(requests).toHaveLength(40);
  folder.write({
    ...oneCallStudy(model, 30, `${judge} (variant two (plan "two.sexpr"))`),
    'two.sexpr': folder.read('plan.sexpr').replace('{{', 'Say {{'),
  });
  const report = (await folder.cli('fork latest --jobs 8 --json')).json();
  expect(report.variants.map(({ usage }) => usage.liveCalls)).toEqual([10, 30]);
  // Both variants give the same output, so they share the judge's call.
  expect(requests).toHaveLength(40 + 40 + 10);
  await Experiment.replay(folder.path(report.journal), { expect: report.digest });

  await folder.cli('fork latest --limit-rows 1');
  expect([(await folder.cli('fork latest --json')).json().digest, requests.length]).toEqual([report.digest, 90]);
});

test('a fork of a failed fork pays for nothing that its grandparent had', async () => {
  const { host, requests } = await answering();
  const plan = (template) => `(system (model default "openai:m" (host "${host}")) (entry A)
    (agent A (role worker) (compute-file "h.mjs") (send-to B)) (agent B (role worker) (samples 40) (prompt "${template}")))`;
  const folder = study({ 'plan.sexpr': plan('{{ from.A }}'), 'h.mjs': hook('() => 1') });
  await folder.cli('plan.sexpr');
  folder.write({ 'h.mjs': hook('() => typo') });
  expect((await folder.cli('fork latest')).code).toBe(1);
  folder.write({ 'h.mjs': hook('() => 1') });
  expect([(await folder.cli('fork latest')).code, requests.length]).toEqual([0, 40]);
});

test('with no server, a fork of the first study with a smaller vote gives a new result', async () => {
  const folder = study();
  for (const name of ['journal/first-study', 'examples/starter'])
    cpSync(ROOT + name, folder.path(name), { recursive: true });
  folder.write({
    'examples/starter/vote.sexpr': folder.read('examples/starter/vote.sexpr').replace('(samples 5)', '(samples 3)'),
  });
  const env = { OLLAMA_HOST: `127.0.0.1:${await freePort()}` };
  const { status, variants } = (await folder.cli('fork journal/first-study --json', { env })).json();
  expect([status, ...variants.map(({ usage }) => [usage.calls, usage.liveCalls])]).toEqual([
    'completed',
    [60, 0],
    [180, 0],
  ]);
  const row = `${variants[1].scores.correct.mean.toFixed(3)} `;
  expect(readFileSync(`${ROOT}README.md`, 'utf8')).toContain(`scores ${row}`);
});

test('a copied study uses its own files, and a plan that has parted from its journal is named with --plan', async () => {
  const plan = (text) => `(system (entry A) (agent A (role worker) (compute-file "${text}.mjs")))`;
  const folder = study({ 'v1/plan.sexpr': plan('one'), 'v1/one.mjs': hook('() => 1') });
  const cli = (where, args) => folder.cli(`${args} --json`, { cwd: folder.path(where) });
  await cli('v1', 'plan.sexpr');
  cpSync(folder.path('v1'), folder.path('v2'), { recursive: true });
  folder.write({ 'v2/one.mjs': hook('() => 2') });
  expect((await cli('v2', 'fork latest')).json().output).toBe(2);
  renameSync(folder.path('v2/plan.sexpr'), folder.path('v2/moved.sexpr'));
  expect((await cli('v2', 'resume latest')).stderr).toContain('--plan FILE');
  expect((await cli('v2', 'resume latest --plan moved.sexpr')).code).toBe(0);
});

test('a sweep that was killed on another machine resumes in another folder, with one command', async () => {
  const { host, requests } = await standIn((_, response, count) => count !== 3 && sendJson(response, chatReply('1')));
  const folder = study(oneCallStudy(`"openai:m" (host "${host}")`, 5));
  const { child, done } = folder.start('sweep study.sexpr');
  await until(() => requests.length === 3);
  child.kill('SIGKILL');
  await done;
  const elsewhere = study();
  cpSync(folder.dir, elsewhere.dir, { recursive: true });
  rmSync(folder.dir, { recursive: true });
  const locks = readdirSync(elsewhere.dir, { recursive: true }).filter((name) => name.includes('lock.'));
  expect(locks).toHaveLength(1);
  renameSync(elsewhere.path(locks[0]), elsewhere.path(`${locks[0]}-other`));
  expect((await elsewhere.cli('resume latest')).stderr).toContain('resume with --take-over');
  expect([(await elsewhere.cli('resume latest --take-over')).code, requests.length]).toEqual([0, 6]);
});

test.each([
  ['the plan', '(depends-on "said.txt") (model default "function:m.mjs")'],
  ['the model', '(model default "function:m.mjs" (depends-on "said.txt"))'],
])('a file that %s depends on is never answered from a stale record', async (_, declared) => {
  const folder = study({
    'plan.sexpr': `(system ${declared} (entry A) (agent A (role worker) (prompt "?")))`,
    'm.mjs': `import { readFileSync } from 'node:fs'; ${hook("() => readFileSync('said.txt', 'utf8')")}`,
    'said.txt': 'old',
  });
  const { journal } = (await folder.cli('plan.sexpr --cache c --json')).json();
  folder.write({ 'said.txt': 'new' });
  expect((await folder.cli(`resume ${journal}`)).stderr).toContain('said.txt has changed');
  expect((await folder.cli('fork latest --cache c --json')).json().output).toBe('new');
  expect([folder.read(`${journal}/sources/said.txt`), (await folder.cli(`replay ${journal}`)).code]).toEqual([
    'old',
    0,
  ]);
});

test('100 trials with a source of 5 MB take under 15 MB, and a trial still opens', async () => {
  const folder = study({
    ...oneCallStudy('"test"', 100),
    'plan.sexpr': '(system (model default "test") (entry A) (agent A (role worker) (prompt-file "h.ts")))',
    'h.ts': `import big from './big.json'; ${hook('() => String(big.length)')}`,
    'big.json': JSON.stringify('x'.repeat(5e6)),
  });
  const { journal } = (await folder.cli('sweep study.sexpr --json')).json();
  const sizes = readdirSync(folder.path(journal), { recursive: true }).map(
    (name) => lstatSync(folder.path(journal, name)).size,
  );
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(15e6);
  const trial = `${journal}/trials/1-one/7-1`;

  for (const command of ['show', 'replay', 'view --out page.html'])
    expect((await folder.cli(`${command} ${trial}`)).code).toBe(0);
});

test('a sweep warns of a cache that it cannot write to', async () => {
  const folder = study({ ...oneCallStudy('"test"', 2), 'c/v1': 'in the way' });
  const { status, warnings } = (await folder.cli('sweep study.sexpr --cache c --json')).json();
  expect([status, warnings]).toEqual(['completed', [expect.stringContaining('Cannot write to the cache')]]);
});
