import { PlanError, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { hook, runPlan, study } from '../support/study.ts';

const worker = (name, fields = '') => `(agent ${name} (role worker) (prompt "{{ critique }}") ${fields})`;
const critic = (name, fields) => `(agent ${name} (role critic) (prompt "j") ${fields})`;
const plan = (body) => `(system (model default "test") ${body})`;
const lone = (fields) => plan(`(entry A) (agent A (role worker) ${fields})`);
const check = async (text) => (await study({ 'plan.sexpr': text }).cli('check plan.sexpr --json')).json();

test.each(
  [
    ['', 'This file is empty'],
    ['; only a comment', 'This file is empty'],
    ['(system\n  (entry A)\n  (agent A (prompt "never ends)))', '3:20: error: This string is never closed'],
    ['(system\n  (agent A (role worker)\n  (entry A))', '2:3: error: This list is never closed'],
    [lone('(prompt “hello”)'), 'curly quotes'],
    ['('.repeat(200_000), 'limit of 64'],
    [`${lone('(prompt "p")')})`, 'closes nothing'],
    [`(system ${' '.repeat(4 * 1024 * 1024)})`, 'limit of 4 MB'],
    [plan(`(entry Writter) ${worker('Writer')}`), 'no agent "Writter". Did you mean "Writer"?'],
    [lone('(promt "p")'), 'no field "promt". Did you mean "prompt"?'],
    [lone('(prompt "{{ imput }}")'), 'no variable "imput". Did you mean "input"?'],
    [lone('(prompt "{{ params.tone }}")'), 'no parameter "tone"'],
    [lone('(prompt $tone)'), 'no parameter "tone"'],
    [lone('(prompt "{{ input | date }}")'), '"date" is not allowed'],
    [lone(`(prompt "{% include 'x' %}")`), '"include" is not allowed'],
    [lone('(prompt "p") (prompt "q")'), 'is repeated'],
    [lone('(prompt "p") (on-ok A)'), 'The worker A has no field "on-ok"'],
    [lone('(prompt "p") (limits (max_pingpong 0))'), 'of at least 1'],
    [lone('(prompt "p") (limits (max_iterations 3))'), 'no field "max_iterations"'],
    [lone('(prompt-file "gone.md")'), 'Cannot read gone.md: there is no such file'],
    [lone('(prompt-file "hook.pl")'), 'neither a template'],
    [lone('(prompt "p") (model defalt)'), 'Did you mean "default"?'],
    [lone('(prompt "p") (self-critic "c")'), 'needs both'],
    ['(system (entry A) (agent A (role worker) (prompt "p")))', 'calls a model but has none'],
    [plan(`(model m "x" (temprature 1)) (entry A) ${worker('A')}`), 'Did you mean "temperature"?'],
    [plan(`(model m "x" (host "http://me:secret@localhost")) (entry A) ${worker('A')}`), 'has credentials'],
    [plan(worker('A')), 'has no entry'],
    [plan(`(entry G) ${critic('G', '(on-fail G)')}`), 'cannot be an entry'],
    [plan(`(entry A) ${worker('A', '(send-to G)')} ${critic('G', '')}`), 'needs (on-fail'],
    [plan(`(entry A) ${worker('A', '(send-to G)')} ${critic('G', '(on-fail A) (wait-for A)')}`), 'cannot be a join'],
    [
      plan(`(entry A) ${worker('A')} (agent B (role chief) (prompt "p")) (agent C (role chief) (prompt "p"))`),
      'at most one chief',
    ],
    [plan(`(entry A) ${worker('A')} ${worker('a')}`), 'differ only by case'],
    [plan(`(entry A) ${worker('A')} ${worker('../x')}`), 'letters, digits'],
    [plan(`(limits (max_agents 1)) (entry A) ${worker('A')} ${worker('B')}`), 'max_agents is 1'],
    [
      plan(`(entry A B) ${worker('A', '(send-to J)')} ${worker('B')} ${worker('J', '(wait-for A B)')}`),
      'J waits for B, but nothing',
    ],
    [
      plan(
        `(entry A) ${worker('A', '(send-to G)')} ${critic('G', '(on-ok B) (on-fail A)')} (agent B (role worker) (prompt "{{ from.G }}"))`,
      ),
      'Nothing written by G',
    ],
  ].map(([source, message]) => [message, source]),
)('a bad plan gets: %s', async (message, source) => {
  const error = await new SimAgent({ source, journalDir: study().dir }).run().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(PlanError);
  expect(error.message).toContain(message);
});

test('check reports every error in one pass, each with its place, its line and a caret', async () => {
  const folder = study({
    'plan.sexpr':
      '(system\n  (entry A)\n  (agent A (role worker) (model "test")\n    (prompt-file "p.md") (send-to Z)))',
    'p.md': 'Hello\n  {{ inpt }}\n',
  });
  const { code, stderr } = await folder.cli('check plan.sexpr');
  expect(code).toBe(2);
  expect(stderr).toBe(`p.md:2:6: error: A template here has no variable "inpt". Did you mean "input"?
    {{ inpt }}
       ^

plan.sexpr:4:35: error: There is no agent "Z". Did you mean "A"?
      (prompt-file "p.md") (send-to Z)))
                                    ^
`);
  expect((await folder.cli('check plan.sexpr --json')).json().diagnostics[1]).toMatchObject({
    severity: 'error',
    file: 'plan.sexpr',
    line: 4,
    column: 35,
  });
});

test.each([
  ['B is unreachable', `(entry A) ${worker('A')} ${worker('B')}`],
  ['by the cycle A -> B -> A', `(entry A) ${worker('A', '(send-to B)')} ${worker('B', '(send-to A)')}`],
  [
    'Put them in series',
    `(limits (max_pingpong 2)) (entry A) ${worker('A', '(send-to G H)')} ${critic('G', '(on-fail A)')} ${critic('H', '(on-fail A)')}`,
  ],
  ['J is fed by 2 branches', `(entry A B) ${worker('A', '(send-to J)')} ${worker('B', '(send-to J)')} ${worker('J')}`],
  [
    'never uses {{ critique }}',
    `(entry A) (agent A (role worker) (prompt "p") (send-to G)) ${critic('G', '(on-fail A)')}`,
  ],
  [
    'takes the route to only one of them',
    `(entry S) (agent S (role simulation) (step "s" neutral) (on-proceed A) (on-caution B)) ${worker('A', '(send-to J)')} ${worker('B', '(send-to J)')} ${worker('J', '(wait-for A B)')}`,
  ],
])('check warns: %s', async (message, body) => {
  expect((await check(plan(body))).diagnostics).toContainEqual(
    expect.objectContaining({ severity: 'warning', message: expect.stringContaining(message) }),
  );
});

test('the bound counts reflection, repairs and asks, and check runs no hook', async () => {
  const folder = study({
    'plan.sexpr':
      plan(`(limits (max_self_cycles 2) (max_pingpong 3)) (entry W) ${worker('W', '(self-critic "c") (revision "r") (send-to G)')}
      ${critic('G', '(repairs 1) (on-fail W) (on-ok C)')} (agent C (role chief) (parse-file "h.mjs") (limits (max_hook_calls 5)))`),
    'h.mjs': `process.exit(9);\n${hook('() => 1')}`,
  });
  expect((await folder.cli('check plan.sexpr --json')).json()).toMatchObject({
    diagnostics: [],
    limits: { max_iterations: 100, max_pingpong: 3, max_calls: null, max_cost_usd: 5 },
    bound: { activations: 7, calls: 23, byAgent: { W: { calls: 12 }, G: { calls: 6 }, C: { calls: 5 } } },
  });
});

test('the bound is exact for a fan-out with far too many states to search', async () => {
  const names = Array.from({ length: 24 }, (_, index) => `W${index}`);
  const branches = names.map(
    (name) => `${worker(name, `(send-to G${name})`)} ${critic(`G${name}`, `(on-fail ${name}) (on-ok J)`)}`,
  );
  const { bound } = await check(
    plan(
      `(limits (max_iterations 999)) (entry ${names.join(' ')}) ${branches.join(' ')} ${worker('J', `(wait-for ${names.join(' ')})`)}`,
    ),
  );
  expect(bound).toMatchObject({ activations: 24 * 8 + 1, exact: true });
});

test('a parameter stands in any value position, and takes the type of its default', async () => {
  const body =
    '(params (n 2) (next B) (tone "dry")) (limits (max_iterations $n)) (entry A) (agent A (role worker) (prompt "{{ params }}") (send-to $next)) (agent B (role worker) (prompt $tone))';
  expect((await runPlan(body)).prompts).toEqual(['{"n":2,"next":"B","tone":"dry"}', 'dry']);
  expect((await runPlan(body, undefined, { params: { n: '3', next: 'A' } })).activations).toEqual(['A', 'A', 'A']);
  await expect(runPlan(body, undefined, { params: { n: 'many' } })).rejects.toThrow('must be a number');
  await expect(runPlan(body, undefined, { params: { tome: 'x' } })).rejects.toThrow('Did you mean "tone"?');
});

test('a byte-order mark, CRLF and the case of keywords change nothing, not even the digest', async () => {
  const files = {
    'plan.sexpr': lone('(system "a\n  b")\n (prompt-file "p.md")'),
    'p.md': 'x\n{{ input }}\n',
    'in.txt': 'one\ntwo\n',
  };
  const windows = Object.fromEntries(
    Object.entries(files).map(([name, text]) => [
      name,
      `\uFEFF${text.replace('prompt-file', 'Prompt_File').replaceAll('\n', '\r\n')}`,
    ]),
  );
  const [clean, saved] = await Promise.all(
    [files, windows].map((each) => study(each).cli('run plan.sexpr --input-file in.txt --json')),
  );
  expect(saved.json()).toMatchObject({ status: 'completed', digest: clean.json().digest });
});
