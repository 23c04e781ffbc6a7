import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { createMistral } from '@ai-sdk/mistral';
import { SimAgent } from 'sim-agent';
import { expect, onTestFinished, test } from 'vitest';
import { storedEvents } from '../support/records.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply, oneCallStudy, service } from '../support/services.ts';
import { eventsOf, hook, runPlan, study } from '../support/study.ts';
import { findRunOrder } from '../support/sweeps.ts';

const planOn = (model, more = '') =>
  `(system ${more} (model default ${model}) (entry A) (agent A (role worker) (samples 2) (prompt "?")))`;
const answering = (reply = chatReply('1')) => standIn((_, response) => sendJson(response, reply));
const outcomesIn = (journal) => eventsOf(journal).filter(({ type }) => type === 'outcome');
const messagesOf = async (source) =>
  (await SimAgent.check({ source })).diagnostics.map(({ message }) => message).join('\n');

test("omit, body, a header from .env and a host's query reach the server, and samples stay apart in the cache", async () => {
  const { host, requests } = await answering();
  const options = `(host "${host}/v1?api-version=7") (top-p 0.5) (omit seed top-p) (body "{\\"top_k\\": 3}") (header X-Team TEAM) (header X-Lab LAB)`;
  const folder = study({
    'plan.sexpr': planOn(`"openai:m" ${options}`),
    '.env': '\uFEFF# Ours\r\n  \r\nTEAM=from-file\r\n  # Theirs\r\nLAB=from-file\r\n',
  });
  const { code } = await folder.cli('plan.sexpr --cache c', { env: { LAB: 'from-shell' } });
  expect([code, requests.length]).toEqual([0, 2]);
  const [{ url, headers, body }] = requests;
  expect([url, headers['x-team'], headers['x-lab']]).toEqual([
    '/v1/chat/completions?api-version=7',
    'from-file',
    'from-shell',
  ]);
  expect(body).toEqual({ model: 'm', messages: [{ role: 'user', content: '?' }], max_tokens: 2048, top_k: 3 });
});

test.each([
  ['openai:m', 'OPENAI_API_KEY'],
  ['anthropic:m', 'ANTHROPIC_API_KEY'],
  ['sdk:mistral/m', 'MISTRAL_API_KEY'],
  ['m-cloud', 'OLLAMA_API_KEY'],
])('no key or header value that %s repeats is kept or shown', async (model, variable) => {
  const [key, token] = ['sk-0123456789abcdefghijklmn', 'tk-zyxwvutsrqponmlkjihgfed'];
  const { host, requests } = await standIn(({ url }, response, count) => {
    const text = `${key} ${token}`;
    if (count > 1)
      return sendJson(response, { type: 'error', error: { type: 'e', message: text }, message: text }, 400);
    const own = {
      type: 'message',
      content: [{ type: 'text', text }],
      stop_reason: 'end_turn',
      usage: { input_tokens: 1, output_tokens: 1 },
    };
    const chat = {
      object: 'chat.completion',
      choices: [{ index: 0, message: { role: 'assistant', content: text }, finish_reason: 'stop' }],
    };
    sendJson(
      response,
      url.endsWith('messages') ? own : chatReply(text, { ...chat, message: { content: text }, done: true }),
    );
  });
  const folder = study({ 'plan.sexpr': planOn(`"${model}" (host "${host}") (header X-Token TOKEN)`) });
  const { stdout, stderr } = await folder.cli('plan.sexpr --cache c --json', {
    env: { [variable]: key, TOKEN: `Bearer ${token}` },
  });
  expect((await folder.cli('view latest --out page.html')).code).toBe(0);
  expect([requests.length, JSON.stringify(requests[0].headers)]).toEqual([2, expect.stringContaining(key)]);
  const files = readdirSync(folder.dir, { recursive: true }).filter((name) => statSync(folder.path(name)).isFile());
  const all = [stdout, stderr, ...files.map((name) => readFileSync(folder.path(name), 'utf8'))].join();
  expect([all.includes('[API key]'), all.includes(key), all.includes(token)]).toEqual([true, false, false]);
});

