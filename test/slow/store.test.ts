// A sweep's one store of trials.
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment, JournalError, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { chained } from '../support/mutations.ts';
import { editStore, FIRST_STUDY, filesIn, storedEvents } from '../support/records.ts';
import { eventsOf, hook, promptOf, ROOT, study } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const studyOf = (rows, files = {}) =>
  experiment(`(dataset "d.jsonl" (gold a)) ${ONE} (scorer right (match contains))`, {
    'd.jsonl': jsonl(range(rows, (n) => ({ n, a: n }))),
    ...files,
  });

test('2,000 trials are a few files, which hold the plan once, and any trial opens with or without the index', async () => {
  const { journal, lines, digest } = await studyOf(2000, {
    'plan.sexpr': `; A mark.\n${planAsking('{{ input.n }}')}`,
  }).sweep(promptOf, { jobs: 8 });
  expect(filesIn(journal).length).toBeLessThanOrEqual(20);
  expect(JSON.stringify(storedEvents(journal))).not.toContain('A mark');
  expect(readFileSync(join(journal, 'trials/shared.jsonl'), 'utf8').match(/A mark/g)).toHaveLength(1);
  const outputs = () =>
    Promise.all([0, 777, 1999].map(async (at) => (await SimAgent.replay(join(journal, lines[at].journal))).output));
  expect(await outputs()).toEqual(['0', '777', '1999']);
  rmSync(join(journal, 'trials/index.json'));
  expect(await outputs()).toEqual(['0', '777', '1999']);
  await Experiment.verify(journal, { expect: digest });
});

test("a trial's path is its address for every command", async () => {
  const user = studyOf(2);
  const { journal } = (await user.cli('sweep study.sexpr --json')).json();
  const trial = `${journal}/trials/1-one/2-1`;
  const commands = [
    'verify',
    'replay',
    'show',
    'export',
    'view --out page.html',
    'resume',
    `diff ${journal}/trials/1-one/1-1`,
  ];
  for (const command of commands) expect([command, (await user.cli(`${command} ${trial}`)).code]).toEqual([command, 0]);
  expect((await user.cli(`inspect ${trial} energy_status`)).json().calls).toBe(1);
  expect((await user.cli(`fork ${trial} --json`)).json().usage).toMatchObject({ calls: 1, liveCalls: 0 });
  expect(await user.cli(`show ${journal}/trials/1-one/3-1`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no trial'),
  });
  expect((await user.cli(`verify ${journal}`)).code).toBe(0);
});

test("a scorer's hook can open its trial while the sweep runs", async () => {
  const library = `import { SimAgent } from '${ROOT}dist/index.js';`;
  const user = experiment(`(dataset "d.jsonl") ${ONE} (scorer steps (score-file "s.mjs"))`, {
    'd.jsonl': jsonl(range(3, (n) => ({ n }))),
    's.mjs': library + hook('async ({ result }) => (await SimAgent.trace(result.journal)).steps.length'),
  });
  expect((await user.sweep()).variants[0].scores.steps.mean).toBe(1);
});

test('export --trials writes folders that are runs of their own, and never over another journal', async () => {
  const user = studyOf(2);
  const { journal, lines } = await user.sweep();
  for (const dir of [user.path('out'), join(journal, 'trials')]) {
    expect((await user.cli(['export', journal, '--trials', dir, '--json'])).json().journals).toBe(2);
    const folder = join(dir, '1-one/2-1');
    const result = JSON.parse(readFileSync(join(folder, 'result.json'), 'utf8'));
    expect([filesIn(folder), result.output, eventsOf(folder)[0].plan.file]).toEqual([
      ['events.jsonl', 'result.json'],
      lines[1].output,
      'plan.sexpr',
    ]);
    await SimAgent.replay(folder, { expect: result.digest });
  }
  await Experiment.verify(journal);
  expect(await user.cli(['export', ROOT + FIRST_STUDY, '--trials', 'old'])).toMatchObject({ code: 0 });
  await SimAgent.verify(user.path('old/2-vote/1-1'));
  await user.sweep(() => 'other');
  expect(await user.cli('export latest --trials out')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('holds another journal'),
  });
});

test("a run under trials/ beside a user's rows.jsonl is an ordinary run", async () => {
  const user = study({ 'plan.sexpr': planAsking('?'), 'rows.jsonl': '{}\n' });
  const { journal } = await user.run({ journalDir: user.path('trials/mine') });
  expect(filesIn(journal)).toEqual(expect.arrayContaining(['journal.log', 'plan.sexpr', 'result.json']));
  expect(existsSync(user.path('trials/mine/ledger.jsonl'))).toBe(false);
});

test('an unfinished trial resumes by itself in the store, and its sweep then pays nothing for it', async () => {
  const user = studyOf(2);
  const { journal } = await user.sweep((request) => (request.input.n === 1 ? Promise.reject(new Error('down')) : '0'));
  const trial = join(journal, 'trials/1-one/2-1');
  expect(await SimAgent.resume(trial, { model: () => '1' })).toMatchObject({ journal: trial, output: '1' });
  await Experiment.verify(journal);
  const { variants } = await Experiment.resume(journal, { model: () => 'paid again' });
  expect(variants[0]).toMatchObject({ scores: { right: { mean: 1 } }, usage: { calls: 2, liveCalls: 0 } });
});

