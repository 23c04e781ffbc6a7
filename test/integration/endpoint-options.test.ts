import { SimAgent } from 'sim-agent';
import { expect, onTestFinished, test } from 'vitest';
import { withClients } from '../support/programs.ts';
import { sendJson, standIn, startOllama } from '../support/servers.ts';
import { chatReply, service } from '../support/services.ts';
import { hook } from '../support/study.ts';

const served = ({ host }, provider = 'openai:mine') => `"${provider}" (host "${host}/v1")`;
const TWO_TOOLS = "['lookup', 'finish'].map((name) => ({ type: 'function', function: tool(name) }))";

test('each of n choices is a call with its own seed, and with the options and the names that the program gave', async () => {
  const server = await standIn(({ body }, response) => {
    const top_logprobs = [' no', 'é'].map((token, at) => ({ token, logprob: at - 1.5 }));
    const logprobs = { content: [{ token: 'é', logprob: -0.5, top_logprobs }] };
    sendJson(
      response,
      chatReply('', {
        choices: [{ message: { content: `${body.seed}` }, logprobs, finish_reason: 'stop' }],
        usage: { prompt_tokens: 9, completion_tokens: 2 },
      }),
    );
  });
  const { seen, usage } = await withClients(
    `const request = { model, messages: [{ role: 'user', name: 'Ada', content: 'Hi' }], n: 10, logprobs: true, top_logprobs: 2, top_k: 5, frequency_penalty: 0.5, presence_penalty: -1 };
    const { output } = await openai.responses.create({ model, input: 'Hi', include: ['message.output_text.logprobs'] });
    return [await openai.chat.completions.create(request), await openai.chat.completions.stream({ ...request, n: 2 }).finalChatCompletion(), output];`,
    { model: served(server) },
  ).see();
  const [whole, streamed, [{ content }]] = seen;
  const choices = [...whole.choices, ...streamed.choices];
  expect([new Set(choices.map(({ message }) => message.content)).size, usage.calls]).toEqual([12, 13]);
  expect(whole.usage).toEqual({ prompt_tokens: 90, completion_tokens: 20, total_tokens: 110 });
  const token = { token: 'é', logprob: -0.5, bytes: [195, 169] };
  for (const { logprobs } of choices)
    expect(logprobs.content).toMatchObject([{ ...token, top_logprobs: [token, { token: ' no' }] }]);
  expect(content[0].logprobs).toEqual([{ ...token, top_logprobs: [] }]);
  expect(server.requests.at(-1).body).toMatchObject({
    messages: [{ role: 'user', name: 'Ada', content: 'Hi' }],
    top_k: 5,
    frequency_penalty: 0.5,
    presence_penalty: -1,
    top_logprobs: 2,
  });
});

test.each([
  ['max_program_calls', { agent: '(limits (max_program_calls 4))' }, 0],
  ['max_calls', { system: '(limits (max_calls 4))' }, 4],
])('choices count against %s', async (reason, limits, calls) => {
  const script = "await openai.chat.completions.create({ model, messages: said('Hi'), n: 5 });";
  const result = await withClients(script, { model: '"test"', ...limits }).run();
  expect([result.reason, result.usage.calls]).toEqual([reason, calls]);
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
});

test('every kind of tool_choice holds, in each API', async () => {
  const { seen } = await withClients(
    `const [tools, messages] = [${TWO_TOOLS}, said('Hi')];
    const chat = async (tool_choice) => (await openai.chat.completions.create({ model, messages, tools, tool_choice })).choices[0].message;
    const flat = tools.map((each) => ({ type: 'function', ...each.function }));
    const respond = async (tool_choice) => (await openai.responses.create({ model, input: 'Hi', tools: flat, tool_choice })).output[0];
    const own = flat.map(({ name, parameters }) => ({ name, input_schema: parameters }));
    const send = async (tool_choice) => (await anthropic.messages.create({ model, messages, max_tokens: 9, tools: own, tool_choice })).content[0];
    const allowed = (mode) => ({ type: 'allowed_tools', allowed_tools: { mode, tools: [tools[1]] } });
    const replies = await Promise.all([
      ...['none', 'auto', 'required', tools[0], allowed('auto'), allowed('required')].map(chat),
      ...['required', flat[0], { type: 'allowed_tools', mode: 'required', tools: [flat[1]] }].map(respond),
      ...[{ type: 'any' }, { type: 'tool', name: 'lookup' }].map(send),
    ]);
    return replies.map((reply) => reply.name ?? reply.tool_calls?.[0].function.name ?? reply.content);`,
    {
      files: {
        'model.mjs':
          hook(`({ tools, schema, options }) => options.toolChoice ? { toolCalls: [{ name: tools.at(-1).name }] }
          : schema ? '{"order": "A"}' : 'offered ' + tools.map(({ name }) => name)`),
      },
    },
  ).see();
  expect(seen).toEqual([
    ...['offered ', 'offered lookup,finish', 'finish', 'lookup', 'offered finish', 'finish'],
    ...['finish', 'lookup', 'finish'],
    ...['finish', 'lookup'],
  ]);
});

