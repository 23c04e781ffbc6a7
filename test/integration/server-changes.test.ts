// The real servers, crowded, restarted and given other weights.
import { Experiment } from 'sim-agent';
import { expect, onTestFinished, test } from 'vitest';
import { storedEvents } from '../support/records.ts';
import { freePort, standIn, startLlamaServer, startOllama } from '../support/servers.ts';
import { countScored, oneCallStudy } from '../support/services.ts';
import { study } from '../support/study.ts';

const KEY = 'key';
const env = { OPENAI_API_KEY: KEY };
const OLD_WEIGHTS = { says: 'old' };
const ONE_TOKEN = '(max-tokens 1) (temperature 0)';

async function started(starting) {
  const server = await starting;
  onTestFinished(server.stop);
  return server;
}
const listOutputs = (journal) => [...Experiment.trials(journal)].map(({ output }) => output);

test("requests that overfill llama-server's shared cache get the scores that they get one by one", async () => {
  const flags = ['-c', '1024', '-np', '4', '--kv-unified'];
  const { host } = await started(startLlamaServer(KEY, { flags, weights: { says: 'yes' } }));
  const folder = study({
    ...oneCallStudy(`"openai:tiny" (host "${host}") (max-tokens 200) (temperature 0)`, 0),
    'rows.jsonl': [...'abcdefgh']
      .map((letter) => `${JSON.stringify({ n: letter.repeat(500), answer: 'x' })}\n`)
      .join(''),
    'said.mjs': "export default ({ output }) => Number(output.startsWith('yes'));",
    'study.sexpr':
      '(experiment (dataset "rows.jsonl" (gold answer)) (variant one (plan "plan.sexpr")) (scorer said (score-file "said.mjs")))',
  });
  const sweep = async (jobs) => (await folder.cli(`sweep study.sexpr --jobs ${jobs} --json`, { env })).json();
  const [alone, crowded] = [await sweep(1), await sweep(4)];
  expect(storedEvents(folder.path(crowded.journal))).toContainEqual(
    expect.objectContaining({ type: 'retry', error: expect.stringContaining('Context size has been exceeded') }),
  );
  expect([alone, crowded]).toMatchObject(
    Array(2).fill({ variants: [{ unfinished: 0, scores: { said: { mean: 1 } } }] }),
  );
});

test('a prompt that is too long for llama-server by itself fails with context', async () => {
  const { host } = await started(startLlamaServer(KEY, { flags: ['-c', '256', '-np', '1'] }));
  const folder = study(oneCallStudy(`"openai:tiny" (host "${host}")`, 0));
  folder.write({ 'rows.jsonl': JSON.stringify({ n: 'x'.repeat(600), answer: '1' }) });
  expect((await folder.cli('sweep study.sexpr --json', { env })).json().problems).toMatchObject([
    { reason: 'context' },
  ]);
});

test('the cache hits after llama-server restarts with the same weights, and misses with others', async () => {
  const port = await freePort();
  const folder = study(oneCallStudy(`"openai:tiny" (host "127.0.0.1:${port}") ${ONE_TOKEN}`, 2));
  const liveCalls = [];
  for (const [weights, context] of [
    [{}, '1024'],
    [{}, '2048'],
    [{ says: 'other' }, '2048'],
  ]) {
    const server = await started(startLlamaServer(KEY, { port, weights, flags: ['-c', context, '--alias', 'tiny'] }));
    liveCalls.push(
      (await folder.cli('sweep study.sexpr --cache c --json', { env })).json().variants[0].usage.liveCalls,
    );
    await server.stop();
  }
  expect(liveCalls).toEqual([2, 0, 2]);
});

/** Stands before the real Ollama, only to act at an exact point of a sweep. */
function before({ host }, onChat = () => {}) {
  let chats = 0;
  return standIn(async ({ url, body }, response) => {
    if (url === '/api/chat') await onChat(++chats);
    const answer = await fetch(host + url, body ? { method: 'POST', body: JSON.stringify(body) } : {});
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') }).end(await answer.text());
  });
}

test("a sweep stops when Ollama's model is replaced, and no reply of the new one is filed as the old one's", async () => {
  const ollama = await started(startOllama());
  await ollama.create('m', OLD_WEIGHTS);
  let replaced;
  const { host } = await before(ollama, (chats) => {
    if (chats === 4) replaced = ollama.create('m', { says: 'new' });
    return replaced;
  });
  const folder = study(oneCallStudy(`"m" (host "${host}") ${ONE_TOKEN}`, 10));
  const cli = async (args) => (await folder.cli(`${args} --json`)).json();
  const stopped = await cli('sweep study.sexpr --cache c --jobs 2');
  expect(stopped).toMatchObject({
    status: 'failed',
    problems: [{ error: expect.stringContaining('no longer the model') }],
  });
  expect(countScored(stopped)).toBeLessThanOrEqual(3);

  const onNew = await cli(`fork ${stopped.journal}`);
  await ollama.create('m', OLD_WEIGHTS);
  const onOld = [
    await cli(`fork ${stopped.journal}`),
    await cli('sweep study.sexpr --cache c'),
    await cli(`resume ${stopped.journal}`),
  ];
  expect([onNew, ...onOld].map(({ journal }) => listOutputs(folder.path(journal)).join(''))).toEqual(
    ['new', 'old', 'old', 'old'].map((output) => output.repeat(10)),
  );
});

test('a resume needs no flag where OLLAMA_HOST has changed and the digest has not', async () => {
  const ollama = await started(startOllama());
  const folder = study({
    'plan.sexpr': `(system (model default "tiny" ${ONE_TOKEN}) (limits (max_calls 1)) (entry A) (agent A (role worker) (prompt "?") (send-to A)))`,
  });
  await folder.cli('plan.sexpr', { env: { OLLAMA_HOST: ollama.host } });
  const resumed = await folder.cli('resume latest --limit max_calls=2 --json', {
    env: { OLLAMA_HOST: (await before(ollama)).host },
  });
  expect(resumed.json().usage).toMatchObject({ calls: 2, liveCalls: 1 });
});
