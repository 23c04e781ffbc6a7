import fc from 'fast-check';
import { SimAgent, sexpr } from 'sim-agent';
import { expect, test } from 'vitest';
import { cleanText } from '../../src/base/files.ts';
import { Diagnostics } from '../../src/syntax/diagnostics.ts';
import { parse } from '../../src/syntax/parse.ts';
import { costliestModel, moodyModel, SEED, threePlansDeep } from '../support/generated-plans.ts';
import { hook, promptOf, readyPlan, runPlan, study } from '../support/study.ts';

test('a vote over three debates is one agent, whose calls are bounded, keyed below it and replayed', async () => {
  const user = study({
    'plan.sexpr': `(system (entry Panel) (agent Panel (role plan) (plan "${readyPlan('debate')}") (set (rounds 2)) (samples 3) (input "Why {{ input }}?") (send-to Vote))
      (agent Vote (role vote) (answer number)))`,
  });
  const requests = [];
  const model = (request) => requests.push(request) && `Answer: ${request.activation}`;
  const result = await user.run({ model, input: 'so' });
  expect(result).toMatchObject({
    output: '2',
    activations: ['Panel', 'Vote'],
    outputs: { Panel: ['2', '2', '2'] },
    usage: { byAgent: { Panel: { calls: 18 } } },
  });
  expect((await SimAgent.check({ plan: user.path('plan.sexpr') })).bound.calls).toBe(18);
  expect(
    requests
      .slice(0, 7)
      .map(({ agent, messages }) => agent + messages.length)
      .join(),
  ).toBe('A1,B1,C1,A3,B3,C3,A1');
  expect([promptOf(requests[0]).includes('Why so?'), new Set(requests.map(({ seed }) => seed)).size]).toEqual([
    true,
    18,
  ]);
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
});

test("an inner plan's files are found from its own folder, and --model reaches it", async () => {
  const user = study({
    'plan.sexpr': '(system (entry P) (agent P (role plan) (plan "sub/inner.sexpr")))',
    'sub/inner.sexpr':
      '(system (model default "absent" (temperature 0.3)) (entry A) (agent A (role worker) (prompt-file "ask.md")))',
    'sub/ask.md': 'Hello',
    'm.mjs': hook('({ messages, options }) => messages[0].content + options.temperature'),
  });
  expect((await user.cli('run plan.sexpr --model function:m.mjs --json')).json().output).toBe('Hello0.3');
  user.write({ 'sub/ask.md': 'Bye' });
  expect((await user.cli('replay latest --json')).json().output).toBe('Hello0.3');
  expect((await user.cli('fork latest --json')).json().output).toBe('Bye0.3');
});

test.each([
  ['', '(max_calls 2)', 'limit', 2, /The plan of P reached its own limit max_calls of 2/],
  ['(max_calls 3)', '', 'limit', 3, /The run reached/],
  ['', '(max_calls 2) (on-limit finish)', 'completed', 4],
  ['(max_calls 3)', '(max_calls 2) (on-limit finish)', 'limit', 3, /The run reached/],
  ['(max_calls 3) (on-limit finish)', '', 'completed', 3],
])(
  'with the limits %s around %s, two rounds end as %s after %i calls',
  async (outer, inner, status, calls, error = /^$/) => {
    const files = {
      'inner.sexpr': `(system (limits ${inner}) (entry A) (agent A (role worker) (samples 4) (prompt "x")))`,
    };
    const body = `(limits ${outer}) (entry L) (agent L (role loop) (times 2) (on-repeat P)) (agent P (role plan) (plan "inner.sexpr") (send-to L))`;
    const run = await runPlan(body, undefined, { files, jobs: 4 });
    expect([run.status, run.requests.length, run.error ?? '']).toEqual([status, calls, expect.stringMatching(error)]);
    if (status === 'completed') expect(run.taints).toContainEqual({ agent: 'P', reason: 'budget' });
    expect((await SimAgent.replay(run.journal)).digest).toBe(run.digest);
  },
);

