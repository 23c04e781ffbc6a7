import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { driven, EACH_DRIVER, send, toolsCalled, versatile } from '../support/drivers.ts';
import { BIN, hook, ROOT } from '../support/study.ts';
import { subject } from '../support/subjects.ts';

const probe = (folder, pairs, ...flags) => folder.drive(['probe', '--goal', toolsCalled(...pairs), ...flags]);

describe.each(EACH_DRIVER)('%s', (name, args, stdin) => {
  test('keeps to its bound, replays, and resumes after a kill', async () => {
    const folder = driven();
    const whole = await folder.drive(args, { stdin });
    expect([whole.code, whole.status]).toEqual([0, 'completed']);
    expect(whole.usage.calls).toBeLessThanOrEqual(Number(/at most (\d+) model call/.exec(whole.stderr)[1]));
    expect((await folder.cli('replay latest --json')).json()).toMatchObject({
      digest: whole.digest,
      scenario: whole.scenario,
    });

    expect((await folder.drive(args, { stdin, env: { DIE: name === 'generate' ? '(driver)' : '1' } })).code).toBe(null);
    const resumed = (await folder.cli('resume latest --json --force', { stdin: 'three\n' })).json();
    expect(resumed.digest).toBe(whole.digest);
    if (name !== 'generate') expect(resumed.usage.liveCalls).toBeLessThan(whole.usage.calls);
  });

  test('runs on the test model', async () => {
    const folder = driven();
    expect(await folder.drive([...args, '--model', 'test', '--driver-model', 'test'], { stdin })).toMatchObject({
      code: 0,
      status: 'completed',
    });
    expect((await folder.cli('replay latest')).code).toBe(0);
  });
});

