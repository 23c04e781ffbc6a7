// A trial is scored only when its end is the subject's doing. The errors here are those of the services' trackers.
import { SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply, countScored, oneCallStudy, sendEvents } from '../support/services.ts';
import { hook, promptOf, runPlan, study } from '../support/study.ts';

const WORKER = '(entry A) (agent A (role worker) (prompt "{{ input }}"))';
const OLLAMA = {
  '/api/version': { version: '1.0.0' },
  '/api/show': {},
  '/api/tags': { models: [{ name: 'm:latest', digest: 'd' }] },
};
const serving = (answer) =>
  standIn((request, response, count) =>
    OLLAMA[request.url] ? sendJson(response, OLLAMA[request.url]) : answer(request, response, count),
  );
const failing = (message, status = 400, more = {}) =>
  serving(({ url }, response) =>
    sendJson(
      response,
      url === '/api/chat' ? { error: message } : { type: 'error', error: { type: 'e', message, ...more } },
      status,
    ),
  );
const runOn = ({ host }, { model = 'openai:m', options = '', input = '?', agents = WORKER, files } = {}) =>
  study({ 'plan.sexpr': `(system (model default "${model}" (host "${host}") ${options}) ${agents})`, ...files }).run({
    input,
  });
const sweepOn = async ({ host }, rows, flags = '', options = '') =>
  (
    await study(oneCallStudy(`"openai:m" (host "${host}") ${options}`, rows)).cli(`sweep study.sexpr --json${flags}`)
  ).json();

describe('a context that overlapping requests have filled', () => {
  const FULL = { error: { code: 500, message: 'Context size has been exceeded.', type: 'server_error' } };

  test('costs no score, even with no retries', async () => {
    const open = [];
    const server = await serving((_, response, count) => {
      if (count > 4) return sendJson(response, chatReply('1'));
      if (open.push(response) === 4) for (const each of open) sendJson(each, FULL, 500);
    });
    const { variants } = await sweepOn(server, 8, ' --jobs 4 --retries 0');
    expect(variants).toMatchObject([{ unfinished: 0, scores: { right: { mean: 1 } } }]);
  });

  test('is the fault of the one request that fails alone too', async () => {
    let inFlight = 0;
    let isPoisoned = false;
    const server = await serving(({ body }, response) => {
      inFlight += 1;
      isPoisoned ||= promptOf(body) === '2';
      setTimeout(() => {
        sendJson(response, ...(isPoisoned ? [FULL, 500] : [chatReply('1')]));
        if (--inFlight === 0) isPoisoned = false;
      }, 20);
    });
    const { variants, problems } = await sweepOn(server, 8, ' --jobs 4 --retries 0');
    expect([variants[0].scores.right.mean, problems]).toMatchObject([7 / 8, [{ reason: 'context', trials: 1 }]]);
  });
});

describe('a max-tokens that the server has no room for', () => {
  const vllm = (rest) => `This model's maximum context length is 4096 tokens. However, ${rest}`;

  test.each([
    "'max_tokens' or 'max_completion_tokens' is too large: 2048. This model's maximum context length is 2048 tokens and your request has 9 input tokens (2048 > 2048 - 9).",
    'max_tokens=2048 cannot be greater than max_model_len=max_total_tokens=1024. Please request fewer output tokens.',
    vllm('you requested 4548 tokens (2500 in the messages, 2048 in the completion). Please reduce the length.'),
    vllm('you requested about 4548 tokens (2500 of text input, 2048 in the output).'),
    "Requested token count exceeds the model's maximum context length of 4096 tokens. You requested a total of 4548 tokens: 2500 tokens from the input messages and 2048 tokens for the completion.",
    'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 2500 `inputs` tokens and 2048 `max_new_tokens`',
    'input length and `max_tokens` exceed context limit: 199759 + 2048 > 200000, decrease input length or `max_tokens` and try again',
    'max_tokens is too large: 2048. This model supports at most 1024 completion tokens, whereas you provided 2048.',
    'Invalid max_tokens value, the valid range of max_tokens is [1, 1024]',
    '`max_tokens` must be less than or equal to `1024`, the maximum value for `max_tokens` is less than the `context_window` for this model',
  ])('is ours, and names its cure: %s', async (message) => {
    expect(await runOn(await failing(message))).toMatchObject({
      reason: 'model_error',
      error: expect.stringContaining("Lower the model's (max-tokens N)"),
    });
  });

  test('stops a sweep, which scores nothing', async () => {
    const server = await failing(vllm('you requested 4105 tokens (9 in the messages, 4096 in the completion).'));
    const report = await sweepOn(server, 8, '', '(max-tokens 4096)');
    expect([report.status, countScored(report), server.requests.length]).toEqual(['failed', 0, 1]);
  });

  test.each([
    vllm('you requested 7048 tokens (5000 in the messages, 2048 in the completion).'),
    vllm('your request has 5000 input tokens. Please reduce the length of the input messages.'),
    'prompt is too long: 210000 tokens > 200000 maximum',
    'Please reduce the length of the messages or completion.',
  ])('is not to blame for a prompt that is too long by itself: %s', async (message) => {
    expect((await runOn(await failing(message))).reason).toBe('context');
  });

  test.each([
    [3000, 'model_error', 15],
    [5000, 'context', 0],
  ])('is told from a prompt of %i tokens where vLLM says only "at least"', async (prompt, reason, paid) => {
    const server = await serving(({ body: { max_tokens: most } }, response) => {
      const message = vllm(
        `you requested ${most} output tokens and your prompt contains at least ${4097 - most} input tokens, for a total of at least 4097 tokens.`,
      );
      sendJson(response, ...(prompt + most > 4096 ? [{ error: { message } }, 400] : [chatReply('1')]));
    });
    const { usage, ...result } = await runOn(server);
    expect([result.reason, usage.inputTokens + usage.outputTokens]).toEqual([reason, paid]);
  });
});

