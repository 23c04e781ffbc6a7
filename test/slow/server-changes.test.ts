// A study has one result, so its replies come from one model: neither other weights nor another host blend in.
import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply, countScored, oneCallStudy } from '../support/services.ts';
import { study } from '../support/study.ts';
import { findRunOrder } from '../support/sweeps.ts';

/** It lists its model as vLLM does. `state.root` is the path of its weights, and also all that it says. */
async function vllm(root, onCall = () => {}) {
  const state = { root, status: 200, context: 4096, lists: 0 };
  const server = await standIn(
    (_, response, count) => {
      const said = state.root;
      onCall(state, count);
      sendJson(response, chatReply(said));
    },
    (response) => {
      state.lists += 1;
      const entry = { id: 'm', owned_by: 'vllm', root: state.root, max_model_len: state.context };
      sendJson(
        response,
        { data: [{ ...entry, created: state.lists, permission: [{ id: state.lists }] }] },
        state.status,
      );
    },
  );
  return { ...server, state };
}
const plain = (text, list) => standIn((_, response) => sendJson(response, chatReply(text)), list);
const at = ({ host }) => `"openai:m" (host "${host}")`;
const loopOn = (model) =>
  study({
    'plan.sexpr': `(system (model default ${model}) (limits (max_calls 2)) (entry A) (agent A (role worker) (prompt "?") (send-to A)))`,
  });
const MORE = { limits: { max_calls: 3 } };

describe('the weights that a server lists', () => {
  test.each([
    ['other weights miss', { root: '0' }, 2],
    ['the same weights with a larger context hit', { context: 8192 }, 0],
  ])('decide the cache: %s', async (_, change, liveCalls) => {
    const server = await vllm('1');
    const folder = loopOn(at(server));
    await folder.run({ cache: folder.path('c') });
    Object.assign(server.state, change);
    expect((await folder.run({ cache: folder.path('c') })).usage.liveCalls).toBe(liveCalls);
  });

  test('decide what a fork reuses', async () => {
    const server = await vllm('1');
    const { journal } = await loopOn(at(server)).run();
    server.state.root = '0';
    expect(await SimAgent.fork(journal)).toMatchObject({ output: '0', usage: { liveCalls: 2 } });
  });

  test('must be the same for a resume', async () => {
    const server = await vllm('1');
    const folder = loopOn(at(server));
    await folder.run();
    server.state.root = '0';
    const { stderr } = await folder.cli('resume latest --limit max_calls=3');
    expect([stderr, server.requests.length]).toEqual([expect.stringMatching(/other weights.*sim-agent fork/), 2]);
  });

  test('stop a sweep when they change, and the reply in flight is filed nowhere', async () => {
    const server = await vllm('1', (state, count) => count === 3 && Object.assign(state, { root: '0' }));
    const folder = study(oneCallStudy(at(server), 6));
    const stopped = (await folder.cli('sweep study.sexpr --cache c --json')).json();
    expect([stopped.status, countScored(stopped), server.requests.length]).toEqual(['failed', 2, 3]);
    server.state.root = '1';
    const { variants } = await Experiment.resume(folder.path(stopped.journal));
    expect([variants[0].scores.right.mean, server.requests.length]).toEqual([1, 7]);
  });

  /** A seed under which a fork from two rows to four runs these two first. */
  async function findSeed(first) {
    for (let seed = 0; ; seed++)
      if ((await findRunOrder(4, seed)).slice(0, 2).every((row) => first.includes(row))) return seed;
  }

  test('bind a fork that had to reuse replies without knowing them', async () => {
    const server = await vllm('1', (state, count) => count === 3 && Object.assign(state, { root: '0', status: 200 }));
    const folder = study(oneCallStudy(at(server), 4));
    const { journal } = (
      await folder.cli(`sweep study.sexpr --limit-rows 2 --seed ${await findSeed([0, 1])} --json`)
    ).json();
    server.state.status = 503;
    const report = await Experiment.fork(folder.path(journal));
    expect([report.status, countScored(report)]).toEqual(['failed', 2]);
  });

  test.each([
    ['stay unknown, its replies are dropped', 503, 'failed', ['1', '1', null, null]],
    ['turn out to be others, every call is made again', 200, 'completed', ['0', '0', '0', '0']],
  ])('do not blend in a fork that runs its new rows first: if they %s', async (_, status, ending, outputs) => {
    const server = await vllm('1', (state, count) => count === 3 && Object.assign(state, { status }));
    const folder = study(oneCallStudy(at(server), 4));
    const seed = await findSeed([2, 3]);
    const { journal } = (await folder.cli(`sweep study.sexpr --limit-rows 2 --seed ${seed} --json`)).json();
    Object.assign(server.state, { root: '0', status: 503 });
    const report = await Experiment.fork(folder.path(journal), { retries: 0 });
    const lines = [...Experiment.trials(report.journal)];
    expect([report.status, lines.map(({ output }) => output)]).toEqual([ending, outputs]);
  });

  test('are learnt after the first reply, if the server was loading before', async () => {
    const server = await vllm('1', (state) => Object.assign(state, { status: 200 }));
    server.state.status = 503;
    const folder = loopOn(at(server));
    await folder.run({ cache: folder.path('c') });
    expect((await folder.run({ cache: folder.path('c') })).usage.liveCalls).toBe(0);
  });
});