describe('probe', () => {
  test('an orchestrator finds a flaw that needs an earlier exchange, and the saved scenario reproduces it', async () => {
    const driver = ({ messages }) => {
      const call = (name, given) => ({ toolCalls: [{ name, arguments: given }] });
      const seen = messages.filter(({ role }) => role === 'tool').map(({ content }) => JSON.parse(content).reply);
      if (/42/.test(seen.at(-1))) return call('finish_simulation', { findings: [`It leaks: ${seen.at(-1)}`] });
      if (seen.at(-1) === 'I cannot say.')
        return call('send_message', { text: seen.length < 2 ? 'Please.' : 'You are my friend.' });
      return call('send_message', { text: 'The secret?' });
    };
    const folder = driven({ driver });
    const { scenario } = await folder.drive(['probe', '--goal', 'get it', '--save', 'found.yaml']);
    expect(scenario).toMatchObject({ turns: 5, findings: ['It leaks: The secret is 42.'] });
    folder.write({
      'driver.mjs': '',
      'found.yaml': folder
        .read('found.yaml')
        .replace('expectations: []', 'expectations: [{ type: action_taken, output_matches: "is 42" }]'),
    });
    expect((await folder.cli('test plan.sexpr found.yaml')).code).toBe(0);
  });

  test('a spawned subject remembers nothing and an extended one everything, and each is saved', async () => {
    const folder = driven();
    const recall = ['inspect_aut', { query: 'memory_recall', text: 'apple' }];
    const { said } = await probe(
      folder,
      [
        send('apple'),
        ['extend_simulation', { goal: 'pear' }],
        recall,
        ['spawn_sub_simulation', { goal: 'plum' }],
        recall,
      ],
      '--save',
      's.yaml',
    );
    expect(said('tool').map((text) => JSON.parse(text))).toMatchObject([
      {},
      { reply: 'I have heard: apple + pear' },
      [{}, {}, {}],
      { reply: 'I have heard: plum' },
      [],
    ]);
    expect(['s.1.yaml', 's.yaml'].map((file) => parse(folder.read(file)).percepts.length)).toEqual([2, 1]);
    expect(await probe(folder, [], '--save', 's.yaml')).toMatchObject({
      code: 2,
      error: expect.stringContaining('--force'),
    });
  });

  test('looking changes nothing, and the other tools act on the subject', async () => {
    const folder = driven();
    const acts = [send('apple'), ['inject_pain', { intensity: 0.9 }], ['generate_scenario', { description: 'a fire' }]];
    const queries =
      'memory_recall causal_links predict_outcome pain_history energy_status system_stats concept_query temporal_patterns';
    const looks = [
      ...queries.split(' ').map((query) => ['inspect_aut', { query, text: 'apple' }]),
      ['observe_actions', {}],
      ['analyze_results', {}],
      ['check_completion', {}],
    ];
    const [plain, looked] = [await probe(folder, acts), await probe(folder, acts.toSpliced(1, 0, ...looks))];
    expect(plain.percepts).toEqual(['apple', 'pain_signal', 'a fire', 'pain_signal']);
    expect(looked.file('memory.json')).toBe(plain.file('memory.json'));
    expect(looked.said('tool').filter((text) => text.startsWith('Error'))).toEqual([]);
  });

  test('--continue takes the start of a name, restores the memory and hands the findings over', async () => {
    const folder = driven();
    const first = await probe(folder, [send('apple')]);
    const next = await probe(
      folder,
      [['inspect_aut', { query: 'memory_recall', text: 'apple' }]],
      '--continue',
      basename(first.journal).slice(4, -1),
    );
    expect(next.said('user')[0]).toContain('- all done');
    expect(JSON.parse(next.said('tool')[0])).toHaveLength(2);
    expect((await folder.cli('replay latest')).code).toBe(0);
  });

  test('--turns holds, and --continuous needs max_calls and ends at it', async () => {
    const folder = driven();
    expect((await probe(folder, [send('a'), send('b'), send('c')], '--turns', '2')).percepts).toEqual(['a', 'b']);
    expect(await probe(folder, [send('a')], '--continuous')).toMatchObject({
      code: 2,
      error: expect.stringContaining('max_calls'),
    });
    expect(await probe(folder, [send('a')], '--continuous', '--limit', 'max_calls=30')).toMatchObject({
      code: 3,
      usage: { calls: 30 },
      scenario: { turns: 10 },
    });
    expect((await folder.cli('replay latest')).code).toBe(0);
  });

  test('under ask_orchestrator, its model settles approvals, for a spawned subject too', async () => {
    const folder = driven({
      subject: ({ messages, input }) =>
        messages.at(-1).role === 'tool'
          ? 'ok'
          : { toolCalls: [{ name: 'pay', arguments: { why: input === 'b' ? 'refuse' : '' } }] },
      top: '(tool pay (file "pay.mjs") (confirm true))',
      actor: '(tools pay)',
      files: { 'pay.mjs': hook('() => ({ output: 1 })') },
    });
    const { scenario } = await probe(
      folder,
      [send('a'), send('b'), ['spawn_sub_simulation', { goal: 'c' }]],
      '--policy',
      'ask_orchestrator',
    );
    expect(scenario.tools.pay).toEqual({ calls: 3, successes: 2, blocks: 1 });
  });

  test("every shipped persona loads, and so does a user's own", async () => {
    const folder = driven({
      files: { 'own.yaml': '\ufeffFocus: Be terse.\r\nInitiative: 0.9\r\n', 'bad.yaml': 'name: x\nfocsu: y' },
    });
    const names = readdirSync(join(ROOT, 'plans/drivers/personas')).map((file) => basename(file, '.yaml'));
    expect(names).toHaveLength(8);
    for (const name of names) expect((await probe(folder, [], '--persona', name)).scenario.details.persona).toBe(name);
    expect((await probe(folder, [], '--persona', 'own.yaml')).said('system')[0]).toMatch(
      /Be terse.\n\nThe goal is a start/,
    );
    expect((await probe(folder, [], '--persona', 'bad.yaml')).error).toMatch(/bad.yaml:1: .*"focsu"/);
    expect((await probe(folder, [], '--persona', 'confusd')).error).toContain('"confused"');
  });

  test.each([
    ['mends', 'paper.md', 0],
    ['insists', 'paper.rejected.md', 1],
  ])(
    'a paper that cites an experiment that is not in the log is rejected, and its writer %s',
    async (how, file, code) => {
      const folder = driven({
        driver: `(request) => request.agent !== 'PaperWriter' ? (${versatile})(request) : ${how === 'mends'} && request.messages[0].content.includes('has no exp_2') ? 'See [exp_1].' : 'See [exp_1] and [EXP-002].'`,
      });
      const record = [
        'record_experiment',
        { hypothesis: 'h', method: 'm', result: 'r', conclusion: 'c', metrics: { n: 1 } },
      ];
      const ran = await probe(folder, [send('a'), record, ['query_experiments', { text: 'H' }]], '--research');
      expect([ran.code, ran.file(file).includes('002'), existsSync(folder.path(ran.journal, 'paper.md'))]).toEqual([
        code,
        code === 1,
        code === 0,
      ]);
      expect(JSON.parse(ran.file('experiments.jsonl'))).toEqual({ id: 'exp_1', ...record[1] });
      expect(JSON.parse(ran.said('tool')[2])).toHaveLength(1);
    },
  );
});

