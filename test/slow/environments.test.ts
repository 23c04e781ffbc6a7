// What is found before any environment starts. The integration tests run them.

import { expect, test } from 'vitest';
import { actorPlan, makeTask, stepsStudy, tasksStudy } from '../support/environments.ts';

const checked = async (user, file = 'study.sexpr') => {
  const { code, stdout, stderr } = await user.cli(`check ${file}`);
  return `${code} ${stdout}${stderr}`;
};
const FILES = { 'tasks/a/start/x': '', 'tasks/a/tests/run.sh': '', Dockerfile: '' };
const SCORER =
  '(scorer s (command "sh" "/tests/run.sh" (in environment) (copy "tasks/{{ input.id }}/tests" "/tests")))';

test.each([
  ['(environment (image "a") (dockerfile "b"))', 'cannot both stand here'],
  ['(environment (setup "git init"))', 'each in its own quotes'],
  ['(environment (copy "tasks"))', '(copy "SOURCE" "TARGET")'],
  ['(environment (limits (disk 3)))', 'Choose from: disk_mb'],
  ['(environment (file "a" "{{ gold }}"))', 'no variable "gold"'],
  ['(environment (file "a" "{{ input.notes }}"))', 'notes'],
  ['(environment (copy "tasks/{{ input.id }}/begin" "."))', 'row a: there is no tasks/a/begin'],
  ['(environment (copy "tasks/{{ input.steps }}" "."))', 'a row may name only what lies below tasks/'],
  ['(environment (copy "{{ input.steps }}" "."))', 'a row may name only what lies below .'],
  ['(environment (copy "." "."))', 'and with it rows.jsonl'],
  ['(environment (dockerfile "Dockerfile"))', 'Give the Dockerfile a folder of its own'],
  [
    `(environment (copy "tasks/{{ input.id }}" ".")) ${SCORER}`,
    'the agents would get tasks/a, and with it tasks/a/tests',
  ],
  [SCORER, 'the variant one has none'],
  ['(environment) (scorer s (command "true" (copy "tasks" ".")))', 'for a command that runs (in environment)'],
  ['(environment) (scorer s (command "true" (in environment)) (each A))', 'only its last state'],
  ['(environment) (tasks "tasks")', '(dataset …) and (tasks …) cannot both'],
])('%s is refused', async (body, message) => {
  const said = await checked(stepsStudy(body, { a: '../secret' }, FILES));
  expect([said[0], said]).toEqual(['2', expect.stringContaining(message)]);
});

const scoredBy = (words, target = '/tests') =>
  stepsStudy(
    `(environment) (scorer s (command ${words} (in environment) (copy "tasks/{{ input.id }}/tests" "${target}")))`,
    { a: [] },
    FILES,
  );

test.each([
  ['"sh" "/tests/test.sh"'],
  ['"/tests/test.sh"'],
  ['"bash" "-c" "cd /workspace && timeout 9 sh /tests/test.sh"'],
  ['"python3" "-m" "pytest" "-q" "/tests/test_{{ input.id }}.py"'],
  ['"sh" "tests/test.sh" "{{ output }}"', 'tests'],
])("a script that is not in its scorer's copy is refused: %s", async (words, target) => {
  expect(await checked(scoredBy(words, target))).toMatch(
    /^2 .*row a: the command of s runs .* has no test.*"?run\.sh/s,
  );
});

test.each([
  ['"sh" "made.sh"'],
  ['"sh" "/workspace/made.sh"', '/workspace'],
  ['"sh" "/tests/run.sh" "/tests/out.py"'],
  ['"sh" "-c" "cp calc.py /tests; python3 /tests/calc.py"'],
  ['"sh" "/tests/{{ output }}.sh"'],
  ['"sh" "tests/own.sh" (file "tests/own.sh" "true")', 'tests'],
])('a script that the agents or the command may make is not: %s', async (words, target) => {
  expect(await checked(scoredBy(words, target))).toMatch(/^0 /);
});

test.each([
  ['"test" "-f" "calc.py"', true],
  ['"test" "-f" "calc.py" (in environment)', false],
  ['"test" "{{ output }}" "=" "4"', false],
])('a study warns of a command that sees neither the environment nor the output: %s', async (words, isBlind) => {
  const said = await checked(stepsStudy(`(environment) (scorer s (command ${words}))`, { a: [] }));
  expect([said[0], said.includes('The scorer s runs outside the environment')]).toEqual(['0', isBlind]);
});

