import { join } from 'node:path';
import { Experiment, SimAgent } from 'sim-agent';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startOllama, terminal } from '../support/servers.ts';
import { eventsOf, READY_PLANS, ROOT, readyPlan, study } from '../support/study.ts';
import { jsonl, range } from '../support/sweeps.ts';

let ollama;
beforeAll(async () => {
  ollama = await startOllama();
});
afterAll(() => ollama?.stop());

const WRITER = '(entry W) (agent W (role worker) (prompt "Say {{ input }}"))';
const using = (options, { name = 'tiny', agents = WRITER, host = ollama.host } = {}) =>
  study({ 'plan.sexpr': `(system (model default "${name}" (host "${host}") ${options}) ${agents})` });

test("a worker gets text, and the journal the model's digest and the server's version", async () => {
  const result = await using('(max-tokens 200) (stop "\\"")').run();
  expect(result).toMatchObject({ status: 'completed', usage: { calls: 1, liveCalls: 1 } });
  expect(result.taints).not.toContainEqual({ agent: 'W', reason: 'truncated' });
  expect(result.usage.inputTokens).toBeGreaterThan(3);
  expect(eventsOf(result.journal)).toContainEqual(
    expect.objectContaining({
      type: 'model',
      digest: expect.stringMatching(/^[0-9a-f]{64}$/),
      version: expect.stringMatching(/^\d+\./),
    }),
  );
});

test('the schema holds even a model of random weights to a valid verdict', async () => {
  const agents =
    '(entry W) (agent W (role worker) (prompt "p {{ critique }}") (send-to G)) (agent G (role critic) (prompt "{{ draft }}") (on-fail W))';
  const result = await using('(max-tokens 400)', { agents }).run();
  expect(result).toMatchObject({ status: 'completed', usage: { invalidReplies: 0 } });
  const { value } = eventsOf(result.journal).find(({ key }) => key === 'G/1/model');
  expect(['ok', 'fail']).toContain(JSON.parse(value.text).status);
});

test('a reply that the token limit cuts off is tainted', async () => {
  expect(await using('(max-tokens 5)').run()).toMatchObject({
    taints: [{ reason: 'truncated' }],
    usage: { outputTokens: 5 },
  });
});

test('a model that repeats one token is cut off by the server, and its text is kept', async () => {
  await ollama.create('stuck', { repeats: true });
  const result = await using('(max-tokens 500) (temperature 0)', { name: 'stuck' }).run();
  expect(result).toMatchObject({
    status: 'completed',
    output: expect.stringMatching(/^a{20,99}$/),
    taints: [{ reason: 'truncated' }],
  });
});

test.each([
  ['a prompt too long for the context', '(context 256)', {}, 'too long for the context'],
  ["a context above the model's own", '(context 9999)', {}, 'only 4096 tokens'],
  ['a missing model', '', { name: 'absent:1b' }, 'ollama pull absent:1b'],
  ['thinking on a model without it', '(think true)', {}, 'cannot think'],
  ['a timeout', '(max-tokens 3000) (timeout-s 0.1)', {}, 'timed out'],
])('%s is one sentence with its cure', async (_, options, more, message) => {
  const result = await using(options, more).run({ input: 'x'.repeat(600) });
  const reason = message.includes('too long') ? 'context' : 'model_error';
  expect(result).toMatchObject({ status: 'failed', reason, error: expect.stringContaining(message) });
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
});

test('OLLAMA_HOST is read in the forms that Ollama accepts', async () => {
  const folder = study({ 'plan.sexpr': `(system (model default "tiny" (max-tokens 3)) ${WRITER})` });
  const { port } = new URL(ollama.host);
  for (const OLLAMA_HOST of [`:${port}`, `0.0.0.0:${port}`, `${ollama.host}/`])
    expect((await folder.cli('plan.sexpr', { env: { OLLAMA_HOST } })).code).toBe(0);
});