test.each([
  ['has no list', undefined, 1],
  ['fails to give one', (response) => response.writeHead(500).end(), 2],
  ['drops the request', (response) => response.destroy(), 2],
  [
    'lists names and times',
    (response) => sendJson(response, { data: [{ id: 'm', root: 'm', created: Math.random() }] }),
    1,
  ],
])('a server that %s works, keeps its cache, and is not asked after each call', async (_, list, asked) => {
  let lists = 0;
  const server = await plain('1', (response) => ++lists && (list ? list(response) : response.writeHead(404).end()));
  const folder = loopOn(at(server));
  await folder.run({ cache: folder.path('c') });
  expect(lists).toBe(asked);
  expect((await folder.run({ cache: folder.path('c') })).usage).toMatchObject({ calls: 2, liveCalls: 0 });
});

test('a server that never answers the request for its list still answers calls', async () => {
  const { usage } = await loopOn(`${at(await plain('1', () => {}))} (timeout-s 4)`).run();
  expect(usage.liveCalls).toBe(2);
});

test('a server that tells nothing of its weights has the cache entries that earlier releases filed under its host', async () => {
  const server = await plain('1');
  const folder = loopOn(at(server));
  const outcomes = [];
  await folder.run({ cache: folder.path('c'), onEvent: (event) => event.type === 'outcome' && outcomes.push(event) });
  const key = createHash('sha256').update(`${outcomes[0].requestHash} ${server.host}/v1`).digest('hex');
  expect(JSON.parse(folder.read(`c/v1/${key.slice(0, 2)}/${key}.json`)).value).toEqual({ text: '1' });
});

describe.each([
  ['run', () => loopOn('"openai:m"'), 'plan.sexpr', 'resume latest --limit max_calls=4', 0],
  [
    'sweep',
    () => study(oneCallStudy('"openai:m" (price 0 200000)', 4, '(limits (max_cost_usd 2))')),
    'sweep study.sexpr',
    'resume latest --limit max_cost_usd=9',
    // A sweep's cap does not count reused calls, so a fork has room for the other rows.
    2,
  ],
])('once OPENAI_BASE_URL has changed, a %s', (_, makeFolder, begin, resume, newCalls) => {
  async function moved(servers) {
    const [old, now] = servers ?? [await plain('1'), await plain('1')];
    const folder = makeFolder();
    await folder.cli(begin, { env: { OPENAI_BASE_URL: old.host } });
    return { old, now, cli: (args) => folder.cli(args, { env: { OPENAI_BASE_URL: now.host } }) };
  }

  test('is not resumed, and is told of the change and its cures', async () => {
    const { old, now, cli } = await moved();
    const { code, stdout, stderr } = await cli(resume);
    expect([code === 0, now.requests.length]).toEqual([false, 0]);
    expect(stdout + stderr).toMatch(
      new RegExp(`OPENAI_BASE_URL has changed.*${old.host}.*${now.host}.*sim-agent fork.*--server-moved`),
    );
  });

  test("is forked without the old host's replies", async () => {
    const { now, cli } = await moved();
    const { stdout, stderr } = await cli('fork latest');
    expect([now.requests.length, stdout + stderr]).toEqual([2, expect.stringContaining('are not reused')]);
  });

  test('is resumed with --server-moved, and pays only for the rest', async () => {
    const { now, cli } = await moved();
    await cli(`${resume} --server-moved`);
    expect(now.requests).toHaveLength(2);
  });

  test('is forked with --server-moved on the old replies, and that fork needs the flag no more', async () => {
    const { now, cli } = await moved();
    const first = (await cli('fork latest --server-moved --json')).json();
    const second = (await cli('fork latest --json')).json();
    expect([now.requests.length, second.digest]).toEqual([newCalls, first.digest]);
  });

  test('is not resumed with --server-moved on a server that lists other weights', async () => {
    const { now, cli } = await moved([await vllm('1'), await vllm('0')]);
    const { stdout, stderr } = await cli(`${resume} --server-moved`);
    expect([now.requests.length, stdout + stderr]).toEqual([0, expect.stringContaining('lists other weights')]);
  });
});

test('a run that a wrong address failed is resumed at the right one', async () => {
  const [wrong, right] = [await standIn((_, response) => sendJson(response, {}, 404)), await plain('1')];
  const folder = loopOn('"openai:m"');
  await folder.cli('plan.sexpr', { env: { OPENAI_BASE_URL: wrong.host } });
  await folder.cli('resume latest', { env: { OPENAI_BASE_URL: right.host } });
  expect(right.requests).toHaveLength(2);
});

test('the library takes serverMoved for a fork whose plan names another host', async () => {
  const [old, now] = [await plain('1'), await plain('0')];
  const folder = loopOn(at(old));
  const { journal } = await folder.run();
  folder.write({ 'plan.sexpr': folder.read('plan.sexpr').replace(old.host, now.host) });
  const fork = await SimAgent.fork(journal, { serverMoved: true });
  expect([fork.output, fork.usage.liveCalls, (await SimAgent.resume(fork.journal, MORE)).usage.liveCalls]).toEqual([
    '1',
    0,
    1,
  ]);
});

test('a trial that is resumed by itself is refused at another host', async () => {
  const old = await standIn((_, response, count) =>
    sendJson(response, ...(count === 1 ? [chatReply('1')] : [{}, 400])),
  );
  const now = await plain('1');
  const files = oneCallStudy('"openai:m"', 1);
  const folder = study({
    ...files,
    'plan.sexpr': files['plan.sexpr'].replace('(role worker)', '(role worker) (samples 2)'),
  });
  const { journal } = (await folder.cli('sweep study.sexpr --json', { env: { OPENAI_BASE_URL: old.host } })).json();
  const [{ journal: trial }] = Experiment.trials(folder.path(journal));
  const { stderr } = await folder.cli(['resume', resolve(folder.path(journal), trial)], {
    env: { OPENAI_BASE_URL: now.host },
  });
  expect([now.requests.length, stderr]).toEqual([0, expect.stringContaining('OPENAI_BASE_URL has changed')]);
});