test("a scorer's files that the environment copies by name may be seen, and check lists the setup", async () => {
  const body = `(environment (copy "tasks/a" ".") (copy "tasks/a/tests" "tests") (setup "make" "all")) ${SCORER}`;
  expect(await checked(stepsStudy(body, { a: [] }, FILES))).toMatch(/^0 .*environment: .*\(setup "make" "all"\)/s);
});

test.each([
  [{ top: '(mount ".")' }, 'and with it rows.jsonl'],
  [{ more: '(autonomy planning)' }, 'one set of limits'],
])('a plan with %j is refused in an environment', async (parts, message) => {
  expect(await checked(stepsStudy('(environment)', { a: [] }, { 'plan.sexpr': actorPlan(parts) }))).toContain(message);
});

test('a command needs an environment to run in, and a study warns of a variant that cannot act in its own', async () => {
  const plan = (more) => `(system (model default "test") (entry P) (agent P (role program) (command "true") ${more}))`;
  const user = stepsStudy(
    '(environment)',
    { a: [] },
    { 'plan.sexpr': plan(''), 'inside.sexpr': plan('(in environment)') },
  );
  expect(await checked(user, 'inside.sexpr')).toContain('There is no environment to run in');
  expect(await checked(user)).toMatch(/^0 .*No agent of one acts in this/s);
});

test('each task that asks for what an environment cannot give is refused by name, and can be left out', async () => {
  const needs = {
    gpu: ['[environment]\ngpus = 1', 'a GPU'],
    steps: ['[[steps]]\nname = "one"', 'several steps'],
    user: ['[agent]\nuser = "bob"', 'the user bob'],
    key: ['[verifier.env]\nKEY = "$' + '{OPENAI_API_KEY}"', 'the variable OPENAI_API_KEY'],
    mcp: ['[[environment.mcp_servers]]\nname = "a"', 'MCP servers'],
    apart: ['[verifier]\nenvironment_mode = "separate"', 'a separate environment'],
    hosts: ['[environment]\nnetwork_mode = "allowlist"', 'a list of allowed hosts'],
    compose: ['', 'several containers'],
  };
  const tasks = Object.entries(needs).map(([name, [toml]]) => makeTask(name, { toml }));
  const plain = makeTask('plain', { toml: '\ufeffversion = "1.0"\r\n[environment]\r\nmemory = "2G"\r\ncpus = 1\r\n' });
  const files = Object.assign(
    { 'tasks/compose/environment/docker-compose.yaml': '', 'tasks/README.md': '' },
    plain,
    ...tasks,
  );
  const said = await checked(tasksStudy(files, { body: '(environment (network true))' }));
  for (const [name, [, what]] of Object.entries(needs)) expect(said).toContain(`${name} needs ${what}`);
  for (const options of [`(without ${Object.keys(needs).join(' ')})`, '(only plain)'])
    expect(await checked(tasksStudy(files, { options }))).toMatch(/^0 .*has 1 trial/s);
});

test.each([
  [{ 'tasks/a/task.toml': '[agent\n' }, '', 'task.toml:1:'],
  [{ 'tasks/a/task.toml': '[agent]\ntimeout_sec = "long"' }, '', 'agent.timeout_sec is not as'],
  [{ 'tasks/b/task.yaml': '' }, '', "tasks/b has no task.toml, so it is not in Harbor's format"],
  [{ 'tasks/task.toml': '' }, '', 'tasks is one task'],
  [{ 'tasks/a/instruction.md': '\n' }, '', 'tasks/a/instruction.md is empty'],
  [{ 'tasks/a/task.toml': '[agent]\ntimeout_secs = 3' }, '', 'has agent.timeout_secs, which is ignored'],
  [{ 'tasks/a/task.toml': '[agent]\ntimeout_sec = true' }, '', 'it must be a number'],
  [{ 'tasks/a/task.toml': '[verifier.env]\nA.b = 1' }, '', 'verifier.env.A is not as'],
  [{ 'tasks/a/task.toml': '[environment]\nworkdir = "\\u0000"' }, '', 'environment.workdir has a null character'],
  [{ 'tasks/a/task.toml': `[metadata]\n${'a.'.repeat(300)}a = 1` }, '', 'metadata.a nests too deeply'],
  [{}, '(only A)', 'has no task "A"'],
])('a bad folder of tasks gets an error that names the place: %j %s', async (files, options, message) => {
  expect(await checked(tasksStudy({ ...makeTask('a'), ...files }, { options }))).toContain(message);
});