describe('an error that quotes the prompt', () => {
  const PROMPTS = [
    'flagged',
    'Say why the post was flagged.\nYour input was flagged by the "content filter".',
    'What is the maximum context length? Mine is exceeded.',
    'Context size has been exceeded',
    'Explain: error parsing tool call',
    'I get insufficient_quota, and API key not valid',
    'What does token repeat limit mean?',
  ];
  const QUOTES = [
    (prompt) => `Bad value. Input: ${JSON.stringify(prompt)}`,
    (prompt) => `Bad value in the request ${prompt} at index 0`,
    (prompt) => `Bad value [input_value='${prompt.slice(0, 4)}...${prompt.slice(-24)}', input_type=str]`,
    (prompt) =>
      `[{'msg': 'Bad value', 'input': {'messages': [{'content': '${prompt}'}], 'max_tokens': 2048, 'seed': 1}}]`,
  ];

  test.each(['openai:m', 'ollama:m', 'anthropic:m', 'sdk:openai/m'])('is a plain fault of %s', async (model) => {
    for (const input of PROMPTS)
      for (const quote of QUOTES) {
        const { reason, error } = await runOn(await failing(quote(input)), { model, input });
        expect([reason, error]).toEqual(['model_error', expect.stringMatching(/answered 400.*(options|say more)\.$/)]);
      }
  });

  test('still names the field that the server refuses', async () => {
    const input = 'Was this message flagged by a content filter?';
    const server = await failing(`seed: Extra inputs are not permitted. Input: '${input}'`);
    expect(await runOn(server, { input })).toMatchObject({
      reason: 'model_error',
      error: expect.stringContaining('(omit seed)'),
    });
  });

  test('does not stop a sweep for a key that the prompt speaks of', async () => {
    const server = await serving(({ body }, response) =>
      sendJson(
        response,
        ...(promptOf(body).endsWith('0') ? [{ error: { message: `Bad: ${promptOf(body)}` } }, 400] : [chatReply('1')]),
      ),
    );
    const files = oneCallStudy(`"openai:m" (host "${server.host}")`, 4);
    const folder = study({ ...files, 'plan.sexpr': files['plan.sexpr'].replace('{{', 'API key not valid {{') });
    expect(countScored((await folder.cli('sweep study.sexpr --json')).json())).toBe(3);
  });

  test.each([
    ['Your input was flagged for "violence"', 403, 'refused'],
    ["This model's maximum context length is 8 tokens.", 400, 'context'],
  ])("hides none of the server's own words: %s", async (message, status, reason) => {
    const input = 'Is a flagged post of this length in context?';
    expect((await runOn(await failing(message, status), { input })).reason).toBe(reason);
  });
});

test.each([
  ['Your account has been flagged for review', 403],
  ['Failed to allocate memory: the context size is too large', 500],
  ['Failed to parse input at pos 0: 7', 500],
  ['Upstream failed to call a function', 502],
  ['context canceled', 400],
])('"%s" is no fault of the subject', async (message, status) => {
  for (const model of ['openai:m', 'ollama:m'])
    expect((await runOn(await failing(message, status), { model })).reason).toBe('model_error');
});

test("a proxy's page about its content filter is no refusal by the model", async () => {
  const server = await serving((_, response) => response.writeHead(403).end('<h1>Blocked by the content filter</h1>'));
  expect((await runOn(server)).reason).toBe('model_error');
});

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
