import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DivergenceError, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { forge } from '../support/records.ts';
import { eventsOf, hook, ROOT, study } from '../support/study.ts';

const PLAN = `(system (model default "function:model.mjs") (entry W)
  (agent W (role worker) (prompt "Write.\\nTry {{ activation }}. {{ critique }}") (send-to G))
  (agent G (role critic) (parse-file "gate.mjs") (on-fail W) (on-ok P))
  (agent P (role worker) (prompt "Publish {{ from.W }}")))`;
const FILES = {
  'plan.sexpr': PLAN,
  'model.mjs': hook('({ agent, activation }) => ({ text: agent + activation, inputTokens: 3, outputTokens: 2 })'),
  'gate.mjs': hook(`({ draft }) => ({ status: draft === 'W2' ? 'ok' : 'fail', critique: 'again' })`),
};

test('a journal holds the record, its views and the files of the plan', async () => {
  const result = await study(FILES).run();
  const read = (name) => readFileSync(join(result.journal, name), 'utf8');
  expect(result.journal).toMatch(/run_\d{8}_\d{6}$/);
  expect(readdirSync(result.journal).sort()).toEqual([
    'agents',
    'events.jsonl',
    'journal.log',
    'plan.sexpr',
    'result.json',
    'sources',
  ]);
  expect([
    read('plan.sexpr'),
    read('sources/gate.mjs'),
    read('agents/W/002_prompt.txt'),
    read('agents/W/002_output.txt'),
  ]).toEqual([PLAN, FILES['gate.mjs'], 'Write.\nTry 2. again', 'W2']);
  expect(JSON.parse(read('result.json'))).toEqual(result);
  expect(read('journal.log').trimEnd().split('\n')).toHaveLength(eventsOf(result.journal).length);
  expect(result.usage).toMatchObject({
    calls: 3,
    liveCalls: 3,
    inputTokens: 9,
    outputTokens: 6,
    byAgent: { W: { calls: 2 } },
  });
});

test('the digest does not depend on where or when a run is made', async () => {
  const [here, there] = [await study(FILES).run(), await study(FILES).run({ transcripts: false })];
  expect(there.digest).toBe(here.digest);
  expect((await study(FILES).run({ seed: 1 })).digest).not.toBe(here.digest);
});

test('a replay needs only the folder, imports no module and writes nothing', async () => {
  const loud = `import { writeFileSync } from 'node:fs'; writeFileSync('ran.txt', '');\n`;
  const mine = study({ ...FILES, 'gate.mjs': loud + FILES['gate.mjs'] });
  const result = (await mine.cli('plan.sexpr --json')).json();
  const theirs = study();
  cpSync(mine.path(result.journal), theirs.path('gift'), { recursive: true });
  rmSync(mine.dir, { recursive: true });
  const listing = () =>
    readdirSync(theirs.dir, { recursive: true }).map((name) => `${name} ${statSync(theirs.path(name)).mtimeMs}`);
  const before = listing();
  expect((await theirs.cli(`replay gift --json --expect ${result.digest}`)).json()).toEqual({
    reproduced: true,
    ...result,
    journal: 'gift',
    usage: { ...result.usage, liveCalls: 0 },
  });
  expect(listing()).toEqual(before);
  expect(await theirs.cli(`replay gift --expect ${'0'.repeat(64)}`)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('it is another run'),
  });
});

test('replay --plan accepts a rewritten hook that decides the same', async () => {
  const folder = study(FILES);
  const { journal, digest } = await folder.run();
  folder.write({
    'gate.mjs': hook(`({ activation }) => ({ status: activation > 1 ? 'ok' : 'fail', critique: 'again' })`),
  });
  expect((await SimAgent.replay(journal, { plan: folder.path('plan.sexpr') })).digest).toBe(digest);
});

