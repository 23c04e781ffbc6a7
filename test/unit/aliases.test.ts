// A gateway's own name for a model has no price until its first reply, and a cap holds all the same.
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { aliasGateway } from '../support/billing.ts';
import { CLIENT } from '../support/programs.ts';
import { sendJson } from '../support/servers.ts';
import { oneCallStudy } from '../support/services.ts';
import { study } from '../support/study.ts';

const capOf = (usd) => `(limits (max_cost_usd ${usd}))`;
function sweep(model, capUsd) {
  const folder = study(oneCallStudy(model, 8, capOf(capUsd)));
  return new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('journal'), jobs: 8 }).run();
}
const run = (agent) => (model, capUsd) =>
  study({
    'plan.sexpr': `(system (model default ${model} (retries 3)) ${capOf(capUsd)} (entry A) (agent A ${agent}))`,
    'agent.mjs': `${CLIENT} console.log(await Promise.all(Array.from({ length: 8 }, (_, n) => ask('q' + n))));`,
  }).run({ jobs: 8 });
const samples = run('(role worker) (prompt "?") (samples 8)');
const program = run('(role program) (command "node" "agent.mjs")');

test.each([
  ['a sweep', sweep, 2, 2],
  ['a sweep', sweep, 0, 1],
  ['a run of samples', samples, 2, 2],
  ['a program that fans out', program, 2, 2],
])('%s at a dollar a call keeps to its cap (%#)', async (_, start, capUsd, calls) => {
  const gateway = await aliasGateway({ delayMs: 30 });
  const { status } = await start(gateway.model, capUsd);
  expect([status, gateway.requests.length]).toEqual(['limit', calls]);
});

test('a price that only the reply states holds a sweep too', async () => {
  const gateway = await aliasGateway({ answersAs: 'smart', usage: { cost: 1 }, delayMs: 30 });
  await sweep(gateway.model, 2);
  expect(gateway.requests).toHaveLength(2);
});

test('no other call goes while the first is tried again, since its lost reply has no price yet', async () => {
  const gateway = await aliasGateway({ cuts: 1 });
  const { paid } = await sweep(gateway.model, 2);
  expect([gateway.requests.length, paid.costUsd]).toEqual([2, 2]);
});

test("a run's recorded reply does not pass for a free one in its resume", async () => {
  const gateway = await aliasGateway({ delayMs: 30 });
  const folder = study({
    'plan.sexpr': `(system (model default ${gateway.model}) ${capOf(1)} (entry A) (agent A (role worker) (prompt "?") (samples 8)))`,
  });
  await folder.run();
  await folder.cli('resume latest --limit max_cost_usd=3 --jobs 8');
  expect(gateway.requests).toHaveLength(3);
});

test.each([
  ['a sweep', sweep],
  ['a run of samples', samples],
  ['a program', program],
])('in %s, a model that turns out free runs at full width under a cap of 0', async (_, start) => {
  const gateway = await aliasGateway({ answersAs: 'my-weights', delayMs: 150 });
  const { status, journal, digest } = await start(gateway.model, 0);
  expect([status, gateway.seen.early, gateway.seen.most]).toEqual(['completed', 1, 7]);
  expect((await (start === sweep ? Experiment : SimAgent).replay(journal)).digest).toBe(digest);
});

const listAsVllm = (response) => sendJson(response, { data: [{ id: 'smart', owned_by: 'vllm', root: '/weights' }] });
test.each([
  ['(price 0 0) in a sweep', sweep, '(price 0 0)', undefined],
  ['listed weights in a sweep', sweep, '', listAsVllm],
  ['listed weights in a run', samples, '', listAsVllm],
])('a model that is known to be free never waits: %s', async (_, start, price, list) => {
  const gateway = await aliasGateway({ answersAs: 'my-weights', delayMs: 200, list });
  await start(`${gateway.model} ${price}`, 2);
  expect(gateway.seen.early).toBe(8);
});
