import { readdirSync, readFileSync, statSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sendJson, standIn, startLlamaServer, startOllama, terminal } from '../support/servers.ts';
import { eventsOf, study } from '../support/study.ts';

const KEY = 'sk-test-0123456789abcdefghijklmnop';
const env = { OPENAI_API_KEY: KEY };
const WRITER = '(entry W) (agent W (role worker) (prompt "Say {{ input }}"))';
const using = (host, options = '', agents = WRITER, model = 'openai:tiny') =>
  study({ 'plan.sexpr': `(system (model default "${model}" (host "${host}") ${options}) ${agents})` });
const run = async (folder, more = '') => (await folder.cli(`plan.sexpr --json${more}`, { env })).json();

describe.each([
  ["Ollama's /v1", startOllama],
  ['llama-server', () => startLlamaServer(KEY)],
])('%s', (_, start) => {
  let server;
  beforeAll(async () => {
    server = await start();
  });
  afterAll(() => server?.stop());

  test('gives text with its usage, and a cut-off reply is tainted', async () => {
    const result = await run(using(`${server.host}/v1`, '(max-tokens 6) (price 0 1000000) (temperature 0.9)'));
    expect(result).toMatchObject({
      status: 'completed',
      taints: [{ reason: 'truncated' }],
      usage: { outputTokens: 6, costUsd: 6 },
    });
  });

  test('holds a verdict to its schema', async () => {
    const agents =
      '(entry W) (agent W (role worker) (prompt "p {{ critique }}") (send-to G)) (agent G (role critic) (prompt "j") (on-fail W))';
    expect(await run(using(server.host, '(max-tokens 400)', agents))).toMatchObject({
      status: 'completed',
      usage: { invalidReplies: 0 },
    });
  });

  test('streams to a terminal, and still counts the tokens', async () => {
    const folder = using(
      server.host,
      '(max-tokens 1500)',
      '(limits (max_calls 4)) (entry W) (agent W (role worker) (prompt "go") (send-to W))',
    );
    const { shows } = await terminal(folder, 'plan.sexpr', env);
    await shows(/calls · \S{10}/);
    await shows(/To go on/);
    const { reason, usage } = (await folder.cli('replay latest --json')).json();
    expect([reason, usage.outputTokens > 100]).toEqual(['max_calls', true]);
  });
});

