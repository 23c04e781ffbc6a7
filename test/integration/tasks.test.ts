import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync } from 'node:fs';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { makeTask, tasksStudy } from '../support/environments.ts';
import { hook, ROOT } from '../support/study.ts';

const EXAMPLE = `${ROOT}examples/terminal`;

test("Harbor's own loader accepts the ten tasks, and reads the instructions that we do", async () => {
  const script = `import json, pathlib, sys
from harbor.models.task.task import Task
print(json.dumps({each.name: Task(each).instruction.strip() for each in pathlib.Path(sys.argv[1]).iterdir() if Task.is_valid_dir(each)}))`;
  const theirs = JSON.parse(execFileSync(`${ROOT}.servers/harbor/bin/python`, ['-c', script, `${EXAMPLE}/tasks`]));
  const user = tasksStudy({
    'solver.mjs': `import { readFileSync } from 'node:fs';
      export default ({ input, messages }) => messages.at(-1).role === 'tool' ? input.instruction
        : { toolCalls: [{ name: 'bash', arguments: { command: readFileSync('tasks/' + input.id + '/solution/solve.sh', 'utf8') } }] };`,
    'idle.mjs': hook("() => 'Done.'"),
    'both.sexpr': `(experiment (tasks "tasks") (by category)
      (variant solver (plan "actor.sexpr") (model "function:solver.mjs")) (variant idle (plan "actor.sexpr") (model "function:idle.mjs")))`,
  });
  cpSync(EXAMPLE, user.dir, { recursive: true });
  const { lines, report } = await user.sweep('sweep both.sexpr --jobs 2');
  const of = (name) => lines.filter(({ variant }) => variant === name);
  expect(Object.fromEntries(of('solver').map(({ row, output }) => [row, output]))).toEqual(theirs);
  expect(['solver', 'idle'].map((name) => of(name).map((line) => line['score.reward']))).toEqual([
    Array(10).fill(1),
    Array(10).fill(0),
  ]);
  await Experiment.replay(user.path(report.journal), { expect: report.digest });
});

const SOLVE = ['touch done'];

test('a task that fails its check is named and left out, and a pass is remembered', async () => {
  const user = tasksStudy({
    ...makeTask('good', { steps: SOLVE }),
    ...makeTask('installs', { steps: SOLVE, test: 'no-such-installer pytest' }),
    ...makeTask('free', { test: 'true' }),
    ...makeTask('silent'),
    ...makeTask('windows'),
    'tasks/windows/solution/solve.sh': '#!/bin/bash\r\ntouch done\r\n',
    'tasks/silent/tests/test.sh': 'exit 0',
    ...makeTask('unhealthy', { toml: '[environment.healthcheck]\ncommand = "false"\nretries = 0' }),
  });
  const { report, scores } = await user.sweep();
  expect([scores('reward'), report.variants[0].scores.reward.mean, report.paid.calls]).toEqual([{ good: 1 }, 1, 2]);
  expect(report.badTasks).toEqual([
    { id: 'free', problem: 'doing nothing passes it' },
    {
      id: 'installs',
      problem: expect.stringMatching(/solution fails: it scores 0.*no-such-installer: command not found/),
    },
    { id: 'silent', problem: expect.stringContaining('wrote no /logs/verifier/reward.txt') },
    { id: 'unhealthy', problem: expect.stringContaining('The setup') },
    { id: 'windows', problem: expect.stringContaining('CRLF') },
  ]);
  expect((await user.cli('report latest')).stdout).toContain('The task free is left out, and counts for no variant');
  expect((await user.sweep('report latest --rescore study.sexpr')).report.badTasks).toEqual(report.badTasks);
  await Experiment.replay(user.path(report.journal), { expect: report.digest });
  expect(readdirSync(user.path('.cache/sim-agent/checked-tasks'))).toHaveLength(1);
  user.write({ 'tasks/good/tests/test.sh': 'echo 0 >/logs/verifier/reward.txt' });
  const rescored = await user.sweep('report latest --rescore study.sexpr');
  expect([rescored.scores('reward'), rescored.report.problems[0].error]).toEqual([
    { good: null },
    expect.stringContaining('fails its check'),
  ]);
  expect((await user.sweep()).stdout).toContain('No task passes its check');
});

test('a reward may be JSON or a share, a canary is not shown, and tests that the agent made hang score 0', async () => {
  const writes = (name, text, file) => ({
    ...makeTask(name, { steps: ['touch done half'] }),
    [`tasks/${name}/tests/test.sh`]: `r=0; [ -e done ] && r=1; [ -e half ] && r=0.5; echo "${text}" >/logs/verifier/${file}`,
  });
  const user = tasksStudy({
    ...writes('share', ' $r ', 'reward.txt'),
    ...writes('named', '{\\"speed\\": 9, \\"reward\\": $r}', 'reward.json'),
    ...writes('single', '{\\"accuracy\\": $r}', 'reward.json'),
    ...makeTask('hangs', {
      steps: ['mkfifo done'],
      toml: '[verifier]\ntimeout_sec = 1\nenv = { FILE = "$' + '{NO_SUCH:-done}" }',
      test: 'cat $FILE',
    }),
    'tasks/share/instruction.md': '<!-- harbor-canary GUID 1 -->\r\n# Canary\r\n\r\n["touch done half"]\r\n',
  });
  const { scores, trials } = await user.sweep('sweep study.sexpr --jobs 2');
  expect([scores('reward'), trials.hangs['reason.reward']]).toEqual([
    { share: 0.5, named: 0.5, single: 0.5, hangs: 0 },
    expect.stringContaining('timed out'),
  ]);
});

test("an optimisation tunes an agent on tasks, and its test's file runs", async () => {
  const tasks = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => ({
    ...makeTask(name),
    [`tasks/${name}/instruction.md`]: name,
  }));
  const user = tasksStudy(Object.assign({}, ...tasks), {
    body: '(optimize reward (split (feedback 1) (selection 3) (test 2)) (generations 1) (children 1) (vary steps "[\\"touch done\\"]"))',
  });
  user.write({
    'plan.sexpr': user
      .read('plan.sexpr')
      .replace('input.instruction', 'params.steps')
      .replace('(entry A)', '(params (steps "[]")) $&'),
  });
  const optimized = (await user.cli('optimize study.sexpr --json', { env: user.env })).json();
  expect(optimized.status, JSON.stringify(optimized)).toBe('completed');
  const { lines } = await user.sweep(`sweep ${optimized.journal}/test.sexpr`);
  expect(lines.map((line) => [line.variant, line['score.reward']])).toEqual([
    ['baseline', 0],
    ['winner', 1],
    ['baseline', 0],
    ['winner', 1],
  ]);
});
