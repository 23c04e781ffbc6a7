// (tests …) as a part of plans and studies. The two languages have files of their own.
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { CODE_THEN_TESTS, makeCodeStudy, scoreCode } from '../support/code.ts';
import { runPlan, study } from '../support/study.ts';

const RIGHT = 'Here:\n```python\ndef double(x):\n    return 2 * x\n```';
const WRONG = RIGHT.replace('2 * ', '');
const ROW = { test: 'assert double(2) == 4' };
const PYTHON = `python ${CODE_THEN_TESTS}`;
const planWith = (
  check,
) => `(model default "test") (entry W) (agent W (role worker) (prompt "{{ critique }}") (send-to C))
  (agent C (role critic) ${check} (on-fail W))`;

test('a critic sends the error back, and passes the correction', async () => {
  const replies = [WRONG, RIGHT];
  const plan = planWith(`(tests ${PYTHON.replace('output', 'draft')})`);
  expect(await runPlan(plan, () => replies.shift(), { input: ROW })).toMatchObject({
    prompts: ['', `AssertionError\n  line 3: ${ROW.test}`],
    output: RIGHT,
    taints: [],
  });
});

test("a search's goal is the step that passes", async () => {
  const plan = `(entry S) (agent S (role search) (limits (max_depth 1)) (propose "?")
    (goal (tests ${PYTHON.replace('output', 'steps | last')})))`;
  const { output } = await runPlan(plan, () => JSON.stringify({ steps: [WRONG, RIGHT] }), { input: ROW });
  expect(JSON.stringify(output)).toContain('2 * x');
});

test('a program that never ends is said to have timed out', async () => {
  expect(await scoreCode(`${PYTHON} (timeout-s 1)`, 'while True: pass', ROW)).toContain('timed out');
});

test.each([
  ['python', 'def double(x): return x'],
  ['node', 'const double = (x) => x;'],
])('%s runs in a folder that is read-only', async (language, code) => {
  const tests = language === 'node' ? 'console.assert(double(0) === 0);' : 'assert double(0) == 0';
  expect(await scoreCode(`${language} ${CODE_THEN_TESTS} (autonomy planning)`, code, { test: tests })).toBe(true);
});

test.each([
  ['python', 'import random\nraise ValueError(object(), set("abcdefgh"), random.random(), __file__)'],
  ['node', 'throw new Error(Math.random() + __filename);'],
])('a failure in %s has the same digest in every run, whatever its folder', async (language, code) => {
  const { run } = makeCodeStudy(`${language} ${CODE_THEN_TESTS}`, code, { test: 'double(2)' });
  const [one, other] = [await run({ sandbox: 'none', seed: 1 }), await run({ sandbox: 'none', seed: 1 })];
  expect(one.digest).toBe(other.digest);
});

test('a sweep replays', async () => {
  const { journal, digest } = await makeCodeStudy(PYTHON, WRONG, ROW).run();
  expect((await Experiment.replay(journal)).digest).toBe(digest);
});

test('a misspelt column is refused before any call', async () => {
  const calls = [];
  const running = makeCodeStudy(PYTHON, RIGHT, { tests: ROW.test }).run({ model: (request) => calls.push(request) });
  await expect(running).rejects.toThrow(/No row gives input\.test.*"tests"/);
  expect(calls).toEqual([]);
});

test('check lists the program', async () => {
  const { stdout } = await makeCodeStudy(PYTHON, RIGHT, ROW).folder.cli('check study.sexpr');
  expect(stdout).toContain(`command: python3 ${CODE_THEN_TESTS}`);
});

test.each([
  ['(tests "x")', 'Write tests as (tests python "TEMPLATE")'],
  ['(tests pyton "x")', 'Did you mean "python"?'],
  ['(tests python "x" (file "_program.py" ""))', 'another name'],
  ['(tests python "x") (command "true")', 'Keep one'],
])('%s is refused', async (check, message) => {
  const { stderr } = await study({ 'plan.sexpr': `(system ${planWith(check)})` }).cli('check plan.sexpr');
  expect(stderr).toContain(message);
});
