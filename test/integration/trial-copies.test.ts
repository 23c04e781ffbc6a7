import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, symlinkSync, utimesSync } from 'node:fs';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { CLIENT, programPlan, SUM_DECLARATION, SUM_SERVER } from '../support/programs.ts';
import { hook, promptOf, study } from '../support/study.ts';
import { experiment, findRunOrder, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const ROWS = jsonl(range(4, (n) => ({ n, answer: String(n) })));
const STUDY = `(dataset "d.jsonl" (gold answer)) ${ONE} (scorer right (match exact))`;
const START = `${CLIENT} import * as fs from 'node:fs'; import { execSync } from 'node:child_process';
  const n = (await process.stdin.toArray()).join('');`;

const withProgram = (script, files = {}, more = '') =>
  experiment(STUDY, {
    'd.jsonl': ROWS,
    'plan.sexpr': programPlan(`(input "{{ input.n }}") ${more}`, '"test"'),
    'agent.mjs': START + script,
    ...files,
  });
const scoresOf = ({ journal }) => [...Experiment.trials(journal)].map((line) => line['score.right']);

/** A model that ends the sweep at its `at`th call. */
function interrupting(at, reply = promptOf) {
  const control = new AbortController();
  let calls = 0;
  const model = (request) => {
    if (++calls === at) control.abort();
    return reply(request);
  };
  return { model, signal: control.signal };
}
async function interrupted(user, at, reply) {
  const { model, signal } = interrupting(at, reply);
  const { status, journal } = await user.sweep(model, { signal });
  expect(status).toBe('interrupted');
  return journal;
}

test('programs that write solution.py and run it do not meet at --jobs 4', async () => {
  const user = withProgram(`fs.writeFileSync('solution.py', 'print(' + n + ')'); await ask('wait');
    console.log(execSync('python3 solution.py').toString());`);
  const waiting = [];
  const together = () => new Promise((resolve) => waiting.push(resolve) === 4 && waiting.map((each) => each('go')));
  expect(scoresOf(await user.sweep(together, { jobs: 4 }))).toEqual([1, 1, 1, 1]);
  expect(existsSync(user.path('solution.py'))).toBe(false);
});

test('a copy has no gold, journal, cache or .env, here or above, and has the packages and the neighbours', async () => {
  const look = `import tool from 'tool'; import { execSync } from 'node:child_process';
    console.log(tool, execSync('cat ../shared/note.txt; echo; grep -Rl "SECRET[-]" .. || true; ls -d out').toString());`;
  const user = experiment(
    '(dataset "data/d.jsonl" (gold answer) (shots 1 "plans/dev.jsonl")) (variant one (plan "plans/plan.sexpr"))',
    {
      'data/d.jsonl': jsonl([{ n: 1, answer: 'SECRET-gold' }]),
      'plans/dev.jsonl': jsonl([{ n: 2, answer: 'SECRET-shot' }]),
      'plans/plan.sexpr': programPlan('', '"test"'),
      'plans/agent.mjs': look,
      'plans/.env': 'KEY=SECRET-key',
      'plans/out/.DS_Store': '',
      '.env.local': 'KEY=SECRET-key',
      'shared/note.txt': 'beside',
      'node_modules/tool/index.js': 'module.exports = "installed"',
      'plans/cache/v1/a.json': 'SECRET-reply',
    },
  );
  symlinkSync('../data', user.path('plans/linked'));
  for (const _ of range(2)) {
    const { lines } = await user.sweep(promptOf, { cache: user.path('plans/cache') });
    expect(lines[0].output).toBe('installed beside\nout');
  }
});

test("a single run stays in the plan's folder", async () => {
  const user = withProgram("fs.writeFileSync('made', n);");
  await user.run({ input: { n: 7 } });
  expect(user.read('made')).toBe('7');
});

test("a program that tells the model its folder makes the same requests in every trial's copy", async () => {
  const user = withProgram(
    `fs.writeFileSync('n.txt', n); console.log(fs.readFileSync(await ask(process.cwd() + '/n.txt'), 'utf8'));`,
    {
      'plan.sexpr': programPlan('(input "{{ input.n }}")'),
      'model.mjs': hook('({ messages }) => messages[0].content'),
    },
  );
  const first = await user.sweep(null);
  const fork = await Experiment.fork(first.journal);
  expect([scoresOf(first), fork.digest, fork.variants[0].usage.liveCalls]).toEqual([[1, 1, 1, 1], first.digest, 0]);
});

test('a program that crashes for want of the dataset is not scored', async () => {
  const { report, lines } = await withProgram("fs.readFileSync('d.jsonl');").sweep();
  const [first] = await findRunOrder(4);
  expect([report.status, lines[first].reason, JSON.stringify(report)]).toEqual([
    'failed',
    'program_blocked',
    expect.stringContaining('has no d.jsonl'),
  ]);
});

test('a sweep stops if a trial writes to a file that is too large to copy', async () => {
  const user = withProgram("fs.appendFileSync('large.db', n); console.log(n);", { 'large.db': 'x'.repeat(17 << 20) });
  const { lines } = await user.sweep();
  const reasons = (await findRunOrder(4)).map((row) => lines[row].reason);
  expect(reasons).toEqual(['source_changed', ...Array(3).fill('not_started')]);
});

test('a trial that was interrupted after one program starts over, and pays for nothing twice', async () => {
  const user = withProgram(
    `fs.appendFileSync('log', await ask(n + ' ' + fs.existsSync('log')) ? 'x' : ''); console.log(fs.readFileSync('log', 'utf8'));`,
    {},
    '(samples 3)',
  );
  const plain = await user.sweep();
  const journal = await interrupted(user, 2);
  const resumed = await Experiment.resume(journal, { model: promptOf });
  expect(plain.lines[0].output).toEqual(['x', 'xx', 'xxx']);
  expect([resumed.digest, resumed.variants[0].usage.calls]).toEqual([plain.digest, 12]);
  await Experiment.replay(journal, { expect: plain.digest });
});

const HELPED = [
  "import { word } from './lib/helper.mjs'; console.log(await ask(word + fs.readFileSync('prompt.txt')));",
  {
    'lib/helper.mjs': 'export const word = "a";',
    'prompt.txt': 'b',
  },
];

test.each(['lib/helper.mjs', 'prompt.txt'])('a sweep is not resumed after an edit to %s', async (file) => {
  const user = withProgram(...HELPED);
  const journal = await interrupted(user, 2);
  const before = user.read(file);
  user.write({ [file]: `${before} ` });
  await expect(Experiment.resume(journal, { model: promptOf })).rejects.toThrow(
    new RegExp(`^${file} has changed.*fork`),
  );
  user.write({ [file]: before, 'notes.txt': 'A new file is in no copy, so it decides nothing.' });
  expect((await Experiment.resume(journal, { model: promptOf })).status).toBe('completed');
});

test('an edit while a sweep runs reaches none of its trials', async () => {
  const user = withProgram(...HELPED);
  const { lines } = await user.sweep((request) => user.write({ 'prompt.txt': 'edited' }) ?? promptOf(request));
  expect(lines.map(({ output }) => output)).toEqual(['ab', 'ab', 'ab', 'ab']);
});

test('a run is not resumed after an edit to what its program reads, but is after its own writes', async () => {
  const user = withProgram(`fs.writeFileSync('state.txt', 'own'); ${HELPED[0]}`, {
    ...HELPED[1],
    'state.txt': 'first',
  });
  const { journal } = await user.run({ input: { n: 1 }, model: () => Promise.reject(new Error('503')) });
  user.write({ 'prompt.txt': 'edited' });
  await expect(SimAgent.resume(journal, { model: promptOf })).rejects.toThrow(/^prompt.txt has changed.*fork/);
  user.write({ 'prompt.txt': 'b' });
  expect((await SimAgent.resume(journal, { model: promptOf })).output).toBe('ab');
});

const mounted = () =>
  experiment(
    `(dataset "d.jsonl") ${ONE} (scorer passes (command "sh" "/mnt/tests/check.sh" "{{ output }}" (mount "tests")))`,
    {
      'd.jsonl': ROWS,
      'plan.sexpr': planAsking('{{ input.n }}'),
      'tests/check.sh': 'exit 0',
    },
  );

test.each([
  ['edited', 'tests/check.sh'],
  ['added to', 'tests/more.sh'],
])("a sweep is not resumed after a scorer's mounted tests were %s", async (_, file) => {
  const user = mounted();
  const journal = await interrupted(user, 2);
  user.write({ [file]: 'exit 1' });
  await expect(Experiment.resume(journal, { model: promptOf })).rejects.toThrow(
    new RegExp(`^${file} has changed.*fork`),
  );
});

test("a sweep stops when a scorer's mounted tests are edited as it runs", async () => {
  const user = mounted();
  const order = await findRunOrder(4);
  const { lines } = await user.sweep(
    ({ input }) => (input.n === order[2] && user.write({ 'tests/check.sh': 'exit 11' })) || 'x',
  );
  expect(order.map((row) => lines[row]['score.passes'])).toEqual([1, 1, null, null]);
});

test('a sweep is not resumed in another sandbox', async () => {
  const journal = await interrupted(mounted(), 2);
  await expect(Experiment.resume(journal, { model: promptOf, sandbox: 'none' })).rejects.toThrow(
    '--sandbox bubblewrap',
  );
});

/** Adds 1 and 2, and then says the total. */
function adding({ messages }) {
  const results = messages.filter(({ role }) => role === 'tool');
  const call = [
    { name: 'add', arguments: { n: 1 } },
    { name: 'add', arguments: { n: 2 } },
    { name: 'total', arguments: {} },
  ][results.length];
  return call ? { toolCalls: [call] } : results.at(-1).content;
}
const SUMMING = {
  'd.jsonl': jsonl(range(2, (n) => ({ n, answer: '3' }))),
  'server.mjs': SUM_SERVER,
  'plan.sexpr': `(system (model default "function:model.mjs") ${SUM_DECLARATION} (entry A) (agent A (role actor) (prompt "go") (tools sum)))`,
  'model.mjs': `import { appendFileSync } from 'node:fs'; ${adding}
    export default (request) => {
      appendFileSync(process.env.CALLS, request.seed + '\\n');
      if (process.env.FAIL && request.messages.filter(({ role }) => role === 'tool').length === 1) throw new Error('503');
      return adding(request);
    };`,
};

test.each([2, 3, 4, 6])(
  'a trial with an MCP server that keeps a sum starts over after an interruption at call %i',
  async (at) => {
    const user = experiment(STUDY, SUMMING);
    const seeds = [];
    const counting = (request) => seeds.push(request.seed) && adding(request);
    const journal = await interrupted(user, at, counting);
    const report = await Experiment.resume(journal, { model: counting });
    expect([scoresOf(report), report.variants[0].usage.calls]).toEqual([[1, 1], 8]);
    // The reply in flight at the interruption was never recorded.
    expect(seeds.length).toBeLessThanOrEqual(9);
    expect((await Experiment.replay(journal)).digest).toBe((await user.sweep(adding)).digest);
    const { steps } = await SimAgent.trace(`${journal}/trials/1-one/1-1`);
    expect(steps.flatMap(({ effects }) => effects).filter(({ kind }) => kind === 'model')).toHaveLength(4);
    expect(readdirSync(journal)).not.toContain('scratch');
  },
);

function summingRun() {
  const [user, logs] = [study(SUMMING), study()];
  const env = { ADDS: logs.path('adds'), CALLS: logs.path('calls'), HOLD: logs.path('hold') };
  const lines = (name) => logs.read(name).trim().split('\n');
  return { user, logs, env, lines, cli: (args, more) => user.cli(args, { env: { ...env, ...more } }) };
}

test('a single run repeats no call that may have changed something, and says how to go on', async () => {
  const { cli, lines } = summingRun();
  await cli('run plan.sexpr', { FAIL: '1' });
  const { code, stderr } = await cli('resume latest');
  expect([code, lines('adds')]).toEqual([2, ['1']]);
  expect(stderr).toMatch(/sum: add.*--state-kept.*--start-over/s);
});

test.each([
  ['--start-over', '3', ['1', '1', '2']],
  ['--state-kept', '2', ['1', '2']],
])('resume %s gives %s, and pays for no reply again', async (flag, output, adds) => {
  const { cli, lines } = summingRun();
  await cli('run plan.sexpr', { FAIL: '1' });
  const result = (await cli(`resume latest ${flag} --json`)).json();
  expect([result.output, result.usage.calls, lines('adds'), lines('calls').length]).toEqual([output, 4, adds, 5]);
  expect((await cli('replay latest --json')).json().digest).toBe(result.digest);
});

test('a call that was under way at a kill -9 is not repeated unasked', async () => {
  const { user, logs, env, cli } = summingRun();
  logs.write({ hold: '' });
  const { child, done } = user.start('run plan.sexpr', { env });
  await expect.poll(() => existsSync(logs.path('adds')), { timeout: 60_000 }).toBe(true);
  child.kill('SIGKILL');
  await done;
  rmSync(logs.path('hold'));
  expect([(await cli('resume latest')).code, logs.read('adds')]).toEqual([2, '1\n']);
});

const OWN_FILE = `import pathlib, sys
pathlib.Path(__file__).with_name('scratch').write_text('x')
print('done')`;
const OWN_FILE_IN_NODE = "require('fs').writeFileSync(__dirname + '/scratch', 'x'); console.log('done');";

test.each([
  [
    'an editable install',
    '".venv/bin/python" "-m" "mine"',
    'src/mine',
    ({ path, write }) => {
      execFileSync('python3', ['-m', 'venv', '--without-pip', path('.venv')]);
      const [version] = readdirSync(path('.venv/lib'));
      write({ 'src/mine/__main__.py': OWN_FILE, [`.venv/lib/${version}/site-packages/mine.pth`]: `${path('src')}\n` });
    },
  ],
  [
    'an npm workspace',
    `"node" "-e" "require('@my/agent')"`,
    'packages/agent',
    ({ path, write }) => {
      write({ 'packages/agent/index.js': OWN_FILE_IN_NODE, 'node_modules/@my/other/index.js': '' });
      symlinkSync('../../packages/agent', path('node_modules/@my/agent'));
    },
  ],
  ["a script's whole path", '"python3" "HERE/mine.py"', '.', ({ write }) => write({ 'mine.py': OWN_FILE })],
])('a program that is reached through %s writes to its copy', async (_, command, folder, prepare) => {
  const user = withProgram('');
  prepare(user);
  user.write({
    'plan.sexpr': programPlan('', '"test"').replace('"node" "agent.mjs"', command.replace('HERE', user.dir)),
  });
  const { lines } = await user.sweep(promptOf, { limitRows: 1 });
  expect([lines[0].output, existsSync(user.path(folder, 'scratch'))]).toEqual(['done', false]);
});

test("a program below the study's folder gets a copy of all of that, with the times of its files", async () => {
  const user = experiment('(dataset "d.jsonl") (variant one (plan "plans/plan.sexpr"))', {
    'd.jsonl': '{"n": 1}',
    'plans/plan.sexpr': programPlan('', '"test"'),
    'plans/agent.mjs': `${START} fs.writeFileSync('../work/out', 'x'); console.log(fs.statSync('../work/old').mtimeMs);`,
    'work/old': 'old',
  });
  utimesSync(user.path('work/old'), 1, 1);
  expect([(await user.sweep()).lines[0].output, existsSync(user.path('work/out'))]).toEqual(['1000', false]);
});

test.each([
  ['a variable of its .env', "if (!process.env.MY_SETTING) throw new Error('MY_SETTING is not set');"],
  ['git', "execSync('git rev-parse HEAD');"],
])('a program that crashes for want of %s is not scored', async (_, script) => {
  const { lines } = await withProgram(script, { '.env': 'MY_SETTING=1' }).sweep();
  const [first] = await findRunOrder(4);
  expect([lines[first].reason, lines[first]['score.right']]).toEqual(['program_blocked', null]);
});
