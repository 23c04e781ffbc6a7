import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { standIn, terminal } from '../support/servers.ts';
import { oneCallStudy } from '../support/services.ts';
import { eventsOf, READY_PLANS, ROOT, readyPlan, study, until } from '../support/study.ts';

const planFor = (
  options = '',
  top = '',
  program = 'python3',
) => `(system ${top} (entry W) (agent W (role worker) (model "test") (prompt "{{ critique }}") (send-to G))
  (agent G (role critic) (limits (max_pingpong 1)) (command "${program}" "-c" "{{ input }}" ${options}) (on-fail W)))`;
const commandsOf = (journal) => eventsOf(journal).filter(({ kind, type }) => kind === 'command' && type === 'outcome');
async function python(input, options, folder = study()) {
  folder.write({ 'plan.sexpr': planFor(options) });
  const result = await folder.run({ input });
  expect([result.error, existsSync(`${result.journal}/scratch`)]).toEqual([null, false]);
  return { ...commandsOf(result.journal)[0].value, passed: result.taints.length === 0 };
}
const processesWith = (mark) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(mark);
    } catch {
      return false;
    }
  });

test("a command reaches neither the test's server nor its file, and sees none of the run's environment", async () => {
  const { host, requests } = await standIn((_, response) => response.end());
  const folder = study({ 'private.txt': 'x', 'plan.sexpr': planFor() });
  expect(await python(`import urllib.request as r; r.urlopen("${host}")`)).toMatchObject({
    passed: false,
    output: expect.stringContaining('refused'),
  });
  expect(await python(`open("${folder.path('private.txt')}")`)).toMatchObject({
    passed: false,
    output: expect.stringContaining('No such file'),
  });
  const { journal } = (
    await folder.cli(
      ['plan.sexpr', '--json', '--input', 'import os; print(os.environ, open("/proc/1/environ").read())'],
      { env: { SECRET: 'hush' } },
    )
  ).json();
  expect([commandsOf(folder.path(journal))[0].value, requests]).toEqual([
    { exitCode: 0, output: expect.not.stringContaining('hush') },
    [],
  ]);
});

test('a mount can be read and not written, and neither can the folder at the level planning', async () => {
  const folder = study({ 'data/x.txt': 'hello' });
  expect(
    (await python('print(open("/mnt/data/x.txt").read()); open("/mnt/data/y", "w")', '(mount "data")', folder)).output,
  ).toMatch(/hello.*Read-only|Read-only.*hello/s);
  expect([
    (await python('open("y", "w")')).passed,
    (await python('open("y", "w")', '(autonomy planning)')).passed,
  ]).toEqual([true, false]);
});

test.each([
  ['spins', 'while True: pass', 'stopped after 1 s', 1],
  ['floods its output', 'while True: print("x" * 999)', 'printing too much', 20],
  ['allocates without end', 'a = []\nwhile True: a.append(bytearray(10 ** 7))', 'MemoryError', 20],
])('a command that %s is stopped, and is a failed verdict', async (_, code, cause, seconds) => {
  expect(await python(code, `(timeout-s ${seconds})`)).toMatchObject({
    passed: false,
    output: expect.stringContaining(cause),
  });
});

const lingering = (mark) =>
  `import subprocess as s, time\ns.Popen(["sleep", "${mark.slice(0, 2)}" + "${mark.slice(2)}"], start_new_session=True)\ntime.sleep(2)`;

test('no process is left after a timeout', async () => {
  const mark = `99.${process.pid}1`;
  const running = python(lingering(mark), '(timeout-s 1)');
  await until(() => processesWith(mark).length > 0);
  expect((await running).stopped).toBe('timeout');
  await until(() => processesWith(mark).length === 0);
});

test('no process or copy is left after a kill and a resume', async () => {
  const mark = `99.${process.pid}2`;
  const folder = study({ 'plan.sexpr': planFor(), 'code.txt': lingering(mark) });
  const { child, done } = folder.start('plan.sexpr --input-file code.txt');
  await until(() => processesWith(mark).length > 0);
  child.kill('SIGKILL');
  await done;
  await until(() => processesWith(mark).length === 0);
  const { status, journal } = (await folder.cli('resume latest --json')).json();
  expect([status, processesWith(mark), existsSync(folder.path(journal, 'scratch'))]).toEqual(['completed', [], false]);
});

test('a fork reuses a command whose request is unchanged, unless a mounted file has changed', async () => {
  const folder = study({ 'plan.sexpr': planFor('', '(mount "data")'), 'data/x': '1' });
  const { journal } = await folder.run({ input: 'pass' });
  const reused = async (changes) => commandsOf((await SimAgent.fork(journal, changes)).journal)[0].reused;
  expect([await reused({ seed: 9 }), await reused({ input: '1' })]).toEqual(['parent', undefined]);
  folder.write({ 'data/x': '22' });
  expect(await reused({})).toBeUndefined();
});

test('a program that the sandbox lacks fails the run, and is no verdict', async () => {
  const result = await study({ 'plan.sexpr': planFor('', '', 'pyhton') }).run();
  expect(result).toMatchObject({ reason: 'sandbox_error', error: expect.stringContaining('no program "pyhton"') });
});

const FIXED = 'def median(values):\n    s = sorted(values)\n    return (s[len(s) // 2] + s[(len(s) - 1) // 2]) / 2\n';

const EDITS = [
  ['test_averages.py', ''],
  ['../escape.py', ''],
  ['link/x.py', ''],
  ['averages.py', 'def ('],
  ['averages.py', 'median = max\n'],
  ['averages.py', FIXED],
];