test('a server that ignores a required tool is named, with the cure', async () => {
  const server = await standIn((_, response) => sendJson(response, chatReply('I would rather talk.')));
  const { warnings } = await withClients(
    `return openai.chat.completions.create({ model, messages: said('Hi'), tools: ${TWO_TOOLS}, tool_choice: 'required' });`,
    { model: served(server) },
  ).see();
  expect(server.requests[0].body.tool_choice).toBe('required');
  expect(warnings).toEqual([expect.stringMatching(/called no tool.*\(tool-mode json\)/)]);
});

test("Anthropic gets top_k, a required tool and a speaker's name, and what it lacks is refused by name", async () => {
  const server = await service('messages');
  const { seen } = await withClients(
    `const ask = (more) => openai.chat.completions.create({ model, messages: [{ role: 'user', name: 'Ada', content: 'Hi' }], ...more }).then(() => 'ok', (error) => error.message);
    return [await ask({ top_k: 5, presence_penalty: 0, tools: ${TWO_TOOLS}, tool_choice: 'required' }), await ask({ presence_penalty: 1 }), await ask({ logprobs: true })];`,
    { model: served(server, 'anthropic:claude-haiku-4-5') },
  ).see();
  expect(seen).toEqual([
    'ok',
    expect.stringContaining('presence_penalty cannot be honoured by anthropic:claude-haiku-4-5'),
    expect.stringContaining('logprobs cannot be honoured'),
  ]);
  expect(server.requests.map(({ body }) => body)).toMatchObject([
    { top_k: 5, tool_choice: { type: 'any' }, messages: [{ content: [{ text: 'Ada: Hi' }] }] },
  ]);
});

test('the real Ollama calls one of the required tools, takes top_k, and does without an effort that its model lacks', async () => {
  const ollama = await startOllama();
  onTestFinished(ollama.stop);
  const { seen, warnings, usage } = await withClients(
    `const parameters = { type: 'object', properties: { sure: { const: true } }, required: ['sure'], additionalProperties: false };
    const tools = ['lookup', 'finish'].map((name) => ({ type: 'function', name, parameters }));
    const { output } = await openai.responses.create({ model, input: 'Hi', tools, tool_choice: 'required', reasoning: { effort: 'low' }, max_output_tokens: 400 });
    const draw = async (top_k) => (await openai.chat.completions.create({ model, messages: said('Hi'), n: 3, top_k, temperature: 2, max_tokens: 8 })).choices;
    return [output, ...[await draw(1), await draw(100)].map((choices) => new Set(choices.map(({ message }) => message.content)).size)];`,
    { model: `"tiny" (host "${ollama.host}")` },
  ).see();
  expect(seen).toMatchObject([
    [{ name: expect.stringMatching(/^(lookup|finish)$/), arguments: '{"sure":true}' }],
    1,
    3,
  ]);
  expect([usage.calls, warnings]).toEqual([7, [expect.stringContaining('does not take the reasoning effort "low"')]]);
});

test.each([
  ['a program', '', null, [true, false, false]],
  ['the plan', '(think low)', 'model_error', [true]],
])(
  "an effort that the server refuses is dropped only if it is not the plan's: from %s",
  async (_, think, reason, sent) => {
    const message = 'Unrecognized request argument supplied: reasoning_effort';
    const server = await standIn(({ body }, response) =>
      body.reasoning_effort ? sendJson(response, { error: { message } }, 400) : sendJson(response, chatReply('Hi')),
    );
    const result = await withClients(
      "for (const input of 'ab') await openai.responses.create({ model, input, reasoning: { effort: 'low' } }); return 1;",
      { model: `${served(server)} ${think}` },
    ).run();
    expect([result.reason, server.requests.map(({ body }) => 'reasoning_effort' in body)]).toEqual([reason, sent]);
  },
);

