import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import seedrandom from 'seedrandom';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { SEED } from '../support/generated-plans.ts';
import { scaled } from '../support/seeds.ts';
import { eventsOf, hook, study, until } from '../support/study.ts';

const PLAN = `(system (limits (max_pingpong 6) (max_self_cycles 2) (max_hook_calls 2)) (model default "function:model.mjs") (entry W)
  (agent W (role worker) (prompt "Écris 🌊 {{ critique }}") (self-critic "{{ draft }}?") (revision "{{ draft }}!") (send-to G))
  (agent G (role critic) (parse-file "gate.mjs") (on-fail W)))`;
const CALLS = 36;
const FILES = {
  'plan.sexpr': PLAN,
  'gate.mjs': hook(
    `async ({ ask, draft, random }) => ({ status: 'fail', critique: await ask(await ask(draft + random())) })`,
  ),
  // It notes each call in a file, since a killed process cannot report them.
  'model.mjs': `import { appendFileSync, existsSync } from 'node:fs';
    export default async ({ seed }) => {
      if (existsSync(new URL('outage', import.meta.url))) throw new Error('down');
      appendFileSync(new URL('calls', import.meta.url), seed + '\\n');
      if (process.env.DELAY_MS) await new Promise((resolve) => setTimeout(resolve, process.env.DELAY_MS));
      return 'reply é ' + seed;
    };`,
};
const callsIn = (folder) => (existsSync(folder.path('calls')) ? folder.read('calls').split('\n').slice(0, -1) : []);

test('after kill -9 at any moment, resume repeats at most the call in flight, and ends as an unbroken run', async () => {
  const folder = study(FILES);
  const unbroken = await folder.run({ journalDir: folder.path('unbroken') });
  const random = seedrandom(String(SEED));
  let cutShort = 0;
  for (let kill = 0; kill < scaled(6); kill++) {
    for (const name of ['calls', 'journal']) rmSync(folder.path(name), { force: true, recursive: true });
    const { child, done } = folder.start('plan.sexpr --quiet', { env: { DELAY_MS: '2' } });
    const after = 1 + Math.floor(random() * (CALLS - 4));
    await until(() => callsIn(folder).length >= after);
    child.kill('SIGKILL');
    cutShort += Number((await done).code === null);
    const resumed = await SimAgent.resume(folder.path('journal', readdirSync(folder.path('journal'))[0]));
    expect([resumed.digest, new Set(callsIn(folder)).size]).toEqual([unbroken.digest, CALLS]);
    expect(callsIn(folder).length).toBeLessThanOrEqual(CALLS + 1);
    expect(readdirSync(resumed.journal, { recursive: true }).sort()).toEqual(
      readdirSync(unbroken.journal, { recursive: true }).sort(),
    );
  }
  expect(cutShort).toBeGreaterThan(scaled(6) / 6);
});

test('a journal cut at any byte after its first event resumes to the same digest, and pays only for what was cut', async () => {
  const { journal, digest } = await study(FILES).run({ transcripts: false });
  const file = join(journal, 'events.jsonl');
  const whole = readFileSync(file);
  const lineEnds = [...whole.keys()].filter((at) => whole[at] === 10);
  const nearLineEnd = fc.tuple(fc.constantFrom(...lineEnds), fc.nat(1)).map(([at, more]) => at + more);
  const property = fc.asyncProperty(
    fc.oneof(fc.integer({ min: lineEnds[0], max: whole.length }), nearLineEnd),
    async (length) => {
      writeFileSync(file, whole.subarray(0, length));
      const kept =
        whole
          .subarray(0, length)
          .toString()
          .match(/"kind":"model".*"hash":"\w{64}"}/g)?.length ?? 0;
      expect(await SimAgent.resume(journal)).toMatchObject({
        status: 'completed',
        digest,
        usage: { calls: CALLS, liveCalls: CALLS - kept },
      });
      expect((await SimAgent.replay(journal)).digest).toBe(digest);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 150 });
});

test('resume tries a failed call again, also one inside a hook', async () => {
  const folder = study(FILES);
  const unbroken = await folder.run();
  const onEvent = ({ key }) => key === 'G/2/hook/ask.1/model' && folder.write({ outage: '' });
  const failed = await folder.run({ onEvent });
  expect(failed).toMatchObject({ reason: 'model_error', usage: { calls: 11 } });
  expect(await SimAgent.resume(failed.journal)).toMatchObject({
    reason: 'model_error',
    digest: failed.digest,
    usage: { liveCalls: 0 },
  });
  rmSync(folder.path('outage'));
  expect(await SimAgent.resume(failed.journal)).toMatchObject({
    digest: unbroken.digest,
    usage: { liveCalls: CALLS - 11 },
  });
  expect((await SimAgent.replay(failed.journal)).digest).toBe(unbroken.digest);
});

test.each(['plan.sexpr', 'gate.mjs', 'model.mjs'])(
  'resume refuses once %s has changed, and points to fork',
  async (name) => {
    const folder = study({ ...FILES, outage: '' });
    const { journal } = await folder.run();
    const before = eventsOf(journal);
    folder.write({ [name]: `\n${FILES[name]}` });
    expect(await folder.cli('resume latest')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(`${name} has changed.*sim-agent fork`),
    });
    expect(eventsOf(journal)).toEqual(before);
  },
);

test('resume refuses while another process writes, and Ctrl-C prints the command that then works', async () => {
  const folder = study(FILES);
  const { child, done } = folder.start('plan.sexpr --quiet', { env: { DELAY_MS: '60000' } });
  await until(() => callsIn(folder).length > 0);
  expect(await folder.cli('resume latest')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`Another process (${child.pid}) is writing`),
  });
  // The first waits for the call in flight, and a later one does not.
  await until(() => !child.kill('SIGINT'));
  const [, command] = /To go on: sim-agent (.*)/.exec((await done).stderr);
  expect((await folder.cli(`${command} --json`)).json()).toMatchObject({
    status: 'completed',
    usage: { calls: CALLS },
  });
});

test("resume finds a study that has moved with its journals, and never runs the journal's copies", async () => {
  const folder = study({
    'old/plan.sexpr': PLAN,
    'old/gate.mjs': FILES['gate.mjs'],
    'old/model.mjs': FILES['model.mjs'],
    'old/outage': '',
  });
  await folder.cli('plan.sexpr', { cwd: folder.path('old') });
  renameSync(folder.path('old'), folder.path('new'));
  rmSync(folder.path('new/outage'));
  cpSync(folder.path('new/journal'), folder.path('journal'), { recursive: true });
  expect(await folder.cli('resume latest')).toMatchObject({ code: 2, stderr: expect.stringContaining('no longer at') });
  expect((await folder.cli('resume latest --journal-dir new/journal')).code).toBe(0);
});

test('a run whose model was a function needs that function again', async () => {
  const { journal } = await study(FILES).run({ model: () => Promise.reject(new Error('down')) });
  await expect(SimAgent.resume(journal)).rejects.toThrow('Hand it over again');
  expect((await SimAgent.resume(journal, { model: ({ seed }) => `${seed}` })).status).toBe('completed');
});
