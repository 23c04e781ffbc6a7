import { MentalSimulator, SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { eventsOf, hook, promptOf, runPlan, study, verdict } from '../support/study.ts';

const inTurn =
  (...replies) =>
  () =>
    replies.shift();
const reasons = ({ taints }) => taints.map(({ reason }) => reason);

describe('a worker', () => {
  const reflecting = (cycles) =>
    `(limits (max_self_cycles ${cycles})) (entry W) (agent W (role worker) (system "S") (prompt "P") (self-critic "C {{ draft }}") (revision "R {{ draft }} {{ critique }}"))`;

  test('revises until its critic is content', async () => {
    const result = await runPlan(reflecting(5), inTurn('one', verdict('revise', 'more'), 'two', verdict('ok')));
    expect(result).toMatchObject({ output: 'two', taints: [] });
    expect(result.requests[2].messages).toEqual([
      { role: 'system', content: 'S' },
      { role: 'user', content: 'R one more' },
    ]);
  });

  test('keeps its draft, tainted, after critique number max_self_cycles', async () => {
    const result = await runPlan(reflecting(2), inTurn('one', 'garbled', 'two', verdict('revise')));
    expect([result.output, reasons(result), result.usage.calls, result.usage.invalidReplies]).toEqual([
      'two',
      ['max_self_cycles'],
      4,
      1,
    ]);
  });

  test('stops when a revision equals any earlier draft', async () => {
    const result = await runPlan(reflecting(9), inTurn('one', verdict('revise'), 'two', verdict('revise'), 'one'));
    expect([result.output, reasons(result)]).toEqual(['one', ['stagnation']]);
  });

  test('does not reflect when max_self_cycles is 0', async () => {
    expect((await runPlan(reflecting(0))).usage.calls).toBe(1);
  });

  test('keeps thinking out of its output, and taints a blank one', async () => {
    const plan = '(entry W) (agent W (role worker) (prompt "P"))';
    const result = await runPlan(plan, () => '<think>hm</think>\n\nYes <think>');
    expect(result.output).toBe('Yes <think>');
    expect(eventsOf(result.journal).find(({ kind }) => kind === 'model').value.thinking).toBe('hm');
    expect(reasons(await runPlan(plan, () => '<think>never ends'))).toEqual(['truncated', 'empty']);
  });
});

describe('a gate', () => {
  const gated = (fields) =>
    `(limits (max_pingpong 1)) (entry W) (agent W (role worker) (prompt "P") (send-to G)) (agent G (role critic) (on-fail W) ${fields})`;

  test.each(['ok', '{"status": "OK!"}', '{"status": "ok"', '["ok"]', '', '{"status": "stop"}'])(
    'never takes %j for ok',
    async (reply) => {
      const result = await runPlan(gated('(prompt "J")'), inTurn('draft', reply));
      expect([reasons(result), result.usage.invalidReplies]).toEqual([['max_pingpong'], 1]);
    },
  );

  test('asks for a repair, with what was wrong', async () => {
    const result = await runPlan(
      gated('(prompt "J") (repairs 2)'),
      inTurn('draft', '{}', '```json\n{"status": "ok"}\n```'),
    );
    expect([result.taints, result.usage.calls]).toEqual([[], 3]);
    expect(result.requests[2].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
    expect(result.prompts[2]).toContain('$.status is missing');
  });

  test('with a prompt and a hook, lets the model answer freely, and the hook read it', async () => {
    const files = { 'read.mjs': hook(`({ reply }) => ({ status: reply === 'fine' ? 'ok' : 'fail' })`) };
    const result = await runPlan(gated('(prompt "J") (parse-file "read.mjs")'), inTurn('draft', 'fine'), { files });
    expect([result.taints, result.prompts[1], result.requests[1].schema]).toEqual([[], 'J', null]);
  });
});

describe('a simulation', () => {
  const steps = (...outcomes) => outcomes.map((outcome, index) => `(step "s${index}" ${outcome})`).join(' ');
  const alone = async (...outcomes) =>
    (await runPlan(`(entry S) (agent S (role simulation) ${steps(...outcomes)})`)).details.S;
  const gated = (fields) =>
    `(limits (max_pingpong 2)) (entry W) (agent W (role worker) (prompt "{{ critique }}") (send-to S)) (agent S (role simulation) (on-proceed D) ${fields}) (agent D (role worker) (prompt "{{ from }}"))`;

  test('gives exact figures', async () => {
    expect(await alone('favorable', 'favorable', 'uncertain', 'neutral')).toMatchObject({
      state: 'completed',
      confidence: 0.7,
      confidenceLabel: 'high',
      risk: 0,
      riskLabel: 'minimal',
      recommendation: 'proceed',
      odds: { proceed: 0.5, caution: 0.5, abort: 0 },
    });
  });

  test('fails when its confidence reaches 0, and walks no further', async () => {
    const assessment = await alone('unfavorable', 'unfavorable', 'unfavorable', 'unfavorable', 'favorable');
    expect(assessment).toMatchObject({ state: 'failed', confidence: 0, risk: 0.4, recommendation: 'abort' });
    expect(assessment.steps.map(({ confidence }) => confidence)).toEqual([0.35, 0.2, 0.05, 0]);
  });

  test('takes its odds from the probabilities, and leaves the figures alone', async () => {
    expect(await alone('favorable 0.9', 'favorable 0.8')).toMatchObject({
      confidence: 0.7,
      odds: { proceed: 0.72, caution: 0.26, abort: 0.02 },
    });
  });

  test('passes the packet on, with the taint caution if it has no route for that', async () => {
    const result = await runPlan(gated(steps('neutral')));
    expect([result.prompts[1], reasons(result)]).toEqual(['{"W":"W"}', ['caution']]);
  });

  test('sends an abort back with its unfavorable steps, until the packet goes nowhere', async () => {
    const result = await runPlan(gated(`(on-abort W) ${steps('unfavorable', 'neutral', 'unfavorable')}`));
    expect([result.activations, reasons(result)]).toEqual([['W', 'S', 'W', 'S'], ['aborted']]);
    expect(result.prompts[1]).toContain('s0; s2');
  });

  test('stands alone as MentalSimulator', () => {
    const simulator = new MentalSimulator();
    const walked = (name, ...outcomes) => {
      const id = simulator.create({ name, context: { name } });
      for (const outcome of outcomes) simulator.addStep(id, { description: name, outcome });
      return simulator.run(id);
    };
    const good = walked('good', 'favorable', 'favorable', 'uncertain', 'neutral');
    expect(good).toMatchObject({
      confidence: 0.7,
      confidenceLabel: 'high',
      risk: 0,
      riskLabel: 'minimal',
      recommendation: 'proceed',
    });
    walked('risky', 'unfavorable');
    walked('doomed', ...Array(4).fill('unfavorable'));
    simulator.abort(simulator.create({ name: 'dropped' }));
    const names = (list) => list.map(({ name }) => name);
    expect([simulator.mostFavorable(5), simulator.riskiest(1), simulator.failed(5)].map(names)).toEqual([
      ['good', 'risky'],
      ['risky'],
      ['dropped', 'doomed'],
    ]);
    expect(simulator.stats()).toEqual({
      total: 4,
      byState: { pending: 0, completed: 2, failed: 1, aborted: 1 },
      meanConfidence: 0.3875,
      meanRisk: 0.125,
    });
    expect(() => simulator.addStep(good.id, { description: '', outcome: 'neutral' })).toThrow('is completed');
    expect(() => simulator.addStep(simulator.create({ name: 'x' }), { description: '', outcome: 'good' })).toThrow(
      "'favorable'",
    );
  });
});

describe('a hook', () => {
  const computing = (body, limit = 2) =>
    runPlan(
      `(limits (max_hook_calls ${limit})) (entry W) (agent W (role worker) (compute-file "h.mjs"))`,
      (request) => `re: ${promptOf(request)}`,
      {
        files: { 'h.mjs': hook(body) },
        input: { list: [2, 1] },
      },
    );

  test('asks the model, and its calls count in a replay too', async () => {
    const result = await computing(`async ({ ask, agent }) => ask(await ask(agent))`);
    expect(result.output).toBe('re: re: W');
    expect(await SimAgent.replay(result.journal)).toMatchObject({
      digest: result.digest,
      usage: { calls: 2, liveCalls: 0 },
    });
  });

  test.each([
    ['5', 'its default export is not a function'],
    ['() => {', 'cannot be loaded'],
  ])('%s is refused before the run begins', async (body, cause) => {
    await expect(computing(body)).rejects.toThrow(cause);
  });

  test.each([
    ['() => { throw new Error("boom") }', 'W: the hook h.mjs threw: boom'],
    ['() => {}', 'returned undefined. It must return a JSON value'],
    ['() => ({ n: NaN })', 'the value.n is NaN'],
    ['() => { const a = []; a.push(a); return a }', 'contains itself'],
    ['async ({ ask }) => { for (const q of "abc") await ask(q).catch(() => {}); return 1 }', 'max_hook_calls'],
    ['({ ask }) => Promise.all([ask("a"), ask("b")]).catch(() => 1)', 'overlapped two calls'],
    ['({ ask }) => { ask("a"); return 1 }', 'Await it'],
  ])('%s fails the run, which keeps a journal that replays', async (body, cause) => {
    const result = await computing(body);
    expect(result).toMatchObject({ status: 'failed', reason: 'hook_error', error: expect.stringContaining(cause) });
    expect(await SimAgent.replay(result.journal)).toMatchObject({
      error: result.error,
      digest: result.digest,
      usage: { calls: result.requests.length },
    });
  });

  test('cannot change what a later agent sees', async () => {
    const files = { 'h.mjs': hook('({ input }) => input.list.sort()') };
    const plan =
      '(entry H) (agent H (role worker) (compute-file "h.mjs") (send-to W)) (agent W (role worker) (prompt "{{ input.list }} {{ from.H }}"))';
    expect((await runPlan(plan, undefined, { files, input: { list: [2, 1] } })).prompts).toEqual(['[2,1] [1,2]']);
  });

  test('may give a list of messages as the prompt', async () => {
    const messages = [
      { role: 'user', content: 'a' },
      { role: 'assistant', content: 'b' },
      { role: 'user', content: 'c' },
    ];
    const files = { 'p.mjs': hook(`() => ${JSON.stringify(messages)}`) };
    expect(
      (await runPlan('(entry W) (agent W (role worker) (prompt-file "p.mjs"))', undefined, { files })).requests[0]
        .messages,
    ).toEqual(messages);
  });

  test("in TypeScript runs a plan in the style of Perl's Sim::Agent", async () => {
    const folder = study({
      'plan.sexpr': `(system
        (limits (max_depth 3) (max_agents 10) (max_iterations 20) (max_self_cycles 3) (max_pingpong 2))
        (entry Poet)
        (agent Poet (role worker) (model "llama3.2:1b") (prompt-file "hooks/prompt.ts")
          (self-critic-file "hooks/self.ts") (revision-file "hooks/revise.ts") (send-to (Reader)))
        (agent Reader (role critic) (model "llama3.2:1b") (parse-file "hooks/read.ts") (on-ok (Boss)) (on-fail (Poet)))
        (agent Boss (role chief) (parse-file "hooks/stop.ts")))`,
      'hooks/shared.ts': 'export const MARK: string = "!";',
      'hooks/prompt.ts': hook('({ critique }: { critique: string | null }): string => critique ?? "first"'),
      'hooks/self.ts': `import { MARK } from './shared.ts';\n${hook('({ draft }: { draft: string }) => ({ status: draft.endsWith(MARK) ? "ok" : "revise" })')}`,
      'hooks/revise.ts': `import { MARK } from './shared.ts';\n${hook('({ draft }: { draft: string }): string => draft + MARK')}`,
      'hooks/read.ts': hook(
        '({ draft }: { draft: string }) => (draft === "second!" ? { status: "ok" } : { status: "fail", critique: "second" })',
      ),
      'hooks/stop.ts': hook('() => ({ status: "stop" as const })'),
      'echo.ts': hook('({ messages }: { messages: { content: string }[] }) => messages[0].content'),
    });
    const result = (await folder.cli('run plan.sexpr --model function:echo.ts --json')).json();
    expect(result).toMatchObject({
      status: 'completed',
      output: 'second!',
      taints: [],
      activations: ['Poet', 'Reader', 'Poet', 'Reader', 'Boss'],
    });
    expect(folder.read(`${result.journal}/sources/hooks/shared.ts`)).toContain('MARK');
  });
});

describe('a template', () => {
  const rendering = (template, input) =>
    runPlan(`(entry W) (agent W (role worker) (prompt "${template}"))`, undefined, { input });

  test.each([
    ['{{ input }}', '{{ params }} {% raw %}', '{{ params }} {% raw %}'],
    ['[{{ input }}]', null, '[]'],
    ['{{ input }}', { a: [1, null] }, '{"a":[1,null]}'],
    [`{{ input | join: '; ' }} {{ input[0] | append: '!' }}`, [{ a: 1 }, 'b'], '{"a":1}; b {"a":1}!'],
    ['{% if input.note %}x{% endif %}y', {}, 'y'],
    [String.raw`\d+ don't \"q\" a\\b\tc`, null, '\\d+ don\'t "q" a\\b\tc'],
    ['a\n    b\n      c ; d', null, 'a\nb\n  c ; d'],
  ])('%j with %j gives %j', async (template, input, text) => {
    expect((await rendering(template, input)).prompts).toEqual([text]);
  });

  test('names a field that the input lacks, and the nearest that it has', async () => {
    const result = await rendering('{{ input.qestion }}', { question: 'q' });
    expect(result).toMatchObject({
      reason: 'template_error',
      error: expect.stringMatching(/plan.sexpr:1 uses input.qestion.*Did you mean "question"/),
    });
  });

  test('is stopped when it grows without end', async () => {
    const result = await rendering(
      "{% assign a = 'xx' %}{% for i in (1..60) %}{% assign a = a | append: a %}{% endfor %}{{ a }}",
    );
    expect(result.error).toContain('limit of 64 MB');
  });
});