test("embeddings are priced calls of the plan's embedder, in both encodings and of the size that is asked for", async () => {
  const server = await standIn(({ body: { input, dimensions = 3 } }, response) => {
    const embedding = [input.length, -0.25, 0.5].slice(0, Math.max(2, dimensions));
    sendJson(response, { data: [{ embedding }], usage: { prompt_tokens: 4 } });
  });
  const options = { model: '"test"', system: `(model small ${served(server)} (price 1000 0)) (embedder small)` };
  const { seen, usage } = await withClients(
    `return [await openai.embeddings.create({ model, input: ['a', 'bb'] }),
      await openai.embeddings.create({ model, input: 'a', dimensions: 2, encoding_format: 'float' })];`,
    options,
  ).see();
  expect(seen).toMatchObject([
    { data: [1, 2].map((length, index) => ({ index, embedding: [length, -0.25, 0.5] })), usage: { total_tokens: 8 } },
    { data: [{ embedding: [1, -0.25] }] },
  ]);
  expect(usage).toMatchObject({ calls: 3, inputTokens: 12, costUsd: 0.012 });
  const ignored = withClients("await openai.embeddings.create({ model, input: 'a', dimensions: 1 });", options);
  expect((await ignored.run()).error).toContain('gave 2 dimensions, and the program asked for 1');
  const lacking = withClients("await openai.embeddings.create({ model, input: 'a' });", { model: '"test"' });
  expect((await lacking.run()).error).toContain('Add (embedder MODEL) to the plan');
});

test('Messages gives thinking when it is asked for, takes it back, and counts tokens without a call', async () => {
  const { seen, usage } = await withClients(
    `const request = { model, max_tokens: 4000, messages: said('Hi'), thinking: { type: 'enabled', budget_tokens: 2000 } };
    const { content } = await anthropic.messages.stream(request).finalMessage();
    const messages = [...request.messages, { role: 'assistant', content }, ...said('word '.repeat(400))];
    const counts = [await anthropic.messages.countTokens({ model, messages: said('Hi') }), await anthropic.beta.messages.countTokens({ model, messages })];
    const plain = await anthropic.beta.messages.create({ model, max_tokens: 9, messages, context_management: { edits: [] } });
    return [content, plain.content, counts[1].input_tokens - counts[0].input_tokens];`,
    { files: { 'model.mjs': hook("({ options }) => '<think>Hm.</think> ' + options.think") } },
  ).see();
  expect(seen.slice(0, 2)).toMatchObject([[{ thinking: 'Hm.' }, { text: 'low' }], [{ text: 'undefined' }]]);
  expect([seen[2] > 400 && seen[2] < 800, usage.calls]).toEqual([true, 2]);
});

const ASK_EACH = `
  const fail = (asked) => asked.then(() => 'ok', ({ constructor, error }) => ({ name: constructor.name, ...error }));
  const messages = said('Hi');
  const ask = async () => [
    await fail(openai.chat.completions.create({ model, messages })),
    await fail(openai.responses.create({ model, input: 'Hi' })),
    await fail(openai.responses.stream({ model, input: 'Hi' }).finalResponse()),
    await fail(anthropic.messages.create({ model, messages, max_tokens: 9 })),
  ];`;

test('a prompt that is too long comes as each API sends it', async () => {
  const message = 'the request exceeds the available context size';
  const server = await standIn((_, response) => sendJson(response, { error: { message } }, 400));
  const { seen } = await withClients(`${ASK_EACH} return ask();`, { model: served(server) }).see();
  const error = { type: 'invalid_request_error', code: 'context_length_exceeded' };
  expect(seen).toMatchObject([
    {
      name: 'BadRequestError',
      ...error,
      param: 'messages',
      message: expect.stringMatching(/^This model's maximum context/),
    },
    { name: 'BadRequestError', ...error, param: 'input' },
    error,
    { name: 'BadRequestError', type: 'error', error: { message: expect.stringMatching(/^prompt is too long/) } },
  ]);
});

test('a budget that is spent comes as each API sends it', async () => {
  const { seen } = await withClients(`${ASK_EACH} await ask(); return ask();`, {
    model: '"test"',
    system: '(limits (max_calls 4) (on-limit finish))',
  }).see();
  const quota = { name: 'RateLimitError', type: 'insufficient_quota', code: 'insufficient_quota' };
  expect(seen).toMatchObject([quota, quota, quota, { name: 'BadRequestError', type: 'error' }]);
});
