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

test.each(range(2 * scaled(2), (at) => [Math.floor(at / 2), at % 2 === 1]))(
  'sweep %i in environments keeps its result through kills, and pays again only for a call in flight (queue: %s)',
  async (seed, isQueued) => {
    const random = seedrandom(`environments ${seed}`);
    let [served, strike] = [[], () => {}];
    const { host } = await standIn(({ body }, response) => {
      served.push(JSON.stringify(body));
      strike();
      setTimeout(() => sendJson(response, replyTo(body)), random() * 3);
    });
    const files = drawStudy(random, 0, true)(host, 'jsonl', false);
    // Only the variant that works in the environment, so that each kill falls there.
    files['study.sexpr'] = files['study.sexpr']
      .replace(/\(variant a .*(?=\(variant d)/, '')
      .replace(/\(scorer (better|ranked) .*?(?=\(scorer|\(metric)/g, '');
    files['labels.csv'] = 'variant,row,repeat,label\nd,1,1,1\n';
    const folder = study(files);
    const unbroken = (await folder.cli('sweep study.sexpr --journal-dir unbroken --json')).json();
    const requests = served.splice(0).length;
    expect(requests, unbroken.error).toBeGreaterThan(0);
    const queue = isQueued ? ` --queue ${(await startRedis()).url}` : '';
    const start = (command, env) => {
      const started = folder.start(command + queue, { env });
      onTestFinished(() => started.child.kill('SIGKILL') && started.done);
      return started;
    };
    const coordinator = isQueued && start('sweep study.sexpr --json');
    const signals = ['SIGKILL', pick(['SIGINT', 'SIGTERM'], random), 'SIGKILL'];
    for (const [at, signal] of signals.entries()) {
      const command = isQueued ? 'worker --lock-s 1' : at > 0 ? 'resume latest' : 'sweep study.sexpr';
      const inWrite = !isQueued &&
        at === 2 && { KILL_IN: 'writeFileSync .*open-', KILL_AT: 2 + Math.floor(random() * 8) };
      const { child, done } = start(command, { NODE_OPTIONS: FAILING_DISK, ...inWrite });
      let left = inWrite ? -1 : Math.floor(random() * 0.3 * requests);
      // The kill comes while the call is in flight, or in the command that follows it.
      strike = () => left-- === 0 && setTimeout(() => child.kill(signal), random() * 40);
      await Promise.race([done, ...(coordinator ? [coordinator.done] : [])]);
      if (!isQueued) await expect.poll(() => findProcesses(folder.dir)).toEqual([]);
    }
    strike = () => {};
    if (isQueued) start('worker --lock-s 1');
    const report = (await (coordinator || start('resume latest --json')).done).json();
    expect([report.digest, costsOf(report)]).toEqual([unbroken.digest, costsOf(unbroken)]);
    expect(new Set(served).size).toBe(requests);
    expect(served.length - requests, 'each kill -9 loses at most its call in flight').toBeLessThanOrEqual(2);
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
