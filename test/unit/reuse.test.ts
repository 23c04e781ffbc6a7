import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { hook, study } from '../support/study.ts';

const buildPlan = ({
  temperature = 0.5,
  first = 'For {{ input }}',
  second = 'Against',
  join = '(prompt "{{ params.tone }}: {{ from }}")',
} = {}) => `(system (params (tone "dry")) (model default "function:model.mjs" (temperature ${temperature})) (entry A B)
  (agent A (role worker) (prompt "${first}") (send-to J))
  (agent B (role worker) (prompt "${second}") (send-to J))
  (agent J (role worker) (wait-for A B) ${join}))`;
// It never says the same twice, so an equal digest can only come from reuse.
const FILES = { 'plan.sexpr': buildPlan(), 'model.mjs': hook('() => String(Math.random())') };

describe('fork', () => {
  test("pays for two calls of three after one branch's prompt is edited, and replays without its parent", async () => {
    const folder = study(FILES);
    const parent = await folder.run({ input: 'tides', seed: 4 });
    folder.write({ 'plan.sexpr': buildPlan({ second: 'Opposed' }) });
    const fork = (await folder.cli('fork latest --json')).json();
    expect(fork).toMatchObject({ seed: 4, outputs: { A: parent.outputs.A }, usage: { calls: 3, liveCalls: 2 } });
    expect((await folder.cli(['diff', parent.journal, 'latest'])).stdout).toMatch(
      /They part at B, activation 1, in the request of .*- Against\n {2}\+ Opposed/s,
    );
    rmSync(parent.journal, { recursive: true });
    expect((await folder.cli('replay latest --json')).json().digest).toBe(fork.digest);
  });

  test.each([
    [{}, 0],
    [{ params: { tone: 'warm' } }, 1],
    [{ input: 'waves' }, 3],
    [{ model: 'test' }, 3],
  ])('with %j pays for %i', async (changes, liveCalls) => {
    const parent = await study(FILES).run({ input: 'tides', params: { tone: 'cold' } });
    const fork = await SimAgent.fork(parent.journal, changes);
    expect([fork.usage.liveCalls, fork.digest === parent.digest]).toEqual([liveCalls, liveCalls === 0]);
  });

  test('runs hooks afresh, and keeps the replies of a run that a hook failed', async () => {
    const folder = study({
      ...FILES,
      'plan.sexpr': buildPlan({ join: '(compute-file "h.mjs")' }),
      'h.mjs': hook('() => oops'),
    });
    const { journal } = await folder.run();
    folder.write({ 'h.mjs': hook('() => "mended"') });
    expect(await SimAgent.fork(journal)).toMatchObject({ output: 'mended', usage: { calls: 2, liveCalls: 0 } });
  });

  test('that is interrupted still draws on its parent when it is resumed', async () => {
    const parent = await study(FILES).run();
    const { journal } = await SimAgent.fork(parent.journal, { signal: AbortSignal.abort() });
    expect(await SimAgent.resume(journal)).toMatchObject({ digest: parent.digest, usage: { liveCalls: 0 } });
  });
});

describe('the cache', () => {
  test('when warm, makes no live call and gives the same digest', async () => {
    const folder = study(FILES);
    const cold = (await folder.cli('plan.sexpr --cache c --json')).json();
    expect((await folder.cli('plan.sexpr --cache c --json')).json()).toMatchObject({
      digest: cold.digest,
      usage: { calls: 3, liveCalls: 0 },
    });
    expect((await folder.cli(['diff', cold.journal, 'latest'])).stdout).toContain('The runs did the same.');
  });

  test.each([
    ['a message', { 'plan.sexpr': buildPlan({ first: 'Now for {{ input }}', second: 'Now against' }) }, {}],
    ['an option', { 'plan.sexpr': buildPlan({ temperature: 0 }) }, {}],
    ['the seed', {}, { seed: 1 }],
    ['the source of a function model', { 'model.mjs': `${FILES['model.mjs']}//` }, {}],
  ])('misses after a change to %s', async (_, files, options) => {
    const folder = study(FILES);
    await folder.run({ cache: folder.path('c') });
    folder.write(files);
    expect((await folder.run({ cache: folder.path('c'), ...options })).usage.liveCalls).toBe(3);
  });

  test('never serves a function that was handed to the library', async () => {
    const folder = study(FILES);
    const { journal } = await folder.run({ cache: folder.path('c'), model: () => 'old' });
    expect((await SimAgent.fork(journal, { cache: folder.path('c'), model: () => 'new' })).output).toBe('new');
  });

  test('takes a damaged entry for a miss', async () => {
    const folder = study(FILES);
    await folder.run({ cache: folder.path('c') });
    for (const name of readdirSync(folder.path('c'), { recursive: true }).filter((file) => file.endsWith('.json'))) {
      writeFileSync(folder.path('c', name), folder.read(`c/${name}`).replace('"0.', '"1.'));
    }
    expect((await folder.run({ cache: folder.path('c') })).usage.liveCalls).toBe(3);
  });

  test('is shared safely by several processes at once', async () => {
    const loop =
      '(system (limits (max_calls 200) (max_iterations 999)) (entry A) (agent A (role worker) (model "test") (prompt "{{ from }}") (send-to A)))';
    const folder = study({ 'plan.sexpr': loop });
    const run = async () => (await folder.cli('plan.sexpr --cache c --json --quiet')).json();
    const together = await Promise.all([run(), run(), run(), run()]);
    const warm = await run();
    expect(together.map(({ digest }) => digest)).toEqual(Array(4).fill(warm.digest));
    expect([warm.usage.liveCalls, new Set(together.map(({ journal }) => journal)).size]).toEqual([0, 4]);
  });
});

test('a module that is edited during a run is not run under its old hash', async () => {
  const folder = study(FILES);
  const onEvent = () => folder.write({ 'model.mjs': hook('() => "edited"') });
  expect(await folder.run({ onEvent })).toMatchObject({ reason: 'source_changed', usage: { calls: 0 } });
});
