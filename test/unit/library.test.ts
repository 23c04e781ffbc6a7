import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { driven, send, toolsCalled } from '../support/drivers.ts';
import { standIn } from '../support/servers.ts';
import { eventsOf, hook, readyPlan, study } from '../support/study.ts';

const printed = async ({ cli }, ...args) => (await cli([...args, '--json'])).json();

test.each([
  ['plan.sexpr', { bound: { calls: 3 } }],
  ['study.sexpr', { trials: 120 }],
  ['bad.sexpr', { diagnostics: [{ severity: 'error', line: 1 }], bound: null }],
])('check gives what its command prints for %s', async (name, expected) => {
  const folder = study({ 'bad.sexpr': '(system (entry Nobody))' });
  await folder.cli('init');
  const report = await SimAgent.check({ plan: folder.path(name) });
  expect(report).toMatchObject(expected);
  expect(report).toEqual(await printed(folder, 'check', folder.path(name)));
});

test('check takes the text of a plan, with its parameters and a model', async () => {
  const source = '(system (params (n 1)) (entry A) (agent A (role worker) (samples $n) (prompt "?")))';
  expect((await SimAgent.check({ source, params: { n: 4 }, model: 'test' })).bound.calls).toBe(4);
});

test('diff and trace give what their commands print', async () => {
  const folder = study();
  const run = async (input) => (await folder.run({ plan: readyPlan('review'), model: 'test', input })).journal;
  const [one, other] = [await run('tides'), await run('winds')];
  const diff = await SimAgent.diff(one, other);
  expect(diff.parting).toMatchObject({ agent: 'Writer', activation: 1 });
  expect(diff).toStrictEqual(await printed(folder, 'diff', one, other));
  expect(await SimAgent.trace(one)).toStrictEqual(await printed(folder, 'export', one, '--format', 'json'));
});

const GOAL = toolsCalled(send('one'), send('two'));

test.each([
  ['probe', ['--goal', GOAL, '--turns', '3'], () => ({ goal: GOAL, turns: 3 })],
  ['play', ['--goal', 'zebras', '--turns', '2'], () => ({ goal: 'zebras', turns: 2 })],
  ['play', ['campaign.yaml'], (path) => ({ campaign: path('campaign.yaml') })],
])('%s gives what its command prints, with %j', async (command, args, optionsIn) => {
  const { path, drive } = driven();
  const result = await SimAgent[command]({
    plan: path('plan.sexpr'),
    driverModel: `function:${path('driver.mjs')}`,
    journalDir: path('journal'),
    ...optionsIn(path),
  });
  expect(result).toMatchObject({ status: 'completed', scenario: { turns: 2 } });
  expect({ ...result, journal: '' }).toEqual({ ...(await drive([command, ...args])).json(), journal: '' });
});

test.each([
  ['probe', { plan: 'p' }, 'Give the option goal'],
  ['probe', { plan: 'p', goal: 'g', turns: 0 }, 'turns must be a whole number of at least 1, not 0'],
  ['play', { plan: 'p', gaol: 'g' }, 'Did you mean "goal"?'],
  ['check', { plan: 7 }, 'plan must be text, not 7'],
])('%s refuses %j', (method, options, message) => expect(SimAgent[method](options)).rejects.toThrow(message));

test('a refused resume leaves every file of the run as it was', async () => {
  const plan =
    '(system (limits (max_calls 1)) (entry A) (agent A (role worker) (model test) (prompt "?") (send-to A)))';
  const folder = study({ 'plan.sexpr': plan });
  const { journal } = await folder.run();
  const name = journal.slice(folder.dir.length);
  const files = () => [readdirSync(journal), folder.read(`${name}/journal.log`), folder.read(`${name}/events.jsonl`)];
  const before = files();
  await expect(SimAgent.resume(journal, { limits: { max_calls: 0 } })).rejects.toThrow('can only raise');
  folder.write({ 'plan.sexpr': `${plan} ; edited` });
  await expect(SimAgent.resume(journal)).rejects.toThrow('has changed');
  expect(files()).toEqual(before);
});