test('a plan that contains itself is an error that names the circle', async () => {
  const using = (file) => `(system (entry P) (agent P (role plan) (plan "${file}")))`;
  const user = study({ 'plan.sexpr': using('sub/b.sexpr'), 'sub/b.sexpr': using('../plan.sexpr') });
  await expect(user.run()).rejects.toThrow(
    /sub\/b\.sexpr:1:\d+: error: A plan cannot contain itself: plan\.sexpr -> b\.sexpr -> plan\.sexpr/,
  );
});

test('plans inside plans, three deep, reach their bound and never pass it, and replay', async () => {
  const user = study();
  const property = fc.asyncProperty(threePlansDeep, async (files) => {
    user.write(files);
    const { bound } = await SimAgent.check({ plan: user.path('plan.sexpr'), model: 'test' });
    fc.pre(bound.calls < 1500);
    expect((await user.run({ model: costliestModel, transcripts: false })).usage.calls).toBe(bound.calls);
    const [serial, parallel] = await Promise.all(
      [1, 3].map((jobs) => user.run({ model: moodyModel, jobs, transcripts: false })),
    );
    expect([parallel.digest, serial.usage.calls <= bound.calls]).toEqual([serial.digest, true]);
    expect(await SimAgent.replay(serial.journal)).toEqual({
      reproduced: true,
      ...serial,
      usage: { ...serial.usage, liveCalls: 0 },
    });
  });
  await fc.assert(property, { seed: SEED, numRuns: 15 });
});

test('any string, put through sexpr, is read back as that string', () => {
  const pieces = fc.constantFrom(
    '"',
    '\\',
    '\n',
    '\r',
    '\r\n',
    '\0',
    '\t',
    '  ',
    ';',
    ')',
    '(',
    '$x',
    '\\n',
    '\\u{d}',
    '\ufeff',
    '“',
    '\u2028',
    '\ud800',
  );
  const strings = fc.array(fc.oneof(pieces, fc.string({ unit: 'binary' }))).map((parts) => parts.join(''));
  const property = fc.property(strings, strings, (first, second) => {
    const text = cleanText(String(sexpr`(system ${first} ${[sexpr`(a ${second}) ; why`]})`));
    const [, string, list] = parse({ file: 'f', text }, 'system', new Diagnostics()).items;
    expect([string.kind, string.text, list.items[1].text]).toEqual(['string', first, second]);
  });
  fc.assert(property, { seed: SEED, numRuns: 2000 });
});

test('sexpr builds a plan from names, numbers and lists, and refuses what could break out', async () => {
  const names = ['A', 'B'];
  const agents = names.map(
    (name) =>
      sexpr`(agent ${name} (role worker) (model ${sexpr.symbol('mine')}) (samples ${2}) (prompt ${'") hi'}) (send-to Vote))`,
  );
  const source = sexpr`(system (model mine "test") (entry ${names}) ${agents} (agent Vote (role vote) (wait-for ${names})))`;
  const result = await new SimAgent({ source, model: promptOf, journalDir: study().dir }).run();
  expect([result.output, result.usage.calls]).toEqual(['") hi', 4]);
  for (const build of [
    () => sexpr`(prompt "Say ${'x'}")`,
    () => sexpr`(agent A${1})`,
    () => sexpr`(a ${undefined})`,
    () => sexpr.symbol('a b'),
  ])
    expect(build).toThrow(/^sexpr/);
});

test("an inner plan's templates name its own agents, also where it gets the outer plan's input", async () => {
  const user = study({
    'plan.sexpr': '(system (entry P) (agent P (role plan) (plan "inner.sexpr")))',
    'inner.sexpr': `(system (entry A) (agent A (role worker) (prompt "a {{ input }}") (send-to B))
      (agent B (role worker) (prompt "b {{ from.A }}")))`,
  });
  expect((await user.run({ model: promptOf, input: 'x' })).output).toBe('b a x');
  for (const name of ['fan-out', 'least-to-most', 'map-reduce', 'debate'])
    await SimAgent.check({
      source: `(system (entry P) (agent P (role plan) (plan "${readyPlan(name)}")))`,
      model: 'test',
    });
});
