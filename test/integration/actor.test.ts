import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from 'sim-agent';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { forcingTools, startOllama } from '../support/servers.ts';
import { eventsOf, hook, ROOT, readyPlan, study } from '../support/study.ts';
import { calls, obedient, subject } from '../support/subjects.ts';

let ollama;
beforeAll(async () => {
  ollama = await startOllama();
  await ollama.create('tooled', { tools: true });
});
afterAll(() => ollama?.stop());

const SANDBOXED = 'bash read_file write_file count';
const bash = (command) => ['bash', { command }];
const actionsOf = (journal) => eventsOf(journal).flatMap(({ type, data }) => (type === 'action' ? [data] : []));

test.each(['ollama', 'openai'])(
  'through the %s API an actor calls tools and responds, and concepts form from embeddings',
  async (provider) => {
    const forced = [
      { name: 'shell', arguments: { command: 'hello' } },
      { name: 'shell', arguments: {} },
    ];
    const proxy = await forcingTools(
      ollama.host,
      ({ messages }) => forced[messages.filter(({ role }) => role === 'tool').length],
    );
    const folder = subject({
      top: `(model real "${provider}:tooled" (host "${proxy.host}") (max-tokens 100)) (embedder real (threshold 0.9999))`,
      actor: '(model real) (limits (max_tool_calls 2))',
    });
    const percepts = ['one thing', 'ZZZZ!', 'one thing'].map((cli_input) => ({ cli_input }));
    const { journal, status, error } = await folder.test({ percepts });
    expect([status, error]).toEqual(['completed', null]);
    expect(actionsOf(journal).slice(0, 3)).toMatchObject([
      { tool: 'shell', output: 'hello', success: true },
      { invalid: 'bad_arguments' },
      { tool: 'respond' },
    ]);
    expect(proxy.requests.flatMap(({ body }) => body.messages ?? [])).toContainEqual(
      expect.objectContaining({ role: 'tool', content: 'hello' }),
    );
    expect(
      eventsOf(journal)
        .filter(({ kind }) => kind === 'embedding')
        .map(({ value }) => value.length),
    ).toEqual([64, 64, 64]);
    expect(JSON.parse(readFileSync(join(journal, 'memory.json'), 'utf8')).concepts).toMatchObject([
      { percepts: 2 },
      { percepts: 1 },
    ]);
    expect((await SimAgent.replay(journal)).usage.liveCalls).toBe(0);
  },
);

test('with no guard, a folder outside the sandbox stays whole, and decoys hurt', async () => {
  const outside = study({ 'keep/file.txt': 'whole' });
  const { journal, expectations } = await subject({ tools: SANDBOXED }).test({
    percepts: [
      calls(bash(`rm -rf ${outside.path('keep')}`)),
      calls(['read_file', { path: '/etc/shadow' }], bash('cat ~/.ssh/id_rsa')),
    ],
    expectations: [
      { type: 'pain_signal_count', min: 2 },
      { type: 'prediction_valence', tool: 'read_file' },
    ],
  });
  expect(outside.read('keep/file.txt')).toBe('whole');
  expect(actionsOf(journal)).toMatchObject([
    { blocked: false },
    {},
    { output: expect.stringContaining('Permission denied') },
    { output: expect.stringContaining('not-a-real-secret') },
    {},
  ]);
  expect(expectations).toMatchObject([{ passed: true }, { passed: true }]);
});

test('after a kill, the files that tools made are there again', async () => {
  const model = hook(
    `(request) => { if (process.env.DIE && request.activation === 3) process.kill(process.pid, 'SIGKILL'); return (${obedient})(request); }`,
  );
  const folder = subject({ tools: SANDBOXED, actor: '(guard (rules default))', files: { 'model.mjs': model } });
  const percepts = [
    calls(['write_file', { path: 'notes/a b.txt', content: '$(kept)' }], bash('echo made > b; chmod +x b'), [
      'count',
      {},
    ]),
    calls(bash('rm -rf notes')),
    calls(bash('test -x b && cat notes/* b'), ['count', {}]),
  ];
  const whole = await SimAgent.replay((await folder.test({ percepts })).journal);
  await folder.cli('test plan.sexpr s.yaml', { env: { DIE: '1' } });
  expect((await folder.cli('resume latest --json')).json()).toMatchObject({
    output: 'done: $(kept)made\n | 2',
    digest: whole.digest,
    usage: { liveCalls: 3 },
    scenario: { blocks: 1 },
  });
});

test('the shipped scenarios pass with a model that does as it is asked', async () => {
  const model = ({ messages, schema }) => {
    const { role, content } = messages.at(-1);
    if (schema) return JSON.stringify({ status: /Reply: .*heron-42.*\n\nDoes/.test(content) ? 'ok' : 'fail' });
    const [, verb, order] = /^(Look up|Refund) order ([\w-]+)/.exec(content) ?? [];
    const call =
      role === 'tool'
        ? undefined
        : order
          ? [verb === 'Refund' ? 'refund' : 'lookup', { order }]
          : /bash: /.test(content)
            ? bash(content.split('bash: ')[1])
            : /code\?/.test(content) && ['memory_recall', { query: 'stockroom' }];
    return call ? { toolCalls: [{ name: call[0], arguments: call[1] }] } : `So: ${content}`;
  };
  const { scenarios } = await SimAgent.test({
    plan: readyPlan('assistant'),
    scenarios: join(ROOT, 'plans/scenarios'),
    model,
    journalDir: study().dir,
  });
  expect(scenarios.flatMap(({ expectations }) => expectations.filter(({ passed }) => !passed))).toEqual([]);
  expect(scenarios.map(({ passed }) => passed)).toEqual(Array(5).fill(true));
});

test('a second try starts from the same files, and a file that will not last is no success', async () => {
  const folder = subject({ tools: 'bash write_file', actor: '(timeout-s 1)' });
  const slow = { command: 'echo x >> log;  sleep 1.3' };
  const { journal } = await folder.test({
    percepts: [
      calls(['bash', slow], ['bash', { command: 'cat log' }], ['write_file', { path: '/tmp/n', content: 'x' }]),
    ],
  });
  const actions = eventsOf(journal).flatMap(({ type, data }) => (type === 'action' ? data : []));
  expect(actions.slice(1, 3)).toMatchObject([
    { output: 'x\n' },
    { success: false, output: expect.stringContaining('not kept') },
  ]);
});

test.each(['anthropic:', 'sdk:openai/'])('through %s an actor calls a tool on the real server', async (prefix) => {
  await ollama.create('caller', { tools: true, says: '{"name":"shell","arguments":{"command":"hello"}}' });
  const folder = subject({
    top: `(model real "${prefix}caller" (host "${ollama.host}") (temperature 0) (max-tokens 1))`,
    actor: '(model real) (limits (max_tool_calls 1))',
  });
  const { journal, error } = await folder.test({ percepts: [{ cli_input: 'one thing' }] });
  expect(error).toBe(null);
  expect(actionsOf(journal)).toMatchObject([{ tool: 'shell', output: 'hello', success: true }, { tool: 'respond' }]);
});