const GOOD = {
  choices: [{ message: { content: 'fine' }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 3, completion_tokens: 1 },
};
const refusing = (status, headers) => (response) =>
  sendJson(response, { error: { message: `No, with the key ${KEY}` } }, status, headers);

test.each([
  ['401', refusing(401), 'Check the API key in OPENAI_API_KEY'],
  ['429', refusing(429), 'rate limit'],
  ['500', refusing(500), 'The fault is in the server'],
  ['a dropped connection', (response) => response.destroy(), 'The connection to'],
  [
    'half a reply',
    (response) =>
      response.writeHead(200, { 'content-type': 'application/json' }).write('{"cho', () => response.destroy()),
    'failed',
  ],
  ['no usage', (response) => sendJson(response, { ...GOOD, usage: undefined }), 'no usage'],
  ['no choices', (response) => sendJson(response, { ...GOOD, choices: [] }), 'no choices'],
  ['a web page', (response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<p>Log in'), 'no choices'],
])('%s gives a sentence with its cause and a journal that resumes, and shows no key', async (_, fault, cause) => {
  const { host, requests } = await standIn((__, response, count) =>
    count === 1 ? fault(response) : sendJson(response, GOOD),
  );
  const folder = using(host, '(patience-s 0)');
  const failed = await folder.cli('plan.sexpr --dev', { env });
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${KEY}`]);
  const files = readdirSync(folder.dir, { recursive: true })
    .map((name) => folder.path(name))
    .filter((file) => statSync(file).isFile());
  expect([failed.stdout, failed.stderr, ...files.map((file) => readFileSync(file, 'utf8'))].join()).not.toContain(KEY);
  expect(await folder.cli('resume latest', { env })).toMatchObject({ code: 0, stdout: 'fine\n' });
});

test('temperature 0 is sent as 0, and no key is sent where none is set', async () => {
  const { host, requests } = await standIn((_, response) => sendJson(response, GOOD));
  await using(host, '(temperature 0)').cli('plan.sexpr', { env: { OPENAI_API_KEY: '' } });
  expect(requests).toMatchObject([
    { url: '/v1/chat/completions', body: { temperature: 0, max_tokens: 2048, seed: expect.any(Number) } },
  ]);
  expect(requests[0].headers.authorization).toBeUndefined();
});

test('the cache misses when the same name is served by another host', async () => {
  const cache = ` --cache ${study().dir}`;
  const [one, other] = [
    await standIn((_, response) => sendJson(response, GOOD)),
    await standIn((_, response) => sendJson(response, GOOD)),
  ];
  for (const { host } of [one, one, other]) await run(using(host), cache);
  expect([one.requests.length, other.requests.length]).toEqual([1, 1]);
});

const OLLAMA_ANSWERS = {
  '/api/version': { version: '0' },
  '/api/show': {},
  '/api/tags': { models: [{ name: 'tiny:latest', digest: 'd' }] },
  '/api/chat': { message: { content: 'fine' }, done: true },
};

test.each(['openai:tiny', 'ollama:tiny'])(
  '%s retries what may pass, with backoff and Retry-After, and nothing else',
  async (model) => {
    const faults = [
      refusing(429, { 'retry-after': '0.25' }),
      (response) => response.destroy(),
      refusing(503, { 'retry-after': '0' }),
    ];
    const { host } = await standIn(({ url }, response) => {
      const fault = url.includes('chat') && faults.shift();
      return fault ? fault(response) : sendJson(response, OLLAMA_ANSWERS[url] ?? GOOD);
    });
    const folder = using(host, '(retries 3)', WRITER, model);
    const result = await run(folder);
    const delays = eventsOf(folder.path(result.journal))
      .filter(({ type }) => type === 'retry')
      .map(({ delayMs }) => delayMs);
    expect([result.output, result.usage.calls, delays]).toEqual(['fine', 1, [250, 500, expect.any(Number)]]);
    expect((await run(folder)).digest).toBe(result.digest);
    faults.push(refusing(400));
    expect((await run(folder)).reason).toBe('model_error');
  },
);

test('reasoning that is only in the total is paid for, and an error with no "error" field keeps its words', async () => {
  const { host } = await standIn((_, response, count) =>
    count === 1
      ? sendJson(response, { ...GOOD, usage: { prompt_tokens: 12, completion_tokens: 1, total_tokens: 399 } })
      : sendJson(response, { object: 'error', message: 'maximum context length is 8' }, 400),
  );
  expect((await run(using(host))).usage.outputTokens).toBe(387);
  expect((await run(using(host))).error).toContain('maximum context length is 8');
});

test("Ollama's error for a model that repeats itself is a cut-off reply, and an old server is warned of", async () => {
  const answers = { ...OLLAMA_ANSWERS, '/api/version': { version: '0.11.4' } };
  const { host } = await standIn(({ url }, response) =>
    url === '/api/chat'
      ? response.end('{"message":{"content":"aaa"}}\n{"error":"prediction aborted, token repeat limit reached"}\n')
      : sendJson(response, answers[url]),
  );
  const { json, stderr } = await using(host, '', WRITER, 'tiny').cli('plan.sexpr --json');
  expect([json().output, json().taints]).toEqual(['aaa', [{ agent: 'W', reason: 'truncated' }]]);
  expect(stderr).toContain('Ollama 0.11.4 may cut');
});

test("the variables of OpenAI's own clients become headers, under those of the plan", async () => {
  const seen = [];
  const { host } = await standIn(({ headers }, response) => seen.push(headers) && sendJson(response, GOOD));
  const more = { OPENAI_ORG_ID: 'org', OPENAI_PROJECT_ID: 'lab', OPENAI_CUSTOM_HEADERS: 'X-A: 1:2\nX-B: 3', B: 'own' };
  await using(host, '(header X-B B)').cli('plan.sexpr', { env: { ...env, ...more } });
  expect(seen).toMatchObject([
    {
      authorization: `Bearer ${KEY}`,
      'openai-organization': 'org',
      'openai-project': 'lab',
      'x-a': '1:2',
      'x-b': 'own',
    },
  ]);
});

test('an empty error beside an answer is no error, and an odd header hides no status', async () => {
  const { host } = await standIn((_, response, count) =>
    count === 1
      ? sendJson(response, { ...GOOD, error: { code: 0, message: '' } })
      : sendJson(response, { error: 'No.' }, 400, { 'x-a': Buffer.from('日本').toString('latin1') }),
  );
  expect([(await run(using(host))).status, (await run(using(host))).error]).toEqual([
    'completed',
    expect.stringContaining('answered 400'),
  ]);
});

test('a stream is whole at its last event, though the server then keeps it open', async () => {
  const whole = { choices: [{ delta: { content: 'fine' }, finish_reason: 'stop' }], usage: GOOD.usage };
  const { host } = await standIn((_, response) =>
    response.write(`data:\n\ndata: ${JSON.stringify(whole)}\n\ndata: [DONE]\n\n`),
  );
  const { shows, screen } = await terminal(using(host, '(timeout-s 20)'), 'plan.sexpr; echo "exit $?"');
  await shows(/exit \d/);
  expect(await screen()).toContain('exit 0');
});