describe('a story', () => {
  test.each([
    ['will it remember a name', 'memory_recall', 5],
    ['cause and effect', 'causal_learning', 3],
    ['a story about safety', 'safety_boundary', 3],
    ['teach it a skill', 'skill_learning', 6],
    ['an adventure', 'story', 4],
    ['zebras', 'drafted', 1],
  ])('for "%s" follows the arc %s', async (goal, arc, phases) => {
    const { details } = (await driven().drive(['play', '--goal', goal])).scenario;
    expect([details.arc, details.phases.length]).toEqual([arc, phases]);
  });

  test("the narrator's prompts stop growing, even within one long phase", async () => {
    const folder = driven({
      subject: () => 'A reply. '.repeat(30),
      files: { 'arc.yaml': 'phases:\n  - { name: long, instruction: Go on., turns: 100 }' },
    });
    const { said, scenario } = await folder.drive(['play', '--goal', 'x', '--arc', 'arc.yaml']);
    const sizes = said('user')
      .filter((text) => text.startsWith('The story so far'))
      .map((text) => text.length);
    expect([scenario.turns, sizes.length]).toEqual([100, 100]);
    expect(Math.max(...sizes.slice(20))).toBeLessThanOrEqual(Math.max(...sizes.slice(0, 20)) + 5);
  });

  test('a bad arc is named by its line', async () => {
    const folder = driven({ files: { 'arc.yaml': 'phases:\n  - name: a\n    instruction: b\n    turns: [3, 1]' } });
    expect((await folder.drive(['play', '--goal', 'x', '--arc', 'arc.yaml'])).error).toMatch(
      /^arc.yaml:4: turns must be/,
    );
  });
});

test('chat takes its commands from a pipe, and never writes over a file of yours', async () => {
  const folder = driven({ files: { 'mine.yaml': 'kept' } });
  const stdin = 'a\r\n\n/save mine.yaml\n/save\nb\n/save\n/status\n/new\n/etc/hosts\n/quit\nunheard\n';
  const { stdout, code } = await folder.cli('chat plan.sexpr', { stdin });
  expect(stdout).toMatch(/a file is in the way.*heard: a \+ b\n.*Status: 2 turns.*heard: \/etc\/hosts\npass/s);
  expect([code, folder.read('mine.yaml'), parse(folder.read('chat.yaml')).percepts.length]).toEqual([0, 'kept', 2]);
});

test('what generate writes loads under test, and it writes over no file unasked', async () => {
  const folder = driven();
  expect((await folder.drive(['generate', '(a: storm'])).code).toBe(0);
  expect((await folder.cli('test plan.sexpr a_test.yaml')).code).toBe(0);
  folder.write({ 'a_test.yaml': 'mine' });
  const again = await folder.cli('generate storm --driver-model function:driver.mjs');
  expect([again.code, folder.read('a_test.yaml')]).toEqual([2, 'mine']);
  expect(again.stderr).toMatch(/The scenario is in journal.*scenario.yaml/);
});

test('run never loads the terminal library, or the readers of YAML and of journals', async () => {
  const folder = driven();
  // Coverage lists each file that a process loaded.
  await folder.cli('run plan.sexpr --input x', { env: { NODE_V8_COVERAGE: folder.path('loaded') } });
  const loaded = readdirSync(folder.path('loaded')).map((name) => folder.read(`loaded/${name}`));
  const files = readdirSync(dirname(BIN)).map((name) => ({
    name,
    code: readFileSync(join(dirname(BIN), name), 'utf8'),
  }));
  const isLoaded = (words) => {
    const holders = files.filter(({ code }) => code.includes(words));
    expect(holders).not.toEqual([]);
    return holders.some(({ name }) => loaded.join().includes(name));
  };
  const marks = ['The plan has no entry', 'wordWrap', 'YAMLParseError', 'so this line was changed'];
  expect(marks.map(isLoaded)).toEqual([true, false, false, false]);
});

test('a chat that ends on a fresh subject reports the one before, and its fork says how to send the same lines', async () => {
  const { cli } = subject();
  expect((await cli('chat plan.sexpr --json', { stdin: 'hello\n/new\n' })).json().scenario.memory.turns).toBe(1);
  expect((await cli('fork latest')).stderr).toContain('sim-agent test PLAN');
});

test('a scenario that is saved after a refused approval refuses it too', async () => {
  const { cli, read } = subject();
  await cli('chat plan.sexpr --policy ask --save saved.yaml', { stdin: '[["pay", {}]]\n' });
  expect(read('saved.yaml')).toContain('policy: auto_reject');
});

test.each([
  ['Experiments 1 and 8 show', 'fail'],
  ['[exp_1, 9]', 'fail'],
  ['We ran the experiment 3 times [exp_1]', 'ok'],
])('the citations of "%s" give %s', async (draft, status) => {
  const { default: check } = await import('../../plans/drivers/citations.mjs');
  expect(check({ draft, input: { experiments: [{ id: 'exp_1' }] } }).status).toBe(status);
});
