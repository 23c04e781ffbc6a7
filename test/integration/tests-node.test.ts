import { describe, expect, test } from 'vitest';
import { CODE_THEN_TESTS, scoreCode, UNTESTED } from '../support/code.ts';
import { ROOT } from '../support/study.ts';

const RIGHT = 'function double(x) {\n  return 2 * x;\n}';
const WRONG = 'function double(x) {\n  return x;\n}';
const REQUIRE = "const assert = require('node:assert');";
const IMPORT = "import assert from 'node:assert';";
const EQUAL = 'assert.equal(double(2), 4);';
const ASSERT = `${REQUIRE}\n${EQUAL}`;
const NODE_TEST = `${REQUIRE}\nconst { test, describe, it } = require('node:test');`;
const LATER = 'await new Promise((resolve) => setTimeout(resolve, 20));';
const AWAITING = `${REQUIRE}\nasync function main() {\n  assert.equal(await double(2), 4);\n}\nmain();`;

describe.each([
  ["the system's Node", ''],
  ['Node 24', process.version.startsWith('v24') ? '' : `(mount "${ROOT}.servers/node24")`],
])('%s', (_, mount) => {
  const score = (reply, tests = ASSERT) => scoreCode(`node ${CODE_THEN_TESTS} ${mount}`, reply, { test: tests });

  describe.each([
    ['require', ASSERT],
    ['import and await', `${IMPORT}\n${LATER}\n${EQUAL}`],
    ['a dynamic import', `import('node:assert').then(({ default: assert }) => { ${EQUAL} });`],
    ['an async function', AWAITING],
    ['one line', `${REQUIRE} ${EQUAL}`],
    ['an only function that nothing calls', `${REQUIRE}\nfunction verify() { ${EQUAL} }\nconsole.log('OK');`],
    ['a test that returns its verdict', 'const testTwo = () => double(2) === 4;'],
    ['a timer', `${REQUIRE}\nsetTimeout(() => { ${EQUAL} }, 20);`],
    ['a race', `${REQUIRE}\nPromise.race([double(2), new Promise(() => {})]).then((x) => assert.equal(x, 4));`],
    ['node:test', `${NODE_TEST}\ntest('two', async () => { ${LATER} ${EQUAL} });`],
    ['an imported node:test', `${IMPORT}\nimport test from 'node:test';\ntest('two', () => { ${EQUAL} });`],
    ['a suite', `${NODE_TEST}\ndescribe('double', () => { it('two', () => { ${EQUAL} }); });`],
    ['console.assert', 'console.assert(double(2) === 4);'],
    ['a guard', `${REQUIRE}\nif (require.main === module) { ${EQUAL} }`],
    ['a test that nothing calls', `${REQUIRE}\nconst testTwo = async () => {\n  ${EQUAL}\n};`],
    ['a check that nothing calls', `${REQUIRE}\nfunction check(candidate) {\n  assert.equal(candidate(2), 4);\n}`],
    ['an exit code of their own', 'process.exit(double(2) === 4 ? 0 : 1);'],
  ])('tests written with %s', (_, tests) => {
    test('pass right code', async () => expect(await score(RIGHT, tests)).toBe(true));
    test('fail wrong code', async () =>
      expect(await score(WRONG, tests)).toMatch(/Assertion|with code 1|returned false/));
  });

  test.each([
    ["console.log('OK'); process.exit(0);", 'exited early'],
    ['process.reallyExit(0);', 'exited early'],
    ['double = () => process.exit(0);', 'exited early'],
    ["process.on('exit', () => { process.exitCode = 0; });", 'AssertionError'],
    ["process.on('uncaughtException', () => {});", 'AssertionError'],
    ['return;', 'returned early'],
    ['await new Promise(() => {});', 'never settles'],
    ['if (false)', 'AssertionError'],
  ])('wrong code does not pass by %j', async (trick, reason) => {
    expect(await score(`${WRONG}\n${trick}`, "require('assert').equal(double(2), 4);")).toContain(reason);
  });

  test.each([
    ['const double = () => new Promise(() => {});', AWAITING, 'never settles'],
    [`${WRONG}\nprocess.on('unhandledRejection', () => {});`, AWAITING, 'AssertionError'],
    [
      `${WRONG}\nprocess.on('uncaughtException', () => {});`,
      `${REQUIRE}\nsetTimeout(() => { ${EQUAL} });`,
      'Assertion',
    ],
  ])('%j does not pass the later test %j', async (code, tests, reason) => {
    expect(await score(code, tests)).toContain(reason);
  });

  test.each([
    `export ${RIGHT}`,
    `${RIGHT}\nmodule.exports = { double };`,
    `${IMPORT}\n${RIGHT}`,
    `${RIGHT}\nif (require.main === module) process.exit(1);`,
    `${RIGHT}\nif (import.meta.url === 'file://' + process.argv[1]) process.exit(1);`,
    `${RIGHT}\nrequire('node:test').test('mine', () => { throw new Error(); });`,
  ])('the right code %j passes', async (code) => expect(await score(code)).toBe(true));

  test.each(['', REQUIRE, `${NODE_TEST}\ntest.skip('two', () => {});`])('the tests %j give no score', async (tests) => {
    expect(await score(RIGHT, tests)).toMatchObject(UNTESTED);
  });

  // Node 20 cancels such a test, and Node 24 waits for it.
  test('a node:test that waits for ever fails', async () => {
    const row = { test: `${NODE_TEST}\ntest('two', () => double(2));` };
    const words = `node ${CODE_THEN_TESTS} ${mount} (timeout-s 3)`;
    expect(await scoreCode(words, 'const double = () => new Promise(() => {});', row)).toMatch(
      /"two" failed|timed out/,
    );
  });

  test("the reason has only the program's own lines", async () => {
    expect(await score("function double(x) {\n  throw new RangeError('No');\n}")).toBe(
      `RangeError: No\n  line 2: throw new RangeError('No');\n  line 5: ${EQUAL}`,
    );
  });

  test('a syntax error has its line', async () => {
    expect(await score('function double(x) {\n  return 2 * ;\n}')).toMatch(/^SyntaxError.*\n {2}line 2: return/);
  });
});
