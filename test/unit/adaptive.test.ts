// The forms with which a plan spends only where that helps.
import { SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { hook, promptOf, readyPlan, runPlan, study } from '../support/study.ts';

const replying =
  (replies) =>
  ({ sample }) =>
    replies[sample] ?? replies.at(-1);
const check = async (body) =>
  (await study({ 'plan.sexpr': `(system (model default "test") ${body})` }).cli('check plan.sexpr --json')).json();
const errorsOf = async (body) => (await check(body)).diagnostics.map(({ message }) => message).join('\n');

describe('stop-when-agreed', () => {
  const adaptive = (rule, more = '') =>
    `${more} (entry S) (agent S (role worker) (samples 12) (stop-when-agreed ${rule}) (prompt "?") (send-to V)) (agent V (role vote) (answer number))`;

  // A Beta(a + 1, b + 1) variable exceeds a half with 0.969 at 4 to 0, 0.965 at 6 to 1, and 0.967 at 8 to 2.
  test.each([
    ['number 0.95', ['Answer: 7'], 4],
    ['number 0.95', ['Answer: 8', 'So it is **7**', '7.0', '$7'], 7],
    ['number 0.95', ['1', '1', '7'], 10],
    ['number 0.95', ['1', '2', '3', '7'], 9],
    ['number 0.95', ['I give up.', '', '7'], 6],
    ['number 0.95', ['I give up.'], 12],
    ['number 0.875', ['7'], 2],
    ['number 0.99', ['7'], 6],
    ['exact 0.95', ['7.0', '7'], 7],
    ['exact 0.95 (extract "=(.)")', ['a=7', 'b=7', 'c=7', 'd=7'], 4],
    ['math 0.95', ['\\boxed{1/2}', '\\boxed{0.5}', '\\boxed{\\frac{2}{4}}'], 4],
    ['number 0.95', [{ text: 'First 7, and then 7', truncated: true }, '7'], 5],
    ['number 0.95', [{ text: 'There are 7 left', truncated: true }, 'There are 7 left'], 5],
  ])('%s on %j pays for %i samples, whatever the jobs', async (rule, replies, samples) => {
    const [serial, parallel] = [
      await runPlan(adaptive(rule), replying(replies)),
      await runPlan(adaptive(rule), replying(replies), { jobs: 8 }),
    ];
    for (const { requests } of [serial, parallel])
      expect(requests.map(({ sample }) => sample).sort((left, right) => left - right)).toEqual([
        ...Array(samples).keys(),
      ]);
    expect(parallel.digest).toBe(serial.digest);
    expect((await SimAgent.replay(parallel.journal)).digest).toBe(serial.digest);
  });

  test('it draws the samples that a fixed vote would, so a fork pays for none again', async () => {
    const folder = study({
      'model.mjs': hook('({ seed }) => String(seed % 3 && 7)'),
      'plan.sexpr': `(system ${adaptive('number 0.95').replace('(stop-when-agreed number 0.95)', '')})`,
      'adaptive.sexpr': `(system ${adaptive('number 0.95')})`,
    });
    await folder.cli('run plan.sexpr --model function:model.mjs');
    const { usage } = (await folder.cli('fork latest --plan adaptive.sexpr --json')).json();
    expect([usage.liveCalls, usage.calls >= 4]).toEqual([0, true]);
  });

  test('under a budget it votes on what it has', async () => {
    const run = await runPlan(
      adaptive('number 0.95', '(limits (max_calls 5) (on-limit finish))'),
      replying(['1', '7', '7', '1', '7']),
    );
    expect(run).toMatchObject({
      status: 'completed',
      output: '7',
      usage: { calls: 5 },
      taints: [{ reason: 'budget' }],
    });
  });

  test('check bounds it by its samples, and names what is wrong with it', async () => {
    expect((await check(adaptive('number 0.95'))).bound.calls).toBe(12);
    expect(await errorsOf(adaptive('number 95'))).toContain('above 0.5 and below 1, not 95');
    expect(await errorsOf(adaptive('0.95'))).toContain('like (stop-when-agreed number 0.95)');
    expect(await errorsOf(adaptive('numbers 0.95'))).toContain('Did you mean "number"?');
    expect(await errorsOf(adaptive('number 0.95').replace('(samples 12)', ''))).toContain('Add (samples N)');
  });
});

describe('on-split', () => {
  const cascade = (split = '(on-split Expert (below 0.6))') =>
    `(entry S) (agent S (role worker) (samples 5) (prompt "?") (send-to V)) (agent V (role vote) (answer number) ${split})
     (agent Expert (role worker) (samples 2) (prompt "{{ details.V.share }} {{ details.V.tally | map: 'answer' | join: ',' }}"))`;
  const model = (replies) => (request) => (request.agent === 'Expert' ? promptOf(request) : replies[request.sample]);

  test.each([
    [['1', '1', '1', '2', '3'], '1'],
    [
      ['1', '2', '2', '3', '4'],
      ['0.4 2,1,3,4', '0.4 2,1,3,4'],
    ],
    [
      ['1', '1', 'no', 'no', 'no'],
      ['0.4 1', '0.4 1'],
    ],
    [
      ['no', 'no', 'no', 'no', 'no'],
      ['0 ', '0 '],
    ],
  ])('of %j it makes %j', async (replies, output) => {
    const run = await runPlan(cascade(), model(replies));
    expect([run.output, run.taints]).toEqual([output, []]);
    expect((await SimAgent.replay(run.journal)).digest).toBe(run.digest);
  });

  test('the bound is that of the dearer way, even where the other goes on too', async () => {
    expect((await check(cascade())).bound).toMatchObject({ calls: 7, exact: true });
    const both = `${cascade('(send-to Say) (on-split Expert (below 0.6))')} (agent Say (role worker) (prompt "!"))`;
    expect((await check(both)).bound).toMatchObject({ calls: 7, exact: true });
  });

  test('it needs its share, and details need an agent', async () => {
    expect(await errorsOf(cascade('(on-split Expert)'))).toContain('like (on-split Expert (below 0.6))');
    expect(await errorsOf(cascade('(on-split Expert (below 60))'))).toContain('a number from 0 to 1');
    expect(await errorsOf(cascade().replace('details.V.share', 'details.W.share'))).toContain('There is no agent "W"');
  });

  test('an inner plan with the same seeds draws as it would by itself, but not twice', async () => {
    const files = { 'inner.sexpr': '(system (entry I) (agent I (role worker) (samples 2) (prompt "?")))' };
    const seeds = async (body) => (await runPlan(body, () => 'x', { files })).requests.map(({ seed }) => seed);
    const own = await seeds('(entry I) (agent I (role worker) (samples 2) (prompt "?"))');
    const looped = await seeds(
      '(entry L) (agent L (role loop) (times 2) (on-repeat P)) (agent P (role plan) (plan "inner.sexpr") (same-seeds true) (send-to L))',
    );
    expect([looped.slice(0, 2), new Set(looped).size]).toEqual([own, 4]);
  });
});

describe('otherwise', () => {
  const routing = (more) =>
    `(entry R) (agent R (role router) ${more} (route easy Quick)) (agent Quick (role worker) (prompt "q")) (agent Rest (role worker) (prompt "r"))`;
  const saying =
    (reply) =>
    ({ agent }) =>
      agent === 'R' ? reply : agent;

  test.each([
    ['easy', 'Quick', 1],
    ['Easy.', 'Quick', 1],
    ['Well: {"route": "easy"}', 'Quick', 1],
    ['other', 'Rest', 1],
    ['billing', 'Rest', 1],
    ['{"route": "very hard"}', 'Rest', 1],
    ['I could not say, to be honest.', 'Rest', 2],
  ])('%j goes to %s after %i calls', async (reply, output, calls) => {
    const run = await runPlan(routing('(prompt "?") (repairs 1) (otherwise Rest)'), saying(reply));
    expect([run.output, run.usage.byAgent.R.calls, run.usage.invalidReplies]).toEqual([output, calls, calls - 1]);
    expect(run.requests[0].schema.properties.route.enum).toEqual(['easy', 'other']);
  });

  test("it takes a hook's label too, and no refusal", async () => {
    const files = { 'label.mjs': hook("() => 'billing'") };
    expect((await runPlan(routing('(parse-file "label.mjs") (otherwise Rest)'), undefined, { files })).output).toBe(
      'Rest',
    );
    expect((await runPlan(routing('(prompt "?") (otherwise Rest)'), saying({ refusal: 'No.' }))).reason).toBe(
      'refused',
    );
  });

  test('without it, the error names the label and the cure', async () => {
    const { error } = await runPlan(routing('(prompt "?")'), saying('billing'));
    expect(error).toContain('"billing" is not one of the labels ["easy"]. Add (otherwise AGENT…)');
  });
});

describe('for-each', () => {
  const each = (options, prompt) =>
    `(entry A) (agent A (role worker) (for-each input ${options}) (prompt "${prompt}"))`;
  const input = ['a', 'b', 'c'];

  test('in order, each item sees the outputs before it, whatever the jobs', async () => {
    const body = each('(in-order true)', "{{ item }}({{ previous | join: ' ' }})");
    expect((await runPlan(body, promptOf, { input, jobs: 8 })).output).toEqual(['a()', 'b(a())', 'c(a() b(a()))']);
    expect(await errorsOf(each('', '{{ previous }}'))).toContain('no variable "previous"');
  });

  test('(rest drop) takes the first, and taints only a list that it cut', async () => {
    const cut = await runPlan(each('(max 2) (rest drop)', '{{ item }}'), promptOf, { input });
    expect([cut.output, cut.taints]).toEqual([['a', 'b'], [{ agent: 'A', reason: 'dropped_items' }]]);
    expect((await runPlan(each('(max 3) (rest drop)', '{{ item }}'), promptOf, { input })).taints).toEqual([]);
  });
});

describe('the ready plans', () => {
  const run = async (name, model) => {
    const requests = [];
    const result = await study().run({
      plan: readyPlan(name),
      input: 'How many?',
      model: (request) => requests.push(request) && model(request),
    });
    return { ...result, requests };
  };

  test('retry gets warmer until its check passes', async () => {
    const { output, requests } = await run('retry', ({ agent, schema }) => (schema ? 'wrong' : agent));
    expect([output, requests.filter(({ schema }) => !schema).map(({ options }) => options.temperature)]).toEqual([
      'Hot',
      [0, 0.5, 1],
    ]);
    expect((await run('retry', ({ agent, schema }) => (schema ? 'right' : agent))).output).toBe('Solver');
  });

  test('least-to-most shows each step the questions and the answers before it', async () => {
    let count = 0;
    const { requests } = await run('least-to-most', ({ schema }) =>
      schema ? '{"questions": ["One?", "Two?"]}' : `reply ${++count}`,
    );
    expect(promptOf(requests[2])).toMatch(/Q: One\?\nA: reply 1\s+Answer only this, briefly: Two\?$/);
    expect(promptOf(requests[3])).toMatch(/^How many\?\s+Q: One\?\nA: reply 1\s+Q: Two\?\nA: reply 2\s+Now answer/);
  });

  test('the cascade and the adaptive vote spend more only on a split', async () => {
    const calls = async (name, model) => (await run(name, model)).usage.calls;
    const [sure, torn] = [() => 'Answer: 1', ({ sample }) => `Answer: ${sample}`];
    expect([await calls('cascade', sure), await calls('cascade', torn)]).toEqual([5, 6]);
    expect(await calls('cascade', ({ sample }) => (sample < 3 ? 'I cannot tell.' : 'Answer: 4'))).toBe(6);
    expect([await calls('adaptive-vote', sure), await calls('adaptive-vote', torn)]).toEqual([4, 40]);
  });
});
