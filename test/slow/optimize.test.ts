import { readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { eventsOf, hook, ROOT, study } from '../support/study.ts';
import { jsonl, range } from '../support/sweeps.ts';
import { WORLDS, worldFiles } from '../support/worlds.mjs';

const SMALL = '(split (feedback 10) (selection 40) (test 40)) (generations 2) (children 4)';

function optimising(optimize, files = {}, world = WORLDS.large) {
  const user = study({ ...worldFiles(world, optimize, 100), ...files });
  const options = { file: user.path('study.sexpr'), journalDir: user.path('journal') };
  return {
    ...user,
    optimize: (more) => Experiment.optimize({ ...options, ...more }),
    check: () => Experiment.check({ file: options.file }),
  };
}

/** Gives these texts in turn. In one, TEXT stands for the current text and TASK for the first task that it is shown. */
const proposing = (texts) => ({
  'proposer.mjs': `const texts = ${JSON.stringify(texts)}; let turn = 0;
    export default ({ messages: [{ content }] }) => {
      const text = texts[turn++ % texts.length];
      if (text === null) return 'I would rather talk about it.';
      const shown = { TEXT: content.split('\\n-----\\n')[1], TASK: /"question":"(.*?)"/.exec(content)[1], GOLD: /Right answer: (.*)/.exec(content)[1] };
      const filled = Array.isArray(text) ? shown.TEXT.replace(text[0], text[1]) : text.replace(/TEXT|TASK|GOLD/g, (name) => shown[name]);
      return JSON.stringify({ reason: 'Why not.', text: filled });
    };`,
});

test('an optimisation stays in its bound, has one digest with any jobs, replays with no model, and leaves files that run', async () => {
  const user = optimising(`${SMALL} (tune Solver prompt)`);
  const report = await user.optimize({ seed: 5 });
  const { trials, calls } = (await user.check()).optimize;
  expect([report.trials <= trials, report.usage.calls <= calls, report.winner.id]).toEqual([
    true,
    true,
    expect.stringMatching(/^g/),
  ]);
  const again = await user.optimize({ seed: 5, jobs: 8 });
  expect([again.digest, again.earlierUses]).toEqual([report.digest, 1]);
  expect((await user.cli('report latest')).stdout).toMatch(
    /^(Improved|No gain shown): the winner's correct.*\n\nThese test rows have served 1 earlier/,
  );

  const best = readFileSync(report.winner.plan, 'utf8');
  expect(best.replace(/ Mind \w+\./g, '')).toBe(user.read('plan.sexpr'));
  expect(readFileSync(join(report.journal, 'best.diff'), 'utf8')).toMatch(/^\+ +\(prompt "Solve .* Mind/m);
  for (const name of ['plan.sexpr', 'solver.mjs', 'proposer.mjs', 'rows.jsonl']) rmSync(user.path(name));
  renameSync(report.journal, user.path('moved'));
  expect((await Experiment.replay(user.path('moved'))).digest).toBe(report.digest);
  user.write({ 'input.json': '{"question": "x"}' });
  expect((await user.cli('run moved/best/plan.sexpr --input-file input.json')).code).toBe(0);
  const { variants, comparisons } = (await user.cli('sweep moved/test.sexpr --json')).json();
  expect(variants.map(({ scores }) => scores.correct.mean)).toEqual([
    report.test.baseline.mean,
    report.test.winner.mean,
  ]);
  expect(comparisons[0]).toMatchObject({ p: report.test.p, interval: report.test.interval });
});

test('only feedback rows reach the proposer, and no test row runs before the winner is frozen', async () => {
  const { journal } = await optimising(`${SMALL} (tune Solver prompt) (demos Solver 2)`).optimize();
  const rows = readFileSync(join(journal, 'rows.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).input.question);
  const events = eventsOf(journal);
  const shown = new Set(
    JSON.stringify(events.filter(({ type }) => type === 'message' || type === 'candidate')).match(/task-\d+-/g),
  );
  expect(shown.size).toBeGreaterThan(3);
  expect(rows.slice(0, 10)).toEqual(expect.arrayContaining([...shown]));
  const isTest = ({ type, trial }) => type === 'trial' && Math.floor(trial / 9) >= 50;
  expect(events.slice(events.findIndex(isTest), -1).every(isTest)).toBe(true);
});

const WORDY = jsonl(
  range(100, (n) => ({ question: `What do the ${n} geese of farm ${n} say at ${n} at night?`, answer: `honk${n}` })),
);
const AGENT = '(role worker)';

test.each([
  [
    '(tune Solver prompt)',
    [
      ['Solve it.', /loses the variable \{\{ input\.question \}\}/],
      ['{% if input.question %}Solve it.{% endif %}', /loses the variable/],
      ['Solve {{ input.question.size }}', /loses the variable/],
      ['TEXT The answer is GOLD.', /copies the answer "honk\d+"/],
      ['TEXT Such as: TASK', /copies ".*" from the row/],
      ['TEXT {% if %}', /does not compile/],
      ['TEXT {{ secret }}', /does not compile.*no variable "secret"/],
      ['TEXT', /repeat of single/],
      ['', /its text is empty/],
      [null, /not \{reason, text\}/],
    ],
  ],
  [
    '(tune-plan) (max-calls-per-trial 3)',
    [
      ['(system (entry', /does not compile/],
      ['TEXT ; A comment alone.', /repeat of single/],
      [[AGENT, `${AGENT} (samples 4)`], /could make 4 calls, and max-calls-per-trial is 3/],
      [[AGENT, `${AGENT} (system-file "proposer.mjs")`], /\(system-file "proposer\.mjs"\), which its parent does not/],
      [
        ['(entry Solver)', '(entry Solver P) (agent P (role program) (command "touch" "ran"))'],
        /\(command "touch" "ran"\)/,
      ],
      [
        ['(entry Solver)', '(params (c (command "touch" "ran"))) (entry Solver P) (agent P (role program) $c)'],
        /\(command "touch" "ran"\)/,
      ],
      [['"function:solver.mjs"', '"openai:m" (host "http://127.0.0.1:9")'], /\(model default "openai:m"/],
      [[AGENT, `${AGENT} (model "test")`], /\(model "test"\)/],
      [[AGENT, '(role actor) (tools bash)'], /\(tools bash\)/],
      [['(entry', '(mcp m (command "x") (tools a)) (entry'], /\(mcp m/],
      [['(entry', '(limits (max_cost_usd 50)) (entry'], /raises or drops max_cost_usd/],
      [['{{ input.question }}', 'it'], /loses the variable/],
    ],
  ],
])('with %s, each unsound child is rejected with its reason, and costs no trial', async (change, cases) => {
  const schedule = `(split (feedback 10) (selection 5) (test 5)) (generations 1) (children ${cases.length}) ${change}`;
  const report = await optimising(schedule, {
    'rows.jsonl': WORDY,
    ...proposing(cases.map(([text]) => text)),
  }).optimize();
  expect(report.candidates.slice(1).map(({ rejected }) => rejected)).toEqual(
    cases.map(([, reason]) => expect.stringMatching(reason)),
  );
  expect([
    [...new Set(Array.from(Experiment.trials(report.journal), ({ variant }) => variant))],
    report.verdict,
    report.winner.id,
  ]).toEqual([['single'], 'no_gain_shown', 'single']);
});

test('a repair sends the reason back to the proposer', async () => {
  const user = optimising(
    '(generations 1) (children 1) (repairs 1) (tune Solver prompt)',
    proposing(['Solve it.', 'TEXT Mind delta.']),
  );
  const { candidates, journal } = await user.optimize();
  expect(candidates[1].rejected).toBe(null);
  expect(
    eventsOf(journal).some(({ content }) => content?.startsWith('That cannot be used: it loses the variable')),
  ).toBe(true);
});

test("the proposer of a plan reads the manual's guide, word for word", async () => {
  const schedule = '(split (feedback 4) (selection 5) (test 5)) (generations 1) (children 1) (tune-plan)';
  const { journal } = await optimising(schedule, proposing([['Solve {{', 'Please solve {{']])).optimize();
  const { content } = eventsOf(journal).find(({ type }) => type === 'message');
  expect(content).toContain(readFileSync(`${ROOT}docs/guide.md`, 'utf8'));
});

test('where only a topology helps, tune-plan finds it', async () => {
  const rewrites = [
    [AGENT, `${AGENT} (system "Be good.")`],
    ['Solve {{', 'Please solve {{'],
    [
      '(prompt "Solve {{ input.question }}"))',
      '(prompt "Solve {{ input.question }}") (samples 7) (send-to V))\n  (agent V (role vote))',
    ],
    ['Solve {{', 'Do solve {{'],
  ];
  const files = {
    ...proposing(rewrites),
    'rows.jsonl': jsonl(range(300, (n) => ({ question: `task-${n}-`, answer: 'yes' }))),
  };
  const user = optimising(
    '(split (feedback 4) (selection 120) (test 170)) (generations 1) (children 4) (tune-plan) (max-calls-per-trial 7)',
    files,
    { base: 70, phrases: {} },
  );
  const { verdict, winner, test: found } = await user.optimize();
  expect([verdict, found.winner.callsPerTrial, readFileSync(winner.plan, 'utf8')]).toEqual([
    'improved',
    7,
    expect.stringContaining('(role vote)'),
  ]);
});

test('parameters and demos need no proposer, demos stay text, and the winner brings its files', async () => {
  const user = optimising('', {
    'rows.jsonl': jsonl(range(60, (n) => ({ question: `{{ ${n} }} {% x`, answer: 'yes' }))),
    'plans/p.sexpr':
      '(system (params (mood sad)) (model default "absent") (entry S) (agent S (role worker) (prompt-file "../ask.md")))',
    'ask.md': '{{ params.mood }} {{ input.question }}\n',
    'solver.mjs': hook(
      `({ messages: [{ content }], seed }) => (seed % 3 < 1 + /Example task:\\n\\w+ \\{\\{ \\d+ \\}\\} \\{% x/.test(content) + /glad.*$/.test(content) ? 'yes' : 'no')`,
    ),
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (variant p (plan "plans/p.sexpr") (model "function:solver.mjs") (set (mood calm)))
      (scorer correct (match exact)) (optimize correct (demos S 2) (vary mood glad cross) (generations 3) (children 4)))`,
  });
  const { test: found, winner, journal } = await user.optimize();
  expect(found.winner.mean).toBe(1);
  expect(readFileSync(winner.plan, 'utf8')).toContain('(mood "glad")');
  expect(readFileSync(join(journal, 'best/ask.md'), 'utf8').match(/Those were examples/g)).toHaveLength(1);
  expect(user.read('ask.md')).toBe('{{ params.mood }} {{ input.question }}\n');
  const { variants } = (await user.cli(['sweep', join(journal, 'test.sexpr'), '--json'])).json();
  expect(variants.map(({ scores }) => scores.correct.mean)).toEqual([found.baseline.mean, 1]);
});

test('near the cost cap, the search ends early enough for the test', async () => {
  const user = optimising(`${SMALL} (tune Solver prompt)`, {
    'solver.mjs': hook("({ seed }) => ({ text: seed % 2 ? 'yes' : 'no', inputTokens: 1000 })"),
  });
  user.write({
    'plan.sexpr': user.read('plan.sexpr').replace('.mjs"', '.mjs" (price 10 0)'),
    'study.sexpr': user.read('study.sexpr').replace('(scorer', '(limits (max_cost_usd 2.5)) (scorer'),
  });
  const { status, endedEarly, usage, digest, journal } = await user.optimize();
  expect([status, endedEarly, usage.costUsd <= 2.5]).toEqual(['completed', true, true]);
  expect((await Experiment.replay(journal)).digest).toBe(digest);
});

test.each([
  ['a child costs nine times its parent', '(vary n 9) (max-calls-per-trial 9)', 0.15],
  ['the proposer is dear', '(proposer dear) (tune Solver prompt)', 0.2],
])('the test is still paid for when %s, and a fork with a higher cap searches on', async (_, change, cap) => {
  const studyWith = (most) => `(experiment (dataset "rows.jsonl" (gold answer)) (limits (max_cost_usd ${most}))
    (model dear "function:dear.mjs" (price 80 0)) (variant v (plan "plan.sexpr")) (scorer correct (match exact))
    (optimize correct (split (feedback 2) (selection 20) (test 20)) (generations 1) (children 2) ${change}))`;
  const user = optimising('', {
    'plan.sexpr':
      '(system (params (n 1)) (model default "function:solver.mjs" (price 1 0)) (entry Solver) (agent Solver (role worker) (samples $n) (prompt "{{ input.question }}")))',
    'solver.mjs': hook("() => ({ text: 'no', inputTokens: 1000 })"),
    'dear.mjs': hook(
      "({ seed }) => ({ text: JSON.stringify({ reason: 'So.', text: '{{ input.question }} ' + seed }), inputTokens: 1000 })",
    ),
    'study.sexpr': studyWith(cap),
  });
  const { status, endedEarly, journal } = await user.optimize();
  expect([status, endedEarly]).toEqual(['completed', true]);
  expect((await user.cli(['report', journal])).stdout).toMatch(/^No gain shown: the search ended early/);
  user.write({ 'study.sexpr': studyWith(50) });
  expect((await user.cli(['fork', journal, '--json'])).json()).toMatchObject({
    status: 'completed',
    endedEarly: false,
  });
});

test('clusters that share a question lie in one part of the split', async () => {
  const user = optimising(
    '(split (feedback 8) (selection 16) (test 16)) (generations 1) (children 1) (tune Solver prompt)',
    {
      'rows.jsonl': jsonl(range(40, (n) => ({ question: `task-${n % 20}-`, passage: n >> 1, answer: 'yes' }))),
    },
  );
  user.write({
    'study.sexpr': user
      .read('study.sexpr')
      .replace('(gold answer))', '(gold answer) (hide passage)) (cluster passage)'),
  });
  const questions = readFileSync(join((await user.optimize()).journal, 'rows.jsonl'), 'utf8').match(/task-\d+/g);
  expect([new Set(questions.slice(0, 8)).size, new Set(questions.slice(24)).size]).toEqual([4, 8]);
});

test('best/ has the model of --model in its inner plans too', async () => {
  const user = optimising('(vary n 2) (generations 1) (children 1)', {
    'plan.sexpr': '(system (params (n 1)) (entry I) (agent I (role plan) (plan "parts/inner.sexpr")))',
    'parts/inner.sexpr': '(system (model default "test") (entry A) (agent A (role worker) (prompt "{{ input }}")))',
    'yes.mjs': hook("() => 'yes'"),
  });
  const { winner } = (await user.cli('optimize study.sexpr --model function:yes.mjs --json')).json();
  expect((await user.cli(['run', winner.plan, '--json'])).json().output).toBe('yes');
});

test('the same question under another id never lies in two parts, and other shots do not hide that test rows were used', async () => {
  const user = optimising(
    '(split (feedback 4) (selection 4) (test 4)) (generations 1) (children 1) (tune Solver prompt)',
    {
      'rows.jsonl': jsonl(range(12, (n) => ({ idx: n, question: `task-${n % 6}-`, answer: 'yes' }))),
      'dev.jsonl': jsonl([{ question: 'other', answer: 'yes' }]),
    },
  );
  const { journal } = await user.optimize();
  const questions = readFileSync(join(journal, 'rows.jsonl'), 'utf8').match(/task-\d/g);
  expect([0, 4, 8].map((first) => new Set(questions.slice(first, first + 4)).size)).toEqual([2, 2, 2]);
  user.write({
    'study.sexpr': user.read('study.sexpr').replace('(gold answer)', '(gold answer) (shots 1 "dev.jsonl")'),
  });
  expect((await user.optimize()).earlierUses).toBe(1);
});

test("best/ has the winner's model and limits, and a rewrite cannot set an inner plan's command", async () => {
  const user = optimising('', {
    'plan.sexpr':
      '(system (model default "test" (temperature 1)) (entry A I) (result A) (agent A (role worker) (prompt "x")) (agent I (role plan) (plan "inner.sexpr")))',
    'inner.sexpr': '(system (params (c "1")) (entry P) (agent P (role worker) (compute-file "yes.mjs")))',
    'yes.mjs': hook("() => 'yes'"),
    ...proposing([['(role plan)', '(role plan) (set (c "2"))']]),
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer) (limit 20)) (model good "function:yes.mjs" (temperature 0)) (models "test" good)
      (variant v (plan "plan.sexpr") (limits (max_calls 3))) (scorer correct (match exact))
      (optimize correct (proposer "function:proposer.mjs") (tune-plan) (generations 1) (children 1)))`,
  });
  const { winner, candidates } = await user.optimize();
  expect(candidates[2].rejected).toContain('(set (c "2")), which its parent does not');
  expect(readFileSync(winner.plan, 'utf8')).toContain(
    '(limits (max_calls 3)) (model default "function:yes.mjs" (temperature 0))',
  );
  expect((await user.cli(['run', join(process.cwd(), winner.plan), '--json'])).json().output).toBe('yes');
});

test('rows of one cluster lie in one part of the split', async () => {
  const user = optimising(
    '(split (feedback 7) (selection 20) (test 21)) (generations 1) (children 1) (tune Solver prompt)',
    {
      'rows.jsonl': jsonl(range(100, (n) => ({ question: `task-${n}-`, passage: n % 20, answer: 'yes' }))),
    },
  );
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('(scorer', '(cluster passage) (scorer') });
  const { journal } = await user.optimize();
  const passages = readFileSync(join(journal, 'rows.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).input.passage);
  const sizes = [
    [0, 7],
    [7, 27],
    [27, 48],
  ].map(([from, to]) => new Set(passages.slice(from, to)).size);
  expect([passages.length, sizes, new Set(passages).size]).toEqual([48, [2, 4, 5], 11]);
});

test.each([
  ['', /Nothing may change/],
  ['(tune Solvr prompt)', /Did you mean "Solver"/],
  ['(tune Solver system)', /Solver has no template "system".*prompt/],
  ['(vary k 1 2)', /cannot be "k"/],
  ['(tune Solver) (split (feedback 50) (selection 50) (test 50))', /needs 150 rows\. rows\.jsonl has 100/],
  ['(tune Solver) (split (feedback 0) (selection 5) (test 5))', /there are none/],
])('(optimize … %s) is refused at its place, and a sweep ignores it', async (fields, message) => {
  const user = optimising(fields);
  await expect(user.optimize()).rejects.toThrow(new RegExp(`study\\.sexpr:3:\\d+: error: .*${message.source}`));
  expect(
    (await new Experiment({ file: user.path('study.sexpr'), journalDir: user.dir, limitRows: 1 }).run()).status,
  ).toBe('completed');
});

test('the example runs as it stands', async () => {
  const { code, stdout } = await study().cli(['optimize', `${ROOT}examples/optimize/study.sexpr`]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^No gain shown/)]);
});
