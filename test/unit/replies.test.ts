import { SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { replyCases } from '../support/scoring.ts';
import { eventsOf, hook, READY_PLANS, readyPlan, runPlan, study } from '../support/study.ts';

const GATED =
  '(entry W) (agent W (role worker) (prompt "Write.") (send-to G)) (agent G (role chief) (prompt "{{ draft }}")';
const reasons = ({ taints }) => taints.map(({ reason }) => reason);

describe('JSON', () => {
  test.each(replyCases('verdicts'))('the verdict $reply is $status', async ({ reply, status, draft = 'Paris.' }) => {
    const { journal, usage } = await runPlan(`${GATED})`, ({ agent }) => (agent === 'W' ? draft : reply));
    const { verdict } = eventsOf(journal).findLast(({ type }) => type === 'route');
    expect([verdict, usage.invalidReplies]).toEqual(status === null ? ['fail', 1] : [status, 0]);
  });

  test('a string keeps its line ends and its LaTeX', async () => {
    const plan = '(schema S (text string)) (entry W) (agent W (role worker) (prompt "?") (output S))';
    expect((await runPlan(plan, () => "Sure: {'text': 'a\n\\sqrt{2} \"b\"',}")).output).toEqual({
      text: 'a\n\\sqrt{2} "b"',
    });
  });

  test('a search drops steps that copy the example, and asks again if no other is left', async () => {
    const plan = '(entry S) (agent S (role search) (limits (max_depth 1)) (propose "?") (repairs 1))';
    const replies = ['{"steps": ["one possible next step", "another"]}', '{"steps": ["Another.", "4 + 5 = 9"]}'];
    const { output, prompts } = await runPlan(plan, ({ messages }) => replies[(messages.length - 1) / 2]);
    expect(output).toEqual(['4 + 5 = 9']);
    expect(prompts[1]).toContain('"one possible next step" only copies the example');
  });

  test("all of a tool's JSON Schema is checked, but extra keys and optional nulls pass", async () => {
    const properties = {
      code: { type: 'string', pattern: '^[A-Z]\\-\\d+$' },
      day: { type: 'string', format: 'date' },
      size: { $ref: '#/$defs/size' },
      unit: { enum: ['kg', 'lb'] },
    };
    const schema = {
      properties,
      required: ['code'],
      additionalProperties: false,
      $defs: { size: { exclusiveMinimum: 0 } },
    };
    const calls = [
      { code: 'x' },
      { code: 'A-1', day: 'today' },
      { code: 'A-1', size: 0 },
      { code: 'A-1', day: null, unit: 'KG', more: 1 },
    ];
    const { requests } = await runPlan(
      '(tool t (input-file "s.json") (file "t.mjs")) (entry A) (agent A (role actor) (tools t))',
      ({ messages }) =>
        messages.length > 1 ? 'Done.' : { toolCalls: calls.map((each) => ({ name: 't', arguments: each })) },
      { files: { 's.json': JSON.stringify(schema), 't.mjs': hook('(call) => ({ output: call.arguments.unit })') } },
    );
    expect(requests[1].messages.slice(2).map(({ content }) => content)).toEqual([
      expect.stringContaining('$.code must match {"pattern"'),
      expect.stringContaining('$.day must match {"format":"date"}'),
      expect.stringContaining('$.size must match {"exclusiveMinimum":0}'),
      'kg',
    ]);
  });
});

describe('a refusal', () => {
  const refusal = { refusal: 'I cannot help with that.', inputTokens: 5, outputTokens: 7 };

  test.each([
    '(agent A (role worker) (prompt "?") (self-critic "?") (revision "?"))',
    '(schema S (n number)) (agent A (role worker) (prompt "?") (output S) (repairs 2))',
    '(agent A (role worker) (compute-file "ask.mjs") (limits (max_hook_calls 1)))',
    '(agent A (role router) (prompt "?") (repairs 2) (route a B)) (agent B (role worker) (prompt "?"))',
    '(agent A (role search) (propose "?"))',
    '(agent A (role actor))',
  ])('fails the run, is counted, and is never asked for again: %s', async (agents) => {
    const files = { 'ask.mjs': hook('({ ask }) => ask("?")') };
    const result = await runPlan(`(entry A) ${agents}`, () => refusal, { files });
    const ended = { status: 'failed', reason: 'refused', error: expect.stringContaining('I cannot help with that.') };
    expect(result).toMatchObject({ ...ended, usage: { calls: 1, outputTokens: 7 } });
    expect(await SimAgent.replay(result.journal)).toMatchObject({ ...ended, digest: result.digest });
    expect(await SimAgent.resume(result.journal, { model: () => 'Sure.' })).toMatchObject({
      ...ended,
      usage: { liveCalls: 0 },
    });
  });

  test.each(['(repairs 2)', '(parse-file "ok.mjs")'])('is an invalid verdict for a gate with %s', async (field) => {
    const files = { 'ok.mjs': hook('() => ({ status: "ok" })') };
    const result = await runPlan(`${GATED} ${field})`, ({ agent }) => (agent === 'W' ? 'Paris.' : refusal), { files });
    expect(result).toMatchObject({
      output: 'Paris.',
      taints: [{ reason: 'rejected' }],
      usage: { calls: 2, invalidReplies: 1 },
    });
  });
});

describe('a reply that was cut off', () => {
  test.each([
    [0, ['truncated']],
    [1, []],
  ])('taints best-of-n only if it wins: sample %i wins', async (best, expected) => {
    const model = ({ schema, sample, messages }) =>
      schema
        ? String(Number(messages[0].content.includes(`Try ${best}`)))
        : { text: `Try ${sample}`, truncated: sample === 0 };
    const result = await study().run({ plan: readyPlan('best-of-n'), model });
    expect([result.output, reasons(result)]).toEqual([`Try ${best}`, expected]);
  });

  test.each([
    ['<think>Let me see', 3],
    ['<think>Let me see</think>', 2048],
  ])('may be all thinking: %s', async (text, outputTokens) => {
    const result = await runPlan('(entry A) (agent A (role worker) (prompt "?"))', () => ({ text, outputTokens }));
    expect(reasons(result)).toEqual(['truncated', 'empty']);
  });
});

test.each(READY_PLANS.plain)('the ready plan %s sends no column of a row but its question', async (name) => {
  const sent = [];
  const model = ({ messages }) => sent.push(...messages.map(({ content }) => content)) && 'Answer: 4';
  await study().run({ plan: readyPlan(name), model, input: { problem: '4 5 6 10', solution: 'SECRET' } });
  expect(sent.join()).toContain('4 5 6 10');
  expect(sent.join()).not.toContain('SECRET');
});

test.each([
  ['(prompt "2 \\times 3") (send-to V)', '', '\\times is read as a tab and "imes". For LaTeX, write \\\\times.'],
  ['(prompt "\\text{cm}") (send-to V)', '', '\\text is read as a tab'],
  ['(prompt "a \\neq b") (send-to V)', '', '\\neq is read as a line end'],
  ['(prompt "?") (send-to V)', '(extract "\\\\boxed{(.*)}")', 'Write \\\\\\\\boxed.'],
  [
    '(prompt "2 \\\\times 3\\nnext\\nequal\\tto \\frac") (send-to V)',
    '(extract "\\\\\\\\boxed{(.*)}\\\\b")',
    undefined,
  ],
])('check warns of an escape that was meant for LaTeX: %s %s', async (worker, vote, warning) => {
  const plan = `(system (model default "test") (entry W) (agent W (role worker) ${worker}) (agent V (role vote) ${vote}))`;
  const { code, stdout, stderr } = await study({ 'plan.sexpr': plan }).cli('check plan.sexpr');
  expect(code).toBe(0);
  if (warning) expect(stdout + stderr).toContain(warning);
  else expect(stdout + stderr).not.toContain('warning');
});
