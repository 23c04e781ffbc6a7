// The seeded fault test, for environments, which need a sandbox.

import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { expect, onTestFinished, test } from 'vitest';
import { drawStudy, replyTo } from '../support/drawn-study.ts';
import { findProcesses, makeTask, tasksStudy } from '../support/environments.ts';
import { pick } from '../support/mutations.ts';
import { scaled } from '../support/seeds.ts';
import { sendJson, standIn, startRedis } from '../support/servers.ts';
import { ROOT, study } from '../support/study.ts';
import { range } from '../support/sweeps.ts';

const FAILING_DISK = `--import ${ROOT}test/support/failing-disk.mjs`;
const costsOf = ({ variants }) => variants.map(({ usage }) => [usage.calls, usage.inputTokens]);

/** What a process may have had in flight at its end: its last call, and the other choice if `n` asked for two. */
function listInFlight(sent) {
  const promptOf = (body) => JSON.stringify(JSON.parse(body).messages);
  return sent.slice(-2).filter((body) => promptOf(body) === promptOf(sent.at(-1)));
}

test.each(range(2 * scaled(2), (at) => [Math.floor(at / 2), at % 2 === 1]))(
  'sweep %i in environments keeps its result through kills, and pays again only for calls in flight (queue: %s)',
  async (seed, isQueued) => {
    const random = seedrandom(`environments ${seed}`);
    let strike = () => {};
    const { host, requests } = await standIn(({ body }, response) => {
      strike();
      setTimeout(() => sendJson(response, replyTo(body)), Math.random() * 3);
    });
    // A request may arrive after its process has ended, so the key tells who sent it.
    const keyOf = (at) => `key-of-process-${at}`;
    const listSent = (at) =>
      requests
        .filter(({ headers }) => headers.authorization === `Bearer ${keyOf(at)}`)
        .map(({ body }) => JSON.stringify(body));
    const files = drawStudy(random, 0, true)(host, 'jsonl', false);
    // Only the variant that works in the environment, so that each kill falls there.
    files['study.sexpr'] = files['study.sexpr']
      .replace(/\(variant a .*(?=\(variant d)/, '')
      .replace('(curve a)', '')
      .replace(/\(scorer (better|ranked) .*?(?=\(scorer|\(metric)/g, '');
    files['labels.csv'] = 'variant,row,repeat,label\nd,1,1,1\n';
    const folder = study(files);
    const unbroken = (await folder.cli('sweep study.sexpr --journal-dir unbroken --json')).json();
    const needed = requests.splice(0).map(({ body }) => JSON.stringify(body));
    expect(needed.length, unbroken.error).toBeGreaterThan(0);
    const queue = isQueued ? ` --queue ${(await startRedis()).url}` : '';
    const start = (command, at, env) => {
      const started = folder.start(command + queue, { env: { OPENAI_API_KEY: keyOf(at), ...env } });
      onTestFinished(() => started.child.kill('SIGKILL') && started.done);
      return started;
    };
    const signals = ['SIGKILL', pick(['SIGINT', 'SIGTERM'], random), 'SIGKILL'];
    const unharmed = signals.length;
    const coordinator = isQueued && start('sweep study.sexpr --json', unharmed);
    for (const [at, signal] of signals.entries()) {
      const command = isQueued ? 'worker --lock-s 1' : at > 0 ? 'resume latest' : 'sweep study.sexpr';
      const inWrite = !isQueued &&
        at === 2 && { KILL_IN: 'writeFileSync .*open-', KILL_AT: 2 + Math.floor(random() * 8) };
      const { child, done } = start(command, at, { NODE_OPTIONS: FAILING_DISK, ...inWrite });
      let left = inWrite ? -1 : Math.floor(random() * 0.3 * needed.length);
      const delay = random() * 40;
      // The kill comes while the call is in flight, or in the command that follows it.
      strike = () => left-- === 0 && setTimeout(() => child.kill(signal), delay);
      await Promise.race([done, ...(coordinator ? [coordinator.done] : [])]);
      if (!isQueued) await expect.poll(() => findProcesses(folder.dir)).toEqual([]);
    }
    strike = () => {};
    if (isQueued) start('worker --lock-s 1', unharmed);
    const report = (await (coordinator || start('resume latest --json', unharmed)).done).json();
    expect([report.digest, costsOf(report)]).toEqual([unbroken.digest, costsOf(unbroken)]);
    const sent = range(unharmed + 1, listSent);
    expect(sent.flat()).toHaveLength(requests.length);
    const kept = sent.flatMap((bodies, at) => {
      const sentLater = sent.slice(at + 1).flat();
      const mayBeLost = signals[at] === 'SIGKILL' ? listInFlight(bodies) : [];
      return bodies.filter((body) => !(mayBeLost.includes(body) && sentLater.includes(body)));
    });
    expect(kept.sort(), 'only the calls in flight at a kill -9 are sent twice').toEqual(needed.sort());
    await Experiment.replay(folder.path(report.journal), { expect: unbroken.digest });
  },
);

test("on a queue, a task's tests meet the agent's server at the worker, and a worker with other tests is refused", async () => {
  const serve = 'python3 -m http.server 8000 >/dev/null 2>&1 &';
  const task = (name, steps) =>
    makeTask(name, { steps, solve: serve, test: 'curl -s --retry 2 --retry-all-errors localhost:8000' });
  const files = { ...task('serves', [serve]), ...task('idle', []) };
  const [home, sound, other] = [files, files, { ...files, 'tasks/idle/tests/test.sh': 'echo 1' }].map((each) =>
    tasksStudy(each),
  );
  const { url } = await startRedis();
  const work = (user) => {
    const worker = user.start(`worker --queue ${url}`, { env: user.env });
    onTestFinished(() => worker.child.kill('SIGKILL') && worker.done);
    return worker.printed;
  };
  const sweep = home.sweep(`sweep study.sexpr --queue ${url}`);
  const refused = work(other);
  await expect.poll(() => refused.stderr, { timeout: 60_000 }).toContain("tasks/idle differs from the coordinator's");
  work(sound);
  expect((await sweep).scores('reward')).toEqual({ serves: 1, idle: 0 });
});
