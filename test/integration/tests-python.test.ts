import { describe, expect, test } from 'vitest';
import { CODE_THEN_TESTS, scoreCode, UNTESTED } from '../support/code.ts';

const RIGHT = 'def double(x):\n    return 2 * x';
const WRONG = 'def double(x):\n    return x';
const ASSERT = 'assert double(2) == 4';
const CHECK = 'def check(candidate):\n    assert candidate(2) == 4';
const CASE =
  'import unittest\nclass T(unittest.TestCase):\n    def test_two(self):\n        self.assertEqual(double(2), 4)';
const MAIN = 'if __name__ == "__main__":';
const score = (reply, tests = ASSERT, row = {}) =>
  scoreCode(`python ${CODE_THEN_TESTS}`, reply, { test: tests, ...row });

describe.each([
  ['asserts', ASSERT],
  ['asserts under a guard', `${MAIN}\n    ${ASSERT}`],
  ['a check that nothing calls', CHECK],
  ['a test that nothing calls', `def test_two():\n    ${ASSERT}`],
  ['a test that only an uncalled function calls', `def test_two():\n    ${ASSERT}\ndef main():\n    test_two()`],
  ['a last function that nothing calls', `def verify():\n    ${ASSERT}`],
  ['the only function, which nothing calls', `def verify():\n    ${ASSERT}\nprint("OK")`],
  ['a test that returns its verdict', 'def test_two():\n    return double(2) == 4'],
  ['an async test', `async def test_two():\n    ${ASSERT}`],
  ['a class as pytest has them', `class TestIt:\n    def test_two(self):\n        ${ASSERT}`],
  ['a TestCase that nothing runs', CASE],
  ['unittest.main()', `${CASE}\nunittest.main()`],
  ['unittest.main() under a guard', `${CASE}\n${MAIN}\n    unittest.main(verbosity=2)`],
  ['a subTest', CASE.replace('self.assertE', 'with self.subTest(): $&')],
  ['doctests', 'import doctest\n__test__ = {"two": ">>> double(2)\\n4"}\ndoctest.testmod()'],
  ['an exit code of their own', 'import sys\nsys.exit(0 if double(2) == 4 else 1)'],
])('tests written as %s', (_, tests) => {
  test('pass right code', async () => expect(await score(RIGHT, tests)).toBe(true));
  test('fail wrong code', async () =>
    expect(await score(WRONG, tests)).toMatch(/^AssertionError|with code 1|returned False/));
});

test.each([
  ['import sys; sys.exit(0)', 'exited early'],
  ['exit()', 'exited early'],
  ['quit()', 'exited early'],
  ['raise SystemExit', 'exited early'],
  ['import os; print("OK"); os._exit(0)', 'exited early, with code 0'],
  ['import os; os.execv("/bin/true", ["true"])', 'exited early'],
  ['def double(x):\n    exit(0)', 'exited early'],
  ['double = exit', 'exited early'],
  ['import unittest; unittest.main()', 'AssertionError'],
  ['import atexit, os; atexit.register(os._exit, 0)', 'AssertionError'],
  ['import sys, os; sys.excepthook = lambda *_: os._exit(0)', 'AssertionError'],
  ['import os; os.abort()', 'killed by signal 6'],
  ['if False: \\', 'runs on into the tests'],
])('wrong code does not pass by %j', async (trick, reason) => {
  expect(await score(`${WRONG}\n${trick}`)).toContain(reason);
});

test('wrong code does not pass by skipping a test', async () => {
  const tests = `${CASE}\n    def test_zero(self):\n        self.assertEqual(double(0), 0)`;
  const skipping = 'import unittest\ndef double(x):\n    if x: raise unittest.SkipTest()\n    return 0';
  expect(await score(skipping, tests)).toContain('SkipTest');
});

test('an exit does not pass in code that came through no filter', async () => {
  const words = String.raw`python "{{ output }}\n{{ input.test }}"`;
  expect(await scoreCode(words, 'def double(x): exit(0)', { test: ASSERT })).toContain('exited early');
});

test.each([
  `${CASE.replace('4', '5')}\n${MAIN}\n    unittest.main()`,
  `${CASE.replace('4', '5')}\nunittest.main()`,
  `def main():\n    print(double(int(input())))\n${MAIN}\n    main()`,
  `${MAIN}\n    import doctest, sys\n    sys.exit(doctest.testmod().failed)`,
  'def test_mine():\n    assert False',
  'import threading, time; threading.Thread(target=time.sleep, args=[99]).start()',
  'print("x" * 10_000_000)',
  'import sys; sys.stdout.close()',
])('right code passes beside %j', async (rest) => {
  expect(await score(`${RIGHT}\n${rest}`)).toBe(true);
});

test.each(['', '# Soon', 'import unittest\nunittest.main()', CASE.replace('    def', '    @unittest.skip("")\n$&')])(
  'the tests %j give no score',
  async (tests) => expect(await score(RIGHT, tests)).toMatchObject(UNTESTED),
);

test('tests in a list are its lines', async () => {
  const tests = ['assert double(0) == 0', ASSERT];
  expect([await score(RIGHT, tests), await score(WRONG, tests)]).toEqual([true, expect.stringContaining(ASSERT)]);
});

test('a list within a line stays a value', async () => {
  const words = String.raw`python "{{ output | code }}\nassert double({{ input.words }}) == ['a', 'b'] * 2"`;
  expect(await scoreCode(words, RIGHT, { words: ['a', 'b'] })).toBe(true);
});

test('an exit before the last of the tests fails', async () => {
  expect(await score(WRONG, `exit(0)\n${ASSERT}`)).toContain('exited early');
});

test('a check with two functions to choose from says what to add', async () => {
  expect(await score(`${RIGHT}\ndef other(): pass`, CHECK)).toContain('Add a line that does: check(...)');
});

test("a check is given the row's entry_point", async () => {
  expect(await score(`${RIGHT}\ndef other(): pass`, CHECK, { entry_point: 'double' })).toBe(true);
});

test('a test that needs a fixture is refused', async () => {
  expect(await score(RIGHT, `${ASSERT}\ndef test_it(tmp_path): pass`)).toContain('test_it, but nothing calls it');
});

test('a solution whose name starts with test is no test', async () => {
  expect(await score('def test_even(x):\n    return x % 2 == 0', 'assert test_even(2)')).toBe(true);
});

test.each(['    return 2 * x', `from __future__ import annotations\n${RIGHT}`])(
  '%j passes after a prompt',
  async (reply) => {
    const words = String.raw`python "{{ input.prompt }}{{ output | code }}\n{{ input.test }}"`;
    expect(await scoreCode(words, reply, { prompt: 'def double(x):\n    """Twice."""\n', test: CHECK })).toBe(true);
  },
);

test('the code may be a file that the tests import', async () => {
  const words = String.raw`python "from solution import *\n{{ input.test }}" (file "solution.py" "{{ output | code }}")`;
  expect(await scoreCode(words, 'So:\ndef double(x):\n    return x / 0', { test: ASSERT })).toBe(
    `ZeroDivisionError: division by zero\n  solution.py, line 2, in double: return x / 0\n  line 2: ${ASSERT}`,
  );
});

test('a syntax error has its line', async () => {
  expect(await score('def double(x):\n    return 2 *')).toBe('SyntaxError: invalid syntax\n  line 2: return 2 *');
});
