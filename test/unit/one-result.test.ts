import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { hook, promptOf, runPlan, study } from '../support/study.ts';
import { experiment, findRunOrder, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

describe('a reply that was cut off', () => {
  const CUT = { text: 'add 3 and 4 to get 7', truncated: true };
  const WHOLE = 'So we come to 7';
  const scoreOf = async (agents, replies, change = '') => {
    const user = experiment(`(dataset "d.jsonl" (gold answer)) ${ONE} (scorer right (match number))`, {
      'd.jsonl': jsonl([{ question: 'Sum?', answer: 7 }]),
      'plan.sexpr': `(system (model default "test") (entry A) ${agents})`,
      'change.mjs': hook(`({ from }) => { const text = Object.values(from)[0]; return ${change}; }`),
    });
    return (await user.sweep(({ agent }) => replies[agent])).lines[0]['score.right'];
  };
  const asks = (name, next) => `(agent ${name} (role worker) (prompt "?") ${next ? `(send-to ${next})` : ''})`;
  const changes = (next) => `(agent H (role worker) (compute-file "change.mjs") ${next ? `(send-to ${next})` : ''})`;
  const CHANGES = ["'Solution: ' + text", 'text.toUpperCase()', 'text.slice(4)', '({ answer: text })'];

  test.each(CHANGES)('scores 0 after the hook %s, as it does without one', async (change) => {
    expect([
      await scoreOf(asks('A'), { A: CUT }),
      await scoreOf(asks('A', 'H') + changes(), { A: CUT }, change),
    ]).toEqual([0, 0]);
  });

  test('gives no vote after a hook', async () => {
    const plan = `${asks('A', 'H')} ${changes('V')} (agent V (role vote) (answer number))`;
    expect(await scoreOf(plan, { A: CUT }, CHANGES[0])).toBe(0);
  });

  test.each(['text', CHANGES[0]])(
    'takes nothing from the whole reply of a later agent, passed on as %s',
    async (change) => {
      expect(await scoreOf(asks('A', 'B') + asks('B', 'H') + changes(), { A: CUT, B: WHOLE }, change)).toBe(1);
    },
  );
});

describe('choices', () => {
  const row = { question: 'Which?', choices: ['Lisbon', 'Porto'] };
  const labelled = {
    ...row,
    choices: [
      { label: 'A', text: 'Lisbon' },
      { label: 'B', text: 'Porto' },
    ],
  };

  test.each([
    ['{{ input.choices }}', 'A. Lisbon\nB. Porto'],
    ['{{ input | question }}', 'Which?\n\nA. Lisbon\nB. Porto'],
  ])('%s is one prompt in a sweep and in a run', async (template, prompt) => {
    const files = { 'd.jsonl': jsonl([row]), 'plan.sexpr': planAsking(template) };
    const prompts = [];
    for (const option of ['(choices choices)', ''])
      prompts.push(...(await experiment(`(dataset "d.jsonl" ${option}) ${ONE}`, files).sweep()).prompts);
    for (const input of [row, labelled]) prompts.push((await study(files).run({ input, model: promptOf })).output);
    expect(prompts).toEqual(Array(4).fill(prompt));
  });

  test.each([
    ['{{ input.choices | json }}', row, '["Lisbon","Porto"]'],
    ["{{ input.choices | join: '/' }}", row, 'Lisbon/Porto'],
    ['{{ input.choices }}', { choices: [{ id: 1 }] }, '[{"id":1}]'],
  ])('%s of %j makes no lines', async (template, input, prompt) => {
    expect(
      (await runPlan(`(entry A) (agent A (role worker) (prompt "${template}"))`, promptOf, { input })).output,
    ).toBe(prompt);
  });
});

describe("a study's model in a cascade", () => {
  const named = (name) => hook(`() => '${name}'`);
  const cascade = (body) =>
    experiment(`(dataset "d.jsonl") ${body}`, {
      'd.jsonl': '{"n": 1}',
      'plan.sexpr': `(system (model small "function:small.mjs") (model large "function:large.mjs") (entry A)
        (agent A (role worker) (model small) (prompt "?") (send-to B C)) (agent B (role worker) (model large) (prompt "?") (send-to C))
        (agent C (role worker) (compute-file "both.mjs") (wait-for A B)))`,
      'nested.sexpr': '(system (entry P) (agent P (role plan) (plan "plan.sexpr")))',
      'both.mjs': hook('({ from }) => from.A + " " + from.B'),
      ...Object.fromEntries(['small', 'large', 'x', 'y'].map((name) => [`${name}.mjs`, named(name)])),
    });
  const XY = '"function:x.mjs" "function:y.mjs"';

  test.each([
    [`(models ${XY}) ${ONE}`, /different models, small and large.*\(replace "small"\)/],
    [`(models ${XY}) (variant one (plan "nested.sexpr"))`, /different models, small and large/],
    ['(variant one (plan "plan.sexpr") (model "function:x.mjs"))', /different models, small and large/],
    [`(models ${XY} (replace smal large)) ${ONE}`, /No plan has a model "smal"\. Did you mean "small"/],
    [`(models ${XY} (replace default)) ${ONE}`, /replaces no model of one/],
  ])('%s is refused', async (body, message) => {
    await expect(cascade(body).sweep(null)).rejects.toThrow(message);
  });

  test.each([
    [`(models ${XY} (replace small)) ${ONE}`, ['x large', 'y large']],
    [`(models ${XY} (replace large)) (variant one (plan "nested.sexpr"))`, ['small x', 'small y']],
    [`(models ${XY} (replace small large)) ${ONE}`, ['x x', 'y y']],
    ['(variant one (plan "plan.sexpr") (model "function:x.mjs" (replace large)))', ['small x']],
  ])('%s replaces only what it names, and replays', async (body, outputs) => {
    const { lines, journal, digest } = await cascade(body).sweep(null);
    expect(lines.map(({ output }) => output)).toEqual(outputs);
    await Experiment.replay(journal, { expect: digest });
  });
});

describe('an outer limit', () => {
  const ACTOR = '(entry A) (agent A (role actor) (prompt "?") (tools memory_recall))';
  const LOOP = `(entry L) (agent L (role loop) (times 9) (on-repeat W) (on-done W2)) (agent W (role worker) (prompt "?") (send-to L))
    (agent W2 (role worker) (prompt "?"))`;
  const REFLECTING = '(entry A) (agent A (role worker) (prompt "?") (self-critic "c") (revision "r {{ critique }}"))';
  const model = ({ tools, schema, seed }) => {
    if (tools.length > 0) return { toolCalls: [{ name: 'memory_recall', arguments: { query: 'q' } }] };
    return schema ? JSON.stringify({ status: 'revise', critique: `more ${seed}` }) : '7';
  };
  const around = (file, more = '') => `(system ${more} (entry P) (agent P (role plan) (plan "${file}")))`;

  test.each([
    ['(max_tool_calls 1)', ACTOR, 2],
    ['(max_tool_calls 12)', ACTOR, 13],
    ['(max_iterations 4)', LOOP, 2],
    ['(max_calls 2)', LOOP, 2],
    ['(max_self_cycles 1)', REFLECTING, 2],
  ])("a variant's %s holds in a nested plan as in the flat one", async (limit, body, calls) => {
    const variants = ['plan', 'once', 'twice'].map(
      (name) => `(variant ${name} (plan "${name}.sexpr") (limits ${limit}))`,
    );
    const user = experiment(`(dataset "d.jsonl" (gold answer)) ${variants.join(' ')} (scorer right (match number))`, {
      'd.jsonl': jsonl([{ n: 1, answer: 7 }]),
      'plan.sexpr': `(system (model default "test") ${body})`,
      'once.sexpr': around('plan.sexpr'),
      'twice.sexpr': around('once.sexpr'),
    });
    const { variants: got, journal, digest } = await user.sweep(model);
    expect(got.map(({ usage, scores }) => [usage.calls, scores.right.mean])).toEqual(Array(3).fill([calls, 1]));
    await Experiment.replay(journal, { expect: digest });
  });

  test("leaves an inner plan's lower one, and counts in the bound", async () => {
    const user = study({
      'plan.sexpr': around('inner.sexpr', '(limits (max_tool_calls 5))'),
      'inner.sexpr': `(system (model default "test") (limits (max_tool_calls 3)) ${ACTOR})`,
    });
    const { bound } = await SimAgent.check({ plan: user.path('plan.sexpr') });
    expect([(await user.run({ model })).usage.calls, bound.calls]).toEqual([4, 4]);
  });

  test('that a resume raises is raised inside too', async () => {
    const user = study({
      'plan.sexpr': around('inner.sexpr', '(limits (max_iterations 4))'),
      'inner.sexpr': `(system (model default "test") ${LOOP})`,
    });
    const { reason, journal } = await user.run({ model });
    const resumed = await SimAgent.resume(journal, { model, limits: { max_iterations: 50 } });
    expect([reason, resumed.status, resumed.usage.calls]).toEqual(['max_iterations', 'completed', 10]);
    await SimAgent.replay(journal, { expect: resumed.digest });
  });
});

describe('a fork of a dataset without ids', () => {
  const rowsOf = (numbers) =>
    jsonl(numbers.map((n) => ({ question: `Task ${n}`, options: ['x', 'y', `z${n}`], answer: 'C' })));
  const THIRTEEN = range(13);
  async function forked(options, numbers) {
    const user = experiment(`(dataset "d.jsonl" (gold answer) ${options}) ${ONE} (scorer right (match choice))`, {
      'd.jsonl': rowsOf(THIRTEEN),
      'plan.sexpr': `(system (model default "function:model.mjs") (entry A) (agent A (role worker) (prompt "{{ input | question }}") (samples 2)))`,
      'model.mjs': hook("({ seed }) => 'ABC'[seed % 3]"),
    });
    const { journal } = await user.sweep(null);
    user.write({ 'd.jsonl': rowsOf(numbers) });
    const fork = await Experiment.fork(journal);
    await Experiment.replay(fork.journal, { expect: fork.digest });
    return { user, journal, fork, paid: fork.variants[0].usage.liveCalls, lines: [...Experiment.trials(fork.journal)] };
  }

  test.each([
    ['a row is added at the top', '', [99, ...THIRTEEN], 2],
    ['the choices are shuffled too', '(choices options (shuffle true))', [99, ...THIRTEEN], 2],
    ['the first row is removed', '', THIRTEEN.slice(1), 0],
    ['the rows are sorted anew', '', THIRTEEN.toReversed(), 0],
    ['a sample is drawn from rows that are sorted anew', '(sample 6)', THIRTEEN.toReversed(), 0],
    ['a row is repeated at the top', '', [5, ...THIRTEEN], 2],
  ])('pays only for what is new when %s', async (_, options, numbers, calls) => {
    const { paid, lines } = await forked(options, numbers);
    expect([paid, new Set(lines.map(({ seed }) => seed)).size]).toEqual([calls, lines.length]);
  });

  test('keeps the seeds of its rows if a column is added with the new one', async () => {
    const { user, fork, lines } = await forked('', THIRTEEN);
    user.write({ 'd.jsonl': rowsOf([99, ...THIRTEEN]).replaceAll('{"question"', '{"note":"","question"') });
    const [, ...moved] = Experiment.trials((await Experiment.fork(fork.journal)).journal);
    expect(moved.map(({ seed }) => seed)).toEqual(lines.map(({ seed }) => seed));
  });

  test('numbers the rows as the file does, and a fork of it and a diff know them too', async () => {
    const { user, journal, fork, lines } = await forked('', [99, ...THIRTEEN]);
    expect(lines.map(({ row }) => row)).toEqual(range(14, (at) => at + 1));
    expect(await Experiment.diff(journal, fork.journal)).toMatchObject({ sharedRows: 13, changedRows: 0 });
    user.write({ 'd.jsonl': rowsOf([98, 99, ...THIRTEEN]) });
    expect((await Experiment.fork(fork.journal)).variants[0].usage.liveCalls).toBe(2);
  });
});

test.each([
  "[{ role: 'user', content: 'What is this?', images: ['aGk='] }]",
  "[{ role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:' } }] }]",
])('a prompt hook that returns %s stops the sweep, and scores nothing', async (returned) => {
  const { status, lines, prompts } = await experiment(
    `(dataset "d.jsonl" (gold a)) ${ONE} (scorer right (match exact))`,
    {
      'd.jsonl': jsonl([
        { n: 1, a: 1 },
        { n: 2, a: 2 },
      ]),
      'plan.sexpr': '(system (model default "test") (entry A) (agent A (role worker) (prompt-file "prompt.mjs")))',
      'prompt.mjs': hook(`() => ${returned}`),
    },
  ).sweep();
  const reasons = (await findRunOrder(2)).map((row) => lines[row].reason);
  expect([status, prompts, lines.length, reasons]).toEqual(['failed', [], 2, ['hook_blocked', 'not_started']]);
});

test.each([
  ['{ status: 429 }', 'hook_blocked', null],
  ['{ statusCode: 503 }', 'hook_blocked', null],
  ["{ code: 'ENOSPC' }", 'hook_blocked', null],
  ['{ status: 404 }', 'hook_error', 0],
])("a hook's error with %s ends its trial as %s", async (fields, reason, score) => {
  const { lines } = await experiment(`(dataset "d.jsonl" (gold a)) ${ONE} (scorer right (match exact))`, {
    'd.jsonl': jsonl([{ n: 1, a: 1 }]),
    'plan.sexpr': '(system (entry A) (agent A (role worker) (compute-file "look-up.mjs")))',
    'look-up.mjs': hook(`() => { throw Object.assign(new Error('no'), ${fields}); }`),
  }).sweep();
  expect([lines[0].reason, lines[0]['score.right']]).toEqual([reason, score]);
});