test('on a terminal the text streams, and Ctrl-C interrupts the call', async () => {
  const folder = using('(max-tokens 3900)', { agents: '(entry W) (agent W (role worker) (prompt "go") (send-to W))' });
  const { keys, shows } = await terminal(folder, 'plan.sexpr');
  await shows(/W · \d+ of at most 100 calls · \S{10}/);
  await keys('C-c');
  await shows(/The run was interrupted.\nTo go on: sim-agent resume journal.run_/);
  expect((await folder.cli('replay latest --json')).json().status).toBe('interrupted');
});

test.each(READY_PLANS.all)('%s runs', async (name) => {
  if (name === 'assistant') await ollama.create('tooled', { tools: true });
  const args = [
    'run',
    readyPlan(name),
    '--model',
    name === 'assistant' ? 'tooled' : 'tiny',
    '--input',
    'tides',
    '--json',
  ];
  const result = (await study().cli(args, { env: { OLLAMA_HOST: ollama.host } })).json();
  expect(result).toMatchObject({ status: 'completed', usage: { liveCalls: result.usage.calls } });
});

test('with the server stopped, a run says how to start it, and an earlier run replays', async () => {
  const own = await startOllama();
  const folder = using('(max-tokens 20)', { host: own.host });
  const earlier = await folder.run().finally(own.stop);
  expect((await folder.run()).error).toMatch(/Cannot reach Ollama at .*"ollama serve"/);
  expect(await SimAgent.replay(earlier.journal)).toMatchObject({
    status: 'completed',
    output: earlier.output,
    digest: earlier.digest,
  });
});

test('once another model has the name, neither the cache nor a fork serves the old replies, and a resume refuses', async () => {
  await ollama.create('changing', { seed: 'old' });
  const folder = using('(max-tokens 8)', {
    name: 'changing',
    agents: '(limits (max_calls 1)) (entry W) (agent W (role worker) (prompt "p") (send-to W))',
  });
  const cache = folder.path('cache');
  await folder.run({ cache });
  // A fork has its parent's cache, so this parent has none.
  const { journal } = await folder.run();
  const liveCalls = async () => [
    (await folder.run({ cache })).usage.liveCalls,
    (await SimAgent.fork(journal)).usage.liveCalls,
  ];
  expect(await liveCalls()).toEqual([0, 0]);
  await ollama.create('changing', { seed: 'new' });
  expect(await liveCalls()).toEqual([1, 1]);
  expect((await folder.cli(['resume', journal, '--limit', 'max_calls=2'])).stderr).toContain('no longer the model');
});

test('the worked study runs with one flag', async () => {
  const args = [
    'sweep',
    join(ROOT, 'examples/voting/study.sexpr'),
    '--model',
    'tiny',
    '--limit-rows',
    '1',
    '--jobs',
    '2',
    '--json',
  ];
  const report = (await study().cli(args, { env: { OLLAMA_HOST: ollama.host } })).json();
  expect(report).toMatchObject({
    status: 'completed',
    variants: Array(2).fill({ models: ['ollama:tiny'], trials: 3 }),
  });
});

test("a plan's proposer gets a context that holds the guide, or else all that its model has", async () => {
  const { path } = study({
    'plan.sexpr': '(system (model default "test") (entry W) (agent W (role worker) (prompt "{{ input.question }}")))',
    'rows.jsonl': jsonl(range(12, (n) => ({ question: `q${n}`, answer: 'yes' }))),
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (model own "tiny" (host "${ollama.host}") (max-tokens 5))
      (variant v (plan "plan.sexpr")) (scorer correct (match exact))
      (optimize correct (proposer own) (tune-plan) (split (feedback 2) (selection 5) (test 5)) (generations 1) (children 1)))`,
  });
  const { journal, status, candidates } = await Experiment.optimize({
    file: path('study.sexpr'),
    journalDir: path('journal'),
  });
  expect(JSON.stringify(eventsOf(journal).find(({ type }) => type === 'settings'))).toContain('"context":16384');
  // This model has only 4,096 tokens, which is no error of the plan's.
  expect([status, candidates[1].rejected]).toEqual(['completed', expect.stringContaining('too long for the context')]);
});