test.each([
  ['"sdk:mistral"', 'sdk:PROVIDER/NAME'],
  ['"sdk:../x/y"', 'sdk:PROVIDER/NAME'],
  ['"anthropic:claude-x" (context 9)', 'The anthropic provider cannot honour (context'],
  ['"openai:m" (body "[1]")', 'takes a JSON object'],
  ['"openai:m" (header X-Key "sk-abc def")', 'never the key itself'],
  ['"openai:m" (host "http://h?api_key=1")', 'has credentials'],
  ['"openai:m" (depends-on "x")', 'Only a function model'],
])('the model %s is refused', async (model, message) => {
  expect(await messagesOf(planOn(model))).toContain(message);
});

test('HTTPS_PROXY is asked for a tunnel, but never for loopback', async () => {
  const tunnels = [];
  const proxy = createServer().on(
    'connect',
    ({ url }, socket) => tunnels.push(url) && socket.end('HTTP/1.1 403 No\r\n\r\n'),
  );
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => proxy.close());
  const address = `http://127.0.0.1:${proxy.address().port}`;
  const env = { HTTPS_PROXY: address, https_proxy: address, NO_PROXY: '', no_proxy: '' };
  const { host } = await answering();
  for (const each of ['https://llm.invalid', host.replace('http', 'https')])
    await study({ 'p.sexpr': planOn(`"openai:m" (host "${each}")`) }).cli('p.sexpr', { env });
  expect([...new Set(tunnels)]).toEqual(['llm.invalid:443']);
});

test('a model of the AI SDK serves as the option model, as a module, and by its package', async () => {
  const { host } = await answering(
    chatReply('', {
      object: 'chat.completion',
      choices: [{ index: 0, message: { role: 'assistant', content: 'Oui' }, finish_reason: 'stop' }],
    }),
  );
  const folder = study({
    'plan.sexpr': planOn(`"sdk:mistral/m" (host "${host}")`),
    'old.mjs': hook(`{ specificationVersion: 'v2', doGenerate: async () => ({ content: [{ type: 'text', text: 'Oui' }],
      finishReason: 'stop', usage: { inputTokens: 10, outputTokens: 5 }, warnings: [] }) }`),
  });
  for (const model of [
    undefined,
    createMistral({ baseURL: host, apiKey: 'none' })('m'),
    `function:${folder.path('old.mjs')}`,
  ]) {
    const { error, output, usage, journal, digest } = await folder.run({ model });
    expect([error, output, usage.inputTokens]).toEqual([null, ['Oui', 'Oui'], 20]);
    expect((await SimAgent.replay(journal)).digest).toBe(digest);
  }
  expect((await folder.run({ model: 'sdk:absent/m' })).error).toContain('@ai-sdk/absent cannot be loaded');
});

test("--model drops the replaced model's price, and --model-option gives one that a fork keeps", async () => {
  const { host } = await answering();
  const folder = study({ 'p.sexpr': planOn(`"openai:cheap" (host "${host}") (price 1 1)`) });
  const cost = async (args) => (await folder.cli(`${args} --json`)).json().usage.costUsd;
  expect(await cost('p.sexpr --model openai:dear')).toBe(0);
  expect(await cost('p.sexpr --model openai:dear --model-option price=1000,2000')).toBe(0.04);
  expect([await cost('fork latest'), await cost('replay latest')]).toEqual([0.04, 0.04]);
  expect((await folder.cli('p.sexpr --model openai:dear --model-option omitt=seed')).stderr).toContain(
    'Did you mean "omit"',
  );
  expect((await folder.cli('p.sexpr --model-option omit=seed')).code).toBe(2);
});

test('a list price counts cached tokens at their rate, and against every cap', async () => {
  const server = await service('messages');
  const model = `"anthropic:claude-haiku-4-5" (host "${server.host}")`;
  const sweep = async (limits) => {
    const folder = study(oneCallStudy(model, 10, limits));
    return {
      folder,
      report: (await folder.cli('sweep study.sexpr --json', { env: { ANTHROPIC_API_KEY: 'k' } })).json(),
    };
  };
  // 600,000 tokens at $1, 400,000 at $0.10 and 5 at $5 for each million.
  const { folder, report } = await sweep('');
  expect([report.status, report.variants[0].usage.costUsd]).toEqual(['limit', 5.1202]);
  const [first] = await findRunOrder(10);
  expect(
    storedEvents(folder.path(report.journal)).find(({ trial, type }) => trial === first && type === 'outcome'),
  ).toMatchObject({
    usage: { cachedTokens: 400_000, listPrice: { input_mtok: 1 } },
    answeredBy: { version: 'claude-haiku-4-5-1' },
  });
  expect((await sweep('(limits (max_cost_usd 7))')).report).toMatchObject({ status: 'completed', unfinished: 0 });
  const run = async (limits) =>
    (
      await study({ 'p.sexpr': planOn(model, limits).replace('samples 2', 'samples 10') }).cli('p.sexpr --json', {
        env: { ANTHROPIC_API_KEY: 'k' },
      })
    ).json();
  expect([(await run('')).usage.calls, (await run('(limits (max_cost_usd 7))')).usage.calls]).toEqual([8, 10]);
});