function brokenRepository(steps = EDITS) {
  const folder = study({
    'model.mjs': `const steps = ${JSON.stringify(steps)};
      export default ({ schema, sample }) => JSON.stringify(schema.properties.score ? 0.5 : { summary: 'try ' + sample, edits: [{ path: steps[sample][0], content: steps[sample][1] }] });`,
    'plan.sexpr': `(system (model default "function:model.mjs") (entry Repairer)
      (agent Repairer (role search) (strategy mcts) (iterations 8) (limits (max_depth 3))
        (workspace "repo") (files "**/*.py") (writable "**/*.py" "!**/test_*.py")
        (propose "Make the tests pass. {% for file in files %} --- {{ file[0] }} {{ file[1] }} {% endfor %}" (samples 6))
        (verify (command "python3" "-m" "compileall" "-q" "."))
        (score "How good are these changes? {{ steps }}")
        (goal (command "python3" "-m" "unittest"))
        (collapse ask)))`,
    'outside/keep.txt': '',
    'repo/.gitignore': 'ignored.py\n',
    'repo/ignored.py': 'this would not compile',
  });
  cpSync(`${ROOT}examples/broken-repo`, folder.path('repo'), { recursive: true });
  symlinkSync(folder.path('outside'), folder.path('repo/link'));
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: folder.path('repo'),
      encoding: 'utf8',
    });
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'broken'],
  ])
    git(...args);
  folder.write({ 'repo/uncommitted.py': 'x = 1\n' });
  return { folder, git };
}

test('the ready plan repair mends the code, and not the tests', async () => {
  const { folder, git } = brokenRepository([
    ['test_averages.py', ''],
    ['averages.py', 'def ('],
    ['averages.py', FIXED],
  ]);
  const flags = `--set repository=${folder.path('repo')} --model function:model.mjs`;
  const { keys, shows } = await terminal(folder, `${readyPlan('repair')} ${flags}`);
  await shows(/Apply which one\? \[1\/none\]/);
  await keys('1', 'Enter');
  await shows(/digest:/);
  expect([git('diff', '--name-only'), folder.read('repo/averages.py')]).toEqual(['averages.py\n', FIXED]);
});

test('in a git repository, a search applies the one edit that mends the test, once a person has picked it', async () => {
  const { folder, git } = brokenRepository();
  const { keys, shows } = await terminal(folder, 'plan.sexpr --model function:model.mjs');
  await shows(/Finalist 1, score 0.5: try 5\n--- a\/averages.py.*Apply which one\? \[1\/none\]/s);
  expect(git('status', '--short')).toBe('?? uncommitted.py\n');
  await keys('1', 'Enter');
  await shows(/digest:/);
  expect([git('status', '--short'), folder.read('repo/averages.py'), readdirSync(folder.path('outside'))]).toEqual([
    ' M averages.py\n?? uncommitted.py\n',
    FIXED,
    ['keep.txt'],
  ]);

  git('checkout', '.');
  const { details, journal } = (await folder.cli('replay latest --json')).json();
  expect(details.Repairer.nodes.slice(1).map(({ pruned, goal }) => pruned?.reason ?? goal)).toEqual([
    'edit',
    'edit',
    'edit',
    'verify',
    false,
    true,
  ]);
  const { manifest } = eventsOf(folder.path(journal)).find(({ kind }) => kind === 'workspace').value;
  expect([Object.keys(manifest), git('status', '--short')]).toEqual([
    ['.gitignore', 'averages.py', 'link', 'test_averages.py', 'uncommitted.py'],
    '?? uncommitted.py\n',
  ]);
  git('apply', folder.path(journal, 'patches/Repairer-1-1.patch'));
  expect(folder.read('repo/averages.py')).toBe(FIXED);
});

test.each(READY_PLANS.all.filter((name) => !READY_PLANS.plain.includes(name)))(
  'init --from %s runs on the test model within its bound',
  async (name) => {
    const folder = study();
    await folder.cli(`init --from ${name}`);
    const { diagnostics, bound } = (await folder.cli('check plan.sexpr --json')).json();
    const { status, usage } = await folder.run({ input: 'tides' });
    expect([diagnostics, status, usage.calls <= bound.calls]).toEqual([[], 'completed', true]);
  },
);

test('no more commands run at once than there are cores, and a rescoring runs again one that timed out', async () => {
  const script = `const fs = require('fs'), dir = process.argv[2], own = dir + '/running-' + process.pid;
    fs.writeFileSync(own, '');
    const others = fs.readdirSync(dir).filter((name) => name.startsWith('running-')).length;
    setTimeout(() => { fs.rmSync(own); process.exit(Number(others > ${availableParallelism()})); }, fs.existsSync(dir + '/slow') ? 1e6 : 100);`;
  const folder = study({ 'check.cjs': script });
  const scorer = (seconds) =>
    `(scorer runs (command "${process.execPath}" "${folder.path('check.cjs')}" "${folder.dir}" (timeout-s ${seconds})))`;
  folder.write(oneCallStudy('"test"', 16, scorer(60)));
  const report = async (args) => (await folder.cli(`${args} --sandbox none --json`)).json();
  expect((await report('sweep study.sexpr --jobs 64')).variants[0].scores.runs.mean).toBe(1);

  folder.write({ ...oneCallStudy('"test"', 1, scorer(3)), slow: '' });
  expect((await report('sweep study.sexpr')).warnings).toEqual([expect.stringContaining('1 command timed out')]);
  for (const name of readdirSync(folder.dir).filter((each) => /^(slow|running-)/.test(each))) rmSync(folder.path(name));
  expect((await report('report latest --rescore study.sexpr')).variants[0].scores.runs.mean).toBe(1);
});
