// The filter `code`, which finds the code in a reply.
import { expect, test } from 'vitest';
import { runPlan } from '../support/study.ts';

async function findCode(reply, filter = 'code') {
  const { prompts } = await runPlan(
    `(entry A) (agent A (role worker) (prompt "?") (send-to B)) (agent B (role worker) (prompt "<{{ from.A | ${filter} }}>"))`,
    () => reply,
  );
  return prompts[1].slice(1, -1);
}

const fence = (code, tag = 'python', mark = '```') => `${mark}${tag}\n${code}\n${mark}`;
const indent = (text, width) => text.replace(/^/gm, ' '.repeat(width));
const RIGHT = 'def double(x):\n    return 2 * x';
const WRONG = 'def double(x):\n    return x';
const BODY = '    y = 2 * x\n    return y';
const NESTING = '    def add(y):\n        return y + y\n    return add(x)';
const HELPER = 'def add(a, b):\n    return a + b';
const HELPED = 'def double(x):\n    return add(x, x)';
const QUOTING = 'def wrap(x):\n    return f"""\n```python\nThis is {x}.\n```\n"""';
const SCRIPT =
  'N = 3\nrows, total = [], 0\nfor n in range(N):\n    total += n\nelse:\n    pass\n# Show it.\nprint(total)';
const JS = 'function double(x) {\n  return 2 * x;\n}';
const JS_QUOTING = '/*\nDoubles it.\n*/\nconst wrap = (x) => `\nThis is it.\n`;';

test.each([
  ['bare code', RIGHT, RIGHT],
  ['a bare script', SCRIPT, SCRIPT],
  ['a fence amid prose', `Here is the solution:\n\n${fence(RIGHT)}\n\nIt's simple.`, RIGHT],
  ...['', 'py', 'python3', 'Python', 'python title="a.py"'].map((tag) => [
    `the tag "${tag}"`,
    fence(RIGHT, tag),
    RIGHT,
  ]),
  ['tildes', fence(RIGHT, 'python', '~~~'), RIGHT],
  ['four backticks', fence(RIGHT, 'python', '````'), RIGHT],
  ['CRLF', `So:\n${fence(RIGHT)}\nDone.`.replaceAll('\n', '\r\n'), RIGHT],
  ['an unclosed fence', `So:\n\`\`\`python\n${RIGHT}\n`, RIGHT],
  ['a fence that only closes', `${RIGHT}\n\`\`\`\nThis doubles it.`, RIGHT],
  ['fences that share their lines', `Here it is: \`\`\`python\n${RIGHT}\`\`\`\nDone.`, RIGHT],
  ['a fence in a list', `1. Write it:\n${indent(fence(RIGHT), 3)}\n2. Run it.`, RIGHT],
  ['a fence in a string of fenced code', fence(QUOTING), QUOTING],
  ['a fence in a string of bare code', QUOTING, QUOTING],
  ['backticks in a short string', fence('def f():\n    return "```"'), 'def f():\n    return "```"'],
  ['code in one line', '`double = lambda x: 2 * x`', 'double = lambda x: 2 * x'],
  ['prose with no fence', `Sure! Here's the solution:\n\n${RIGHT}\n\ndouble(x) returns twice x\n- It is fast`, RIGHT],
  ['prose in Chinese', `代码如下：\n${RIGHT}\n这个函数很简单。`, RIGHT],
  ['an indented function amid prose', `Like this:\n\n${indent(RIGHT, 4)}\n\nThat is all.`, RIGHT],
  ['a bare body', `${BODY}\n`, BODY],
  ['a fenced body', `So:\n${fence(BODY)}`, BODY],
  ['a body amid prose', `Here is the body:\n\n${BODY}\n\nIt doubles x.`, BODY],
  ['a body after thinking', `<think>Easy.</think>\n\n${BODY}`, BODY],
  ['a body that starts with a function', fence(NESTING), NESTING],
  ['a body, and a line quoted from it', `${fence(BODY)}\nNote:\n${fence('    return y')}`, BODY],
  ['a function, and its head quoted', `${fence(RIGHT)}\nNote:\n${fence('def double(x):')}`, RIGHT],
  [
    'an example after it',
    `${fence(RIGHT)}\nUse:\n${fence('from solution import double\nx = double(2)\nprint(x)')}`,
    RIGHT,
  ],
  ['an example that reads input', `${fence(RIGHT)}\n${fence('x = int(input())\nprint(double(x))')}`, RIGHT],
  ['an example with a main', `${fence(RIGHT)}\n${fence('def main():\n    double(input())\nmain()')}`, RIGHT],
  ['output and a shell', `${fence('pip install x', 'bash')}\n${fence(RIGHT)}\n${fence('>>> double(2)\n4', '')}`, RIGHT],
  ['bare code with fenced output', `${RIGHT}\n\nIt prints:\n${fence('4', '')}`, RIGHT],
  ['a correction', `${fence(`import absent\n${WRONG}\nassert double(1) == 2`)}\nOops.\n${fence(RIGHT)}`, RIGHT],
  ['a correction of a string left open', `${fence('def double(x):\n    """Twice')}\nOops.\n${fence(RIGHT)}`, RIGHT],
  ['a correction of one function', `${fence(`${HELPER}\n${WRONG}`)}\n${fence(HELPED)}`, `${HELPER}\n\n${HELPED}`],
  ['a helper in its own block', `${fence(HELPER)}\nThen:\n${fence(HELPED)}`, `${HELPER}\n\n${HELPED}`],
  [
    'an import in its own block',
    `${fence('import math')}\n${fence('def f(x):\n    return math.sqrt(x)')}`,
    'import math\n\ndef f(x):\n    return math.sqrt(x)',
  ],
  ['JavaScript with an example', `${fence(JS, 'js')}\n${fence('const x = double(2);\nconsole.log(x);', 'js')}`, JS],
  ['JavaScript amid prose', `## Solution\nHere it is:\n${JS}\nThis doubles x.`, JS],
  ['sentences in the strings and comments of JavaScript', JS_QUOTING, JS_QUOTING],
  ['another language', `So:\n${fence('SELECT a FROM b', 'sql')}`, 'SELECT a FROM b'],
  ['no code', 'I cannot do that.', 'I cannot do that.'],
])('code is found with %s', async (_, reply, code) => {
  expect(await findCode(reply)).toBe(code);
});

test('an argument picks the language', async () => {
  expect(await findCode(`${fence(RIGHT)}\n${fence(JS, 'javascript')}`, "code: 'js'")).toBe(JS);
});

test.each([
  '`',
  '```\n',
  ' ',
  '\n',
  '"""\n',
  'a ',
  '"\\',
  'a: ',
  `${fence(RIGHT)}\n`,
  'So:\n    x = 1\n',
  '(',
  'import a\n',
])('a megabyte of %j is read within the time that a template has', async (unit) => {
  expect(await findCode(`${unit.repeat(2 ** 20 / unit.length)}\nx`)).toEqual(expect.any(String));
});
