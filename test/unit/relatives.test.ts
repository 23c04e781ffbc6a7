// A resume and a fork reuse what the user's other forks of the same original paid for.
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply, oneCallStudy } from '../support/services.ts';
import { study } from '../support/study.ts';

/** Each reply is its own number, and costs a dollar. It lists its weights as vLLM does. */
async function counting() {
  const state = { root: 'first', status: 200, onCall: () => {} };
  const usage = { prompt_tokens: 1_000_000, completion_tokens: 0 };
  const server = await standIn(
    async ({ body }, response, count) => {
      await state.onCall(count);
      sendJson(response, chatReply(body.response_format ? '{"score": 1}' : String(count), { usage }));
    },
    (response) => sendJson(response, { data: [{ id: 'm', owned_by: 'vllm', root: state.root }] }, state.status),
  );
  return { ...server, state, model: `"openai:m" (host "${server.host}") (price 1 0)` };
}
const MORE = { limits: { max_cost_usd: 50 } };
const WRITTEN = { at: 'A/1', reply: 'z' };

async function chain(capUsd = 5) {
  const server = await counting();
  const folder = study({
    'plan.sexpr': `(system (params (a 1) (b 1)) (model default ${server.model}) (limits (max_cost_usd ${capUsd})) (entry A)
      (agent A (role worker) (prompt "{{ params.a }}") (send-to B)) (agent B (role worker) (prompt "{{ from.A }} {{ params.b }}")))`,
  });
  return { server, folder, ...(await folder.run()) };
}

async function stoppedSweep(judge = '') {
  const server = await counting();
  const folder = study(
    oneCallStudy(server.model, 4, `(limits (max_cost_usd 2)) (model judge ${server.model}) ${judge}`),
  );
  const options = { journalDir: folder.path('journal'), jobs: 1 };
  const { journal } = await new Experiment({ file: folder.path('study.sexpr'), ...options }).run();
  folder.write({ 'roomy.sexpr': folder.read('study.sexpr').replace('max_cost_usd 2', 'max_cost_usd 50') });
  const finish = (more = {}) => Experiment.fork(journal, { file: folder.path('roomy.sexpr'), ...more });
  return { server, folder, journal, options, finish };
}

describe('a sweep', () => {
  test.each([
    ['its trials', '', 4],
    ['its judges too', '(scorer good (judge judge "Rate {{ output }}"))', 8],
  ])('that a fork has finished is resumed for nothing: %s', async (_, judge, calls) => {
    const { server, journal, finish } = await stoppedSweep(judge);
    const [fork, twin] = [await finish(), await finish()];
    const resumed = await Experiment.resume(journal, MORE);
    expect([server.requests.length, resumed.paid.costUsd]).toEqual([calls, 2]);
    expect([resumed.digest, twin.digest]).toEqual([fork.digest, fork.digest]);
    await Experiment.replay(journal);
  });

  test('shares nothing with a fork under another seed, or with a sweep that is no fork', async () => {
    const { server, folder, journal, options, finish } = await stoppedSweep();
    await finish({ seed: 7 });
    await new Experiment({ file: folder.path('roomy.sexpr'), ...options }).run();
    await Experiment.resume(journal, MORE);
    expect(server.requests).toHaveLength(12);
  });

  test('takes nothing from a fork that had other weights', async () => {
    const { server, journal, finish } = await stoppedSweep();
    server.state.root = 'second';
    await finish();
    server.state.root = 'first';
    const { status } = await Experiment.resume(journal, MORE);
    expect([status, server.requests.length]).toEqual(['completed', 8]);
  });

  test.each([
    ['rows', (fork) => writeFileSync(join(fork, 'rows.jsonl'), 'no rows\n')],
    ['trials', (fork) => writeFileSync(join(fork, 'trials/closed.jsonl.gz'), 'no trials')],
    ['events', (fork) => writeFileSync(join(fork, 'events.jsonl'), 'no events\n')],
  ])('goes on beside a fork whose %s are damaged', async (_, damage) => {
    const { server, journal, finish } = await stoppedSweep();
    damage((await finish()).journal);
    const { status } = await Experiment.resume(journal, MORE);
    expect([status, server.requests.length]).toEqual(['completed', 6]);
  });

  test('reuses what a running fork has so far', async () => {
    const { server, journal, finish } = await stoppedSweep();
    let resumed;
    server.state.onCall = async (count) => {
      if (count === 4) resumed = await Experiment.resume(journal, MORE);
    };
    const fork = await finish({ jobs: 1 });
    expect([fork.status, resumed.status, server.requests.length]).toEqual(['completed', 'completed', 5]);
  });

  test("shares calls with its trials' forks, both ways", async () => {
    const { server, folder, journal, options } = await stoppedSweep();
    const [{ journal: path }] = [...Experiment.trials(journal)].filter(({ output }) => output !== null);
    const trial = join(journal, path.slice(path.indexOf('trials/')));
    const reword = (word) =>
      folder.write({ 'plan.sexpr': folder.read('plan.sexpr').replace('(prompt "', `$&${word}`) });
    reword('Say ');
    await SimAgent.fork(trial, options);
    await Experiment.fork(journal, { file: folder.path('roomy.sexpr') });
    expect(server.requests).toHaveLength(6);
    reword('Do ');
    await Experiment.fork(journal, { file: folder.path('roomy.sexpr') });
    await SimAgent.fork(trial, options);
    expect(server.requests).toHaveLength(10);
  });
});