test("a user's own ledger.jsonl is part of a workspace, and that of the journals is not", async () => {
  const { output } = await study({
    'ledger.jsonl': 'mine',
    'journal/ledger.jsonl': '',
    'see.mjs': hook('({ files }) => [{ summary: Object.keys(files).join(), edits: [] }]'),
    'plan.sexpr':
      '(system (entry S) (agent S (role search) (limits (max_depth 1)) (workspace ".") (files "**/ledger.jsonl") (propose-file "see.mjs") (collapse never)))',
  }).run();
  expect(output[0].summary).toBe('ledger.jsonl');
});

test('test prints no warning of listeners for twelve scenarios', async () => {
  const scenarios = Array.from({ length: 12 }, (_, at) => [`all/${at}.yaml`, 'percepts: [{ cli_input: hello }]']);
  const { code, stderr } = await study(Object.fromEntries(scenarios)).cli([
    'test',
    readyPlan('single'),
    'all',
    '--model',
    'test',
  ]);
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('Warning')]);
});

test.each([
  ['run', '--model'],
  ['chat', '--driver-model'],
])('a bad path is reported at the option that gave it: %s %s', async (command, flag) => {
  const { code, stderr } = await study().cli([command, readyPlan('single'), flag, 'function:absent.mjs']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(new RegExp(`^${flag}:.*absent.mjs`))]);
});

test('when a transcript cannot be written, the replies in flight still reach the journal', async () => {
  const folder = study({ 'plan.sexpr': '(system (entry A) (agent A (role worker) (samples 3) (prompt "?")))' });
  const model = async ({ sample }) => {
    const journal = folder.path('journal', readdirSync(folder.path('journal'))[0]);
    // A file stands where the transcripts' folder would go.
    writeFileSync(join(journal, 'agents'), '');
    await new Promise((resolve) => setTimeout(resolve, 20 * (sample + 1)));
    return 'text';
  };
  const { reason, journal } = await folder.run({ model, jobs: 3 });
  expect([reason, eventsOf(journal).filter(({ type }) => type === 'outcome').length]).toEqual(['journal_error', 3]);
});

test("a trial that is resumed by itself still applies no edit to the user's files", async () => {
  const { cli, read } = study({
    'repo/a.txt': 'old',
    'rows.csv': 'question\none\n',
    'edit.mjs': hook(`() => {
      if (process.env.DIE) process.kill(process.pid, 'SIGKILL');
      return [{ summary: 's', edits: [{ path: 'a.txt', content: 'new' }] }];
    }`),
    'plan.sexpr':
      '(system (entry S) (agent S (role search) (limits (max_depth 1)) (workspace "repo") (propose-file "edit.mjs") (collapse auto)))',
    'study.sexpr': '(experiment (dataset "rows.csv") (variant a (plan "plan.sexpr")))',
  });
  await cli('sweep study.sexpr', { env: { DIE: '1' } });
  const [{ journal }] = (await cli('list --json')).json();
  expect([(await cli(`resume ${journal}/trials/1-a/1-1`)).code, read('repo/a.txt')]).toEqual([0, 'old']);
});

test.each([
  ['a function', () => 'yes'],
  ['a model object', { specificationVersion: 'v3', provider: 'p', modelId: 'm', doGenerate() {}, doStream() {} }],
])('%s is refused for a queue, where no worker could run it', async (_, model) => {
  const { path } = study({
    'rows.jsonl': '{"question": "?"}',
    'plan.sexpr': '(system (entry A) (agent A (role worker) (prompt "?")))',
    'study.sexpr': '(experiment (dataset "rows.jsonl") (variant one (plan "plan.sexpr")))',
  });
  const { host } = await standIn(() => {});
  const queue = host.replace('http', 'redis');
  const sweep = new Experiment({ file: path('study.sexpr'), journalDir: path('journal'), model, queue });
  await expect(sweep.run()).rejects.toThrow('cannot go over a queue');
});
