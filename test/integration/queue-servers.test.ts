// A queue's workers keep to one set of weights, and to the cap at a gateway, as a local sweep does.
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { aliasGateway } from '../support/billing.ts';
import { cluster } from '../support/cluster.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply, oneCallStudy } from '../support/services.ts';
import { until } from '../support/study.ts';
import { findRunOrder } from '../support/sweeps.ts';

async function clusterWith(files) {
  const { home, redis, run, sweep, worker } = await cluster();
  home.write(files);
  const onQueue = (command) => run(`${command} --json --queue ${redis.url}`);
  return { home, sweep, onQueue, worker: (args) => worker({ changes: files, args }) };
}

/** It lists its model as vLLM does, and says only the path of its weights. */
async function vllm() {
  const state = { root: '1', status: 200, failedLists: 0 };
  const server = await standIn(
    (_, response) => sendJson(response, chatReply(state.root)),
    (response) => {
      if (state.status !== 200) state.failedLists += 1;
      sendJson(response, { data: [{ id: 'm', owned_by: 'vllm', root: state.root }] }, state.status);
    },
  );
  return { ...server, state, model: `"openai:m" (host "${server.host}")` };
}

test.each([
  ['other weights, and every call is made again', '0', 6],
  ['the same weights, and only the new rows are asked', '1', 4],
])("a fork's worker waits until its server lists %s", async (_, root, requests) => {
  const server = await vllm();
  const { home, onQueue, worker } = await clusterWith(oneCallStudy(server.model, 4));
  let seed = 0;
  while ((await findRunOrder(4, seed)).slice(0, 2).some((row) => row < 2)) seed++;
  await home.cli(`sweep study.sexpr --limit-rows 2 --seed ${seed}`);
  Object.assign(server.state, { root, status: 503 });
  const [fork, only] = [onQueue('fork latest'), worker()];
  await until(() => fork.child.exitCode !== null || only.printed.stderr.includes('does not list'));
  server.state.status = 200;
  const { journal } = (await fork.done).json();
  const outputs = [...Experiment.trials(home.path(journal))].map(({ output }) => output);
  expect([outputs, server.requests.length]).toEqual([[root, root, root, root], requests]);
});

test("a resume's worker waits too, and refuses other weights", async () => {
  const server = await vllm();
  const files = oneCallStudy(`${server.model} (price 1000000 0)`, 4, '(limits (max_cost_usd 0.5))');
  const { home, onQueue, worker } = await clusterWith(files);
  await home.cli('sweep study.sexpr');
  Object.assign(server.state, { root: '0', status: 503 });
  const [resumed, only] = [onQueue('resume latest --limit max_cost_usd=1000'), worker()];
  await until(() => resumed.child.exitCode !== null || only.printed.stderr.includes('does not list'));
  expect(server.requests).toHaveLength(1);
  server.state.status = 200;
  await only.says('Pull the same model');
  expect(server.requests).toHaveLength(1);
});

test.each([
  [2, 'gpt-4o', 'limit', 2],
  [0, 'gpt-4o', 'limit', 1],
  [0, 'my-weights', 'completed', 12],
])('under a cap of %i, two workers at an alias of %s end as "%s" after %i calls', async (cap, name, status, calls) => {
  const gateway = await aliasGateway({ answersAs: name, delayMs: 200 });
  const { sweep, worker } = await clusterWith(oneCallStudy(gateway.model, 12, `(limits (max_cost_usd ${cap}))`));
  await Promise.all([worker('--jobs 4'), worker('--jobs 4')].map(({ says }) => says('waits for trials')));
  expect([(await sweep().done).json().status, gateway.requests.length]).toEqual([status, calls]);
});

test('a resume on a queue reuses what a fork paid for', async () => {
  const gateway = await aliasGateway();
  const { home, onQueue, worker } = await clusterWith(oneCallStudy(gateway.model, 4, '(limits (max_cost_usd 2))'));
  const { journal } = (await home.cli('sweep study.sexpr --json')).json();
  await home.cli('fork latest');
  worker();
  const resumed = await onQueue(`resume ${journal} --limit max_cost_usd=9`).done;
  expect([resumed.json().status, gateway.requests.length]).toEqual(['completed', 4]);
});