test.each([
  [
    'a prompt',
    { 'plan.sexpr': PLAN.replace('Try', 'Attempt') },
    /at W, activation 1.*\n\s+Write.\n\s+- Try 1. \n\s+\+ Attempt 1./s,
  ],
  [
    'a verdict',
    { 'gate.mjs': hook(`() => ({ status: 'ok' })`) },
    /at G, activation 1.*- verdict: fail.*\+ verdict: ok/s,
  ],
  [
    'a route',
    { 'plan.sexpr': PLAN.replace('(on-ok P)', '').replace('{{ from.W }}', '') },
    /at G, activation 2.*\+ to: nobody/s,
  ],
  ["a function model's source", { 'model.mjs': `${FILES['model.mjs']}// changed` }, /- source/],
  [
    'the number of calls',
    { 'plan.sexpr': PLAN.replace('(send-to G)', '(self-critic "c") (revision "r") (send-to G)') },
    /no record of W\/1\/sample.0\/critique.1\/model/,
  ],
])('replay --plan shows where %s changed', async (_, changes, message) => {
  const folder = study(FILES);
  const { journal } = await folder.run();
  folder.write(changes);
  const error = await SimAgent.replay(journal, { plan: folder.path('plan.sexpr') }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(DivergenceError);
  expect(error.message).toMatch(message);
});

test('a forged journal with a sound chain still has to agree with itself', async () => {
  const { journal, digest } = await study(FILES).run();
  const events = eventsOf(journal);
  const at = events.findIndex(({ kind }) => kind === 'model');
  forge(journal, [...events.map((event) => ({ ...event, fromALaterRelease: 1 })), { type: 'unheard-of' }]);
  expect((await SimAgent.replay(journal)).digest).toBe(digest);
  forge(journal, events.with(at, { ...events[at], value: { text: 'other' } }));
  await expect(SimAgent.replay(journal)).rejects.toThrow('at W, activation 1');
  forge(journal, events.toSpliced(at, 0, { ...events[at], key: 'W/1/sample.1/model' }));
  await expect(SimAgent.replay(journal)).rejects.toThrow('its events give the digest');
  forge(journal, events.toSpliced(at, 0, { ...events[at], key: 'W/1/sample.1/model' }).slice(0, -1));
  await expect(SimAgent.replay(journal)).rejects.toThrow('left over');
  forge(journal, events.with(0, { ...events[0], format: 4, version: '9.0.0' }));
  await expect(SimAgent.replay(journal)).rejects.toThrow('journal format 4, from sim-agent 9.0.0');
});

test('a copy of a hook that was changed afterwards is caught', async () => {
  const { journal } = await study(FILES).run();
  appendFileSync(join(journal, 'sources/gate.mjs'), '// innocent');
  await expect(SimAgent.replay(journal)).rejects.toThrow('gate.mjs was changed after the run');
});

test('a killed run replays as far as it got, without its torn last line', async () => {
  const { journal } = await study(FILES).run();
  const text = readFileSync(join(journal, 'events.jsonl'), 'utf8');
  writeFileSync(join(journal, 'events.jsonl'), text.slice(0, text.indexOf('"P/1/sample.0/model"')));
  expect(await SimAgent.replay(journal)).toMatchObject({
    status: 'interrupted',
    reason: 'unfinished',
    output: 'W2',
    usage: { calls: 2 },
  });
});

test('a signal interrupts a model that never answers, and that run replays', async () => {
  const controller = new AbortController();
  const model = ({ activation }) => (activation === 1 ? 'W1' : new Promise(() => controller.abort()));
  const result = await study(FILES).run({ model, signal: controller.signal });
  expect(result).toMatchObject({ status: 'interrupted', output: 'W1' });
  expect(await SimAgent.replay(result.journal)).toMatchObject({ status: 'interrupted', digest: result.digest });
});

test('onEvent sees every event after it is written, and cannot affect the run', async () => {
  const folder = study(FILES);
  const seen = [];
  const onEvent = (event) => {
    const [run] = readdirSync(folder.path('journal'));
    if (eventsOf(folder.path('journal', run)).length >= event.seq) seen.push(structuredClone(event));
    if (event.value?.text) event.value.text = 'spoilt';
    throw new Error('from the listener');
  };
  const result = await folder.run({ onEvent });
  expect(seen).toEqual(eventsOf(result.journal));
  expect(result.digest).toBe((await folder.run()).digest);
});

test('the archived sample replays', async () => {
  const sample = join(ROOT, 'journal/sample');
  expect((await SimAgent.replay(sample)).digest).toBe(
    JSON.parse(readFileSync(join(sample, 'result.json'), 'utf8')).digest,
  );
});