describe('a run', () => {
  test('that a fork has finished is resumed for nothing', async () => {
    const { server, folder, journal } = await chain(1);
    folder.write({ 'roomy.sexpr': folder.read('plan.sexpr').replace('max_cost_usd 1', 'max_cost_usd 9') });
    const fork = await SimAgent.fork(journal, { plan: folder.path('roomy.sexpr') });
    const resumed = await SimAgent.resume(journal, MORE);
    expect([resumed.digest, server.requests.length]).toEqual([fork.digest, 2]);
  });

  test.each([
    ['a written reply', WRITTEN, 1],
    ['a parameter', { params: { a: 2 } }, 2],
    ['a seed', { seed: 3 }, 2],
    ['a chosen draw', { at: 'A/1', seed: 3 }, 2],
  ])('is forked twice with %s, and pays once', async (_, change, calls) => {
    const { server, journal } = await chain();
    const [first, second] = [await SimAgent.fork(journal, change), await SimAgent.fork(journal, change)];
    expect([second.digest, server.requests.length]).toEqual([first.digest, 2 + calls]);
  });

  test('gets a new draw from each fork at a call', async () => {
    const { server, journal } = await chain();
    const first = await SimAgent.fork(journal, { at: 'B/1' });
    for (const parent of [journal, first.journal]) await SimAgent.fork(parent, { at: 'B/1' });
    expect(new Set(server.requests.slice(1).map(({ body }) => body.seed)).size).toBe(4);
  });

  test("keeps its parent's reply where a relative has another", async () => {
    const { folder, journal } = await chain();
    const apart = await SimAgent.fork(journal, { ...WRITTEN, journalDir: folder.path('apart') });
    await SimAgent.fork(journal, WRITTEN);
    expect((await SimAgent.fork(apart.journal)).output).toBe('3');
  });

  test('reuses a cousin, whose last line is torn, after their original is deleted', async () => {
    const { server, journal } = await chain();
    const [left, right] = [await SimAgent.fork(journal), await SimAgent.fork(journal)];
    appendFileSync(join((await SimAgent.fork(left.journal, WRITTEN)).journal, 'events.jsonl'), '{"seq":');
    rmSync(journal, { recursive: true });
    await SimAgent.fork(right.journal, WRITTEN);
    expect(server.requests).toHaveLength(3);
  });

  test("takes nothing from a stranger's fork, even through the user's fork of that", async () => {
    const { server, folder, journal } = await chain();
    const plan = folder.path('plan.sexpr');
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('HOME', study().dir);
    const strangers = await SimAgent.fork(journal, { ...WRITTEN, plan });
    vi.unstubAllEnvs();
    await SimAgent.fork(strangers.journal, { plan });
    expect([(await SimAgent.fork(journal, WRITTEN)).output, server.requests.length]).toEqual(['4', 4]);
  });

  test("takes its parent's weights, and not a relative's, while the server cannot list them", async () => {
    const { server, journal } = await chain();
    server.state.root = 'second';
    await SimAgent.fork(journal);
    server.state.status = 503;
    const { status, output } = await SimAgent.fork(journal);
    expect([status, output, server.requests.length]).toEqual(['completed', '2', 4]);
  });

  test('whose fork makes a new call first does not blend weights that were not listed', async () => {
    const server = await counting();
    const folder = study({
      'plan.sexpr': `(system (params (a 1)) (model default ${server.model}) (entry A)
        (agent A (role worker) (prompt "{{ params.a }}") (send-to B)) (agent B (role worker) (prompt "?")))`,
    });
    const { journal } = await folder.run();
    Object.assign(server.state, { root: 'second', status: 503 });
    // The list fails once more after the reply, and then comes.
    server.state.onCall = () => void setTimeout(() => Object.assign(server.state, { status: 200 }), 80);
    expect((await SimAgent.fork(journal, { params: { a: 2 } })).outputs).toEqual({ A: '3', B: '4' });
  });
});
