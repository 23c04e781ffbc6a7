// Which part of a reply is the answer, and whether that is whole.
import { SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { runOn, serving, sweepOn, WORKER } from '../support/served-runs.ts';
import { sendJson } from '../support/servers.ts';
import { chatReply, countScored, sendEvents } from '../support/services.ts';
import { hook, runPlan, study } from '../support/study.ts';

describe.each([
  ['openai:m', (finish_reason) => chatReply('', { choices: [{ message: { content: 'It is' }, finish_reason }] })],
  ['ollama:m', (done_reason) => ({ message: { content: 'It is' }, done: true, done_reason })],
  [
    'anthropic:m',
    (stop_reason) => ({
      type: 'message',
      content: [{ type: 'text', text: 'It is' }],
      stop_reason,
      usage: { input_tokens: 1, output_tokens: 1 },
    }),
  ],
  ['a function', undefined],
])('a finish reason of %s', (model, replyWith) => {
  const endingIn = async (finishReason, options = '') =>
    replyWith
      ? runOn(await serving((_, response) => sendJson(response, replyWith(finishReason))), { model, options })
      : runPlan(`(model default "function:m.mjs" ${options}) ${WORKER}`, undefined, {
          model: undefined,
          input: '?',
          files: { 'm.mjs': hook(`() => (${JSON.stringify({ text: 'It is', finishReason })})`) },
        });

  test.each([
    ['network_error', { reason: 'model_error', output: null }],
    ['pause_turn', { reason: 'model_error', output: null }],
    [null, { reason: 'model_error', output: null }],
    ['sensitive', { reason: 'refused' }],
    ['model_context_window_exceeded', { output: 'It is', taints: [{ reason: 'truncated' }] }],
    ['end_turn', { output: 'It is', taints: [] }],
    ['tired', { reason: 'model_error', output: null, error: expect.stringContaining('(accept-finish "tired")') }],
  ])('%s', async (reason, result) => {
    expect(await endingIn(reason)).toMatchObject(result);
  });

  test('is accepted by its option', async () => {
    expect(await endingIn('tired', '(accept-finish "tired")')).toMatchObject({ output: 'It is', taints: [] });
  });
});

test.each([
  [
    'a fault that a gateway passes off as a stop',
    { message: { content: 'It' }, finish_reason: 'stop', native_finish_reason: 'network_error' },
    { reason: 'model_error' },
  ],
  [
    'a tool call that is announced and missing',
    { message: { content: null }, finish_reason: 'tool_calls' },
    { reason: 'model_error' },
  ],
  [
    'a reply of max-tokens with no finish reason',
    { message: { content: 'It' } },
    { taints: [{ reason: 'truncated' }] },
  ],
])('%s is no whole answer', async (_, choice, result) => {
  const server = await serving((__, response) => sendJson(response, chatReply('', { choices: [choice] })));
  expect(await runOn(server, { options: '(max-tokens 5)' })).toMatchObject(result);
});

test.each([
  ['every reply stops the sweep', () => true, [3, 0]],
  ['one reply costs one trial', (count) => count === 1, [8, 7]],
])('an unknown finish reason on %s', async (_, isOdd, expected) => {
  const server = await serving((__, response, count) =>
    sendJson(
      response,
      chatReply('', { choices: [{ message: { content: '1' }, finish_reason: isOdd(count) ? 'odd' : 'stop' }] }),
    ),
  );
  const report = await sweepOn(server, 8);
  expect([server.requests.length, countScored(report)]).toEqual(expected);
});

describe('the Responses API', () => {
  const model = 'sdk:openai/gpt-5';
  const saying = (phase, text) => ({
    type: 'message',
    id: `msg_${Math.random()}`,
    role: 'assistant',
    phase,
    content: [{ type: 'output_text', text, annotations: [] }],
  });
  const whole = {
    id: 'r',
    object: 'response',
    created_at: 1,
    model: 'm',
    usage: { input_tokens: 1, output_tokens: 1 },
  };
  const inTurn = (...outputs) =>
    serving((_, response, count) => sendJson(response, { ...whole, output: outputs[count - 1] }));
  const SEVEN = [saying('commentary', '7'), saying('final_answer', '7')];

  test('has its final answer as the output, without the commentary', async () => {
    const result = await runOn(await inTurn(SEVEN), { model });
    expect([result.output, (await SimAgent.replay(result.journal)).digest]).toEqual(['7', result.digest]);
  });

  test('has the same reply when it is streamed', async () => {
    const { host } = await serving(({ body }, response) => {
      if (!body.stream) return sendJson(response, { ...whole, output: SEVEN });
      const items = SEVEN.flatMap((item, output_index) => [
        { type: 'response.output_item.added', output_index, item },
        { type: 'response.output_text.delta', item_id: item.id, delta: '7' },
        { type: 'response.output_item.done', output_index, item },
      ]);
      sendEvents(response, [
        { type: 'response.created', response: whole },
        ...items,
        { type: 'response.completed', response: whole },
      ]);
    });
    const shown = [];
    const folder = study({ 'plan.sexpr': `(system (model default "${model}" (host "${host}")) ${WORKER})` });
    const options = { plan: folder.path('plan.sexpr'), journalDir: folder.path('j'), input: '?' };
    const { runPlan: start } = await import('../../dist/runs/start.js');
    const streamed = await start(options, async () => ({ observers: { onText: (text) => shown.push(text) } }));
    expect([streamed.digest, shown]).toEqual([(await start(options)).digest, ['7']]);
  });

  test('gets each phase back', async () => {
    const call = { type: 'function_call', id: 'f', call_id: 'c', name: 't', arguments: '{}', status: 'completed' };
    const server = await inTurn([saying('commentary', 'I will look.'), call], SEVEN);
    const agents = '(tool t (file "t.mjs")) (entry A) (agent A (role actor) (tools t))';
    await runOn(server, { model, agents, files: { 't.mjs': hook('() => ({ output: 1 })') } });
    expect(server.requests[1].body.input.filter(({ role }) => role === 'assistant')).toMatchObject([
      { phase: 'commentary', content: [{ text: 'I will look.' }] },
    ]);
  });

  test('gives no answer while its status is not completed', async () => {
    const server = await serving((_, response) =>
      sendJson(response, { ...whole, status: 'incomplete', output: SEVEN }),
    );
    expect(await runOn(server, { model })).toMatchObject({ reason: 'model_error', output: null });
  });
});

describe('thinking', () => {
  const JSON_ANSWER = '{"critique":"remove the stray </think> tag"}';

  test.each([
    ['<think>hm</think>', JSON_ANSWER],
    ['hm\n</think>\n\n', JSON_ANSWER],
    ['<think>It has a `</think>` tag.</think>', JSON_ANSWER],
    ['<think>a</think>\n<think>b</think>', 'It ends with\n</think>\nas it should.'],
    ['<think>hm </think> ', 'Yes'],
    ['', JSON_ANSWER],
    ['', 'Here it is: {"critique":"a</think>b"}'],
    ['', 'Like so:\n```\n</think>\n```'],
    ['', 'Remove the stray </think> tag.'],
    ['', 'Wrap it in <think>and</think>.'],
  ])('%j is no part of the answer %j', async (thinking, answer) => {
    expect((await runPlan(WORKER, () => thinking + answer, { input: '?' })).output).toBe(answer);
  });

  test('that the server has set apart leaves the answer whole', async () => {
    const message = { reasoning_content: 'hm', content: 'End with\n</think>\nalways.' };
    const server = await serving((_, response) =>
      sendJson(response, chatReply('', { choices: [{ message, finish_reason: 'stop' }] })),
    );
    expect((await runOn(server)).output).toBe(message.content);
  });
});