test('a sweep warns if the version of its model changes', async () => {
  const { host } = await standIn((_, response, count) =>
    sendJson(response, chatReply('1', { model: count > 2 ? 'm-june' : 'm-may' })),
  );
  const folder = study(oneCallStudy(`"openai:m" (host "${host}")`, 4));
  await folder.cli('sweep study.sexpr');
  // The version of the file's first row is named first.
  const versions = (await findRunOrder(4)).indexOf(0) < 2 ? 'm-may, m-june' : 'm-june, m-may';
  expect((await folder.cli('report latest')).stdout).toContain(`openai:m answered as 2 versions (${versions})`);
});

test('with (tool-mode json), untidy replies become tool calls, and what was added is journalled', async () => {
  const replies = [
    'Sure!\n```json\n{"tool": "t", "arguments": {}}\n```',
    '{"tool": "t", "argum',
    '{"answer": "Done."}',
  ];
  const { output, requests, journal, usage } = await runPlan(
    `(model default "m" (tool-mode json)) (tool t (description "Try.") (file "t.mjs")) (entry A) (agent A (role actor) (prompt "Go") (tools t))`,
    () => replies.shift(),
    { files: { 't.mjs': hook("() => ({ output: 'tried' })") } },
  );
  expect([output, usage.invalidReplies, requests[0].tools]).toEqual(['Done.', 1, []]);
  expect(requests[1].messages.at(-1)).toEqual({
    role: 'user',
    content: expect.stringContaining('The result of t:\ntried'),
  });
  expect(outcomesIn(journal)[0].adapted).toEqual({ toolMode: 'json', instruction: requests[0].messages[0].content });
});

test('an embedding with no usage is counted by its length, with a warning', async () => {
  const { host } = await standIn((_, response) => sendJson(response, { data: [{ embedding: [1, 0] }] }));
  const folder = study({
    'plan.sexpr': `(system (model default "test") (model e "openai:e" (host "${host}")) (embedder e) (entry A) (agent A (role actor)))`,
    's.yaml': 'percepts: [{ cli_input: twelve bytes }]',
  });
  const { scenarios } = await SimAgent.test({
    plan: folder.path('plan.sexpr'),
    scenarios: folder.path('s.yaml'),
    journalDir: folder.path('j'),
  });
  const events = eventsOf(scenarios[0].journal);
  expect(events.find(({ kind }) => kind === 'embedding').usage.inputTokens).toBe(4);
  expect(events.find(({ type }) => type === 'warning').text).toContain('no usage');
});

test("OpenRouter's 403 for moderation is the model's refusal, and stops no sweep", async () => {
  const { host, requests } = await standIn((_, response) =>
    sendJson(response, { error: { code: 403, message: 'Your input was flagged' } }, 403),
  );
  const { problems } = (
    await study(oneCallStudy(`"openai:m" (host "${host}")`, 2)).cli('sweep study.sexpr --json')
  ).json();
  expect([problems[0].reason, requests.length]).toEqual(['refused', 2]);
});

test('with (tool-mode json), a model whose tools are used up is held to an answer', async () => {
  const { output, requests } = await runPlan(
    `(model default "m" (tool-mode json)) (limits (max_tool_calls 1)) (entry A) (agent A (role actor) (prompt "Go") (tools memory_recall))`,
    ({ schema }) => (schema.anyOf ? '{"tool": "memory_recall", "arguments": {"query": "x"}}' : '{"answer": "Done."}'),
  );
  expect([output, requests.at(-1).schema.required]).toEqual(['Done.', ['answer']]);
});
