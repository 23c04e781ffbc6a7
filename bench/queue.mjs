// How a sweep scales with its workers, and what the queue adds to a trial.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Experiment } from '../dist/index.js';
import { BIN, inScratch, note, report, sideBySide } from './measure.mjs';
import { withSlowServer, writeStudy } from './sweeps.mjs';

async function started(program, args, cwd, ready) {
  const child = spawn(program, args, { cwd });
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => String(text).includes(ready) && resolve());
    child.on('error', reject).on('exit', () => reject(new Error(`${program} ended early.`)));
  });
  return child;
}

/** With no workers, the sweep is local. The rate leaves out start-up: it counts from the end of the third wave. */
async function trialsPerSecond(dir, queue, workers, rows, model) {
  const options = writeStudy(dir, rows, model);
  const children = await Promise.all(
    Array.from({ length: workers }, () =>
      started(process.execPath, [BIN, 'worker', '--queue', queue, '--jobs', '1'], dir, 'waits'),
    ),
  );
  const ends = [];
  const { status } = await new Experiment({
    ...options,
    queue: workers > 0 ? queue : undefined,
    onProgress: () => ends.push(performance.now()),
  }).run();
  await Promise.all(children.map((child) => child.kill() && once(child, 'exit')));
  if (status !== 'completed') throw new Error(`The sweep is ${status}.`);
  const steady = ends.slice(3 * Math.max(1, workers));
  return ((steady.length - 1) * 1000) / (steady.at(-1) - steady[0]);
}

export default function measure() {
  return inScratch(async (home) => {
    const probe = createServer().listen(0, '127.0.0.1');
    await once(probe, 'listening');
    const { port } = probe.address();
    probe.close();
    const redis = await started(
      'redis-server',
      ['--bind', '127.0.0.1', '--port', String(port), '--appendonly', 'yes'],
      home,
      'Ready',
    );
    await withSlowServer(200, async (model) => {
      const rate = (workers, rows, how) => (dir) =>
        trialsPerSecond(dir, `redis://127.0.0.1:${port}`, workers, rows, how);
      const { local, one, eight, instant } = await sideBySide(3, {
        local: rate(0, 30, model),
        one: rate(1, 30, model),
        eight: rate(8, 320, model),
        instant: rate(2, 2000),
      });
      report(
        'trials a second with 8 workers, against one',
        eight / one,
        { atLeast: 7 },
        `${eight.toFixed(1)} and ${one.toFixed(2)}`,
      );
      note('milliseconds that the queue adds to a trial of one call', 1000 / one - 1000 / local);
      note('trials a second of two workers, with a model that takes no time', instant);
    }).finally(() => redis.kill() && once(redis, 'exit'));
  });
}