test('a trial that has been scored goes on as a fork, and leaves its sweep as it is', async () => {
  const user = studyOf(1, {
    'plan.sexpr': '(system (limits (max_calls 1)) (entry A) (agent A (role worker) (samples 2) (prompt "?")))',
  });
  const { journal, digest } = await user.sweep();
  const result = await SimAgent.resume(join(journal, 'trials/1-one/1-1'), {
    model: promptOf,
    limits: { max_calls: 2 },
  });
  expect(result).toMatchObject({
    status: 'completed',
    journal: expect.stringContaining('run_'),
    usage: { calls: 2, liveCalls: 1 },
  });
  await Experiment.verify(journal, { expect: digest });
});

test('a trial that is half done counts in the total, and not in the figures per trial', async () => {
  const user = experiment(`(dataset "d.jsonl" (gold a)) ${ONE} (scorer right (match contains))`, {
    'd.jsonl': jsonl(range(3, (n) => ({ n, a: n }))),
    'plan.sexpr': '(system (entry W) (agent W (role worker) (samples 3) (prompt "?")))',
  });
  const control = new AbortController();
  let calls = 0;
  const model = () => {
    if (++calls === 5) control.abort();
    return calls < 5 ? 'one' : new Promise(() => {});
  };
  const { report, journal } = await user.sweep(model, { signal: control.signal });
  expect(report.variants).toMatchObject([{ usage: { calls: 4 }, finishedUsage: { calls: 3 } }]);
  expect((await user.cli(['report', journal, '--format', 'markdown'])).stdout).toMatch(/\| one \|([^|]+\|){3} 3 \|/);
});

test('an open file that a copy has kept from earlier hides no trial, and a resume cuts none off', async () => {
  const user = studyOf(4);
  const stop = new AbortController();
  let [calls, stale] = [0, ''];
  const model = () => {
    if (++calls === 2) stale = user.read(`journal/${readdirSync(user.path('journal')).at(-1)}/trials/open-0.jsonl`);
    if (calls === 4) stop.abort();
    return '1';
  };
  const { journal } = await user.sweep(model, { jobs: 1, signal: stop.signal });
  const { variants } = await Experiment.report(journal);
  writeFileSync(join(journal, 'trials/open-0.jsonl'), stale);
  expect((await Experiment.report(journal)).variants).toEqual(variants);
  const { status, digest } = await Experiment.resume(journal, { model });
  expect([status, filesIn(journal).filter((name) => name.includes('open-'))]).toEqual(['completed', []]);
  expect(calls).toBeLessThanOrEqual(5);
  await Experiment.verify(journal, { expect: digest });
});

test.each([
  ['a file', (path) => writeFileSync(path, ''), 'a part of the path is a file'],
  ['a link to itself', (path) => symlinkSync('trials', path), 'its links lead in a circle'],
])('%s in place of trials/ is named', async (_, make, cause) => {
  const { journal } = await studyOf(1).sweep();
  rmSync(join(journal, 'trials'), { recursive: true });
  make(join(journal, 'trials'));
  await expect(Experiment.verify(journal)).rejects.toThrow(`trials/closed.jsonl.gz: ${cause}`);
});

test.each([{ format: 99, version: { toString: 1 } }, { seq: { toString: 1 } }, { hash: { toString: 1 } }])(
  'a first line with %j is refused or passed over, by verify and by a fork',
  async (fields) => {
    const { journal } = await studyOf(1).sweep();
    editStore(journal, (text) => text.replace(/.*/, (line) => JSON.stringify({ ...JSON.parse(line), ...fields })));
    await expect(Experiment.verify(journal)).rejects.toThrow(JournalError);
    const { error } = await Experiment.fork(journal, { model: promptOf }).catch(({ message }) => ({ error: message }));
    expect(error ?? '').not.toContain('Cannot convert');
  },
);

test.each([
  ['trials', 'its events give the digest', (events) => events.filter(({ type }) => type !== 'route')],
  ['trials', 'no activation made', (events) => events.filter(({ type }) => type !== 'output')],
  [
    'calls',
    'inputTokens',
    (events) => events.map((each) => (each.usage ? { ...each, usage: { ...each.usage, inputTokens: 99 } } : each)),
  ],
])('the table of %s refuses a trial that was edited and chained anew: %s', async (table, cause, edit) => {
  const { journal } = await studyOf(1).sweep();
  const { id: _, ...common } = JSON.parse(readFileSync(join(journal, 'trials/shared.jsonl'), 'utf8'));
  const events = storedEvents(journal).map(({ trial: __, shared, ...event }) => ({ ...(shared && common), ...event }));
  editStore(journal, () => chained(edit(events)).replace(/^\{/gm, '{"trial":0,'));
  expect(() => [...Experiment[table](journal)]).toThrow(cause);
});
