// Faults of workers on a real Redis, with the seeded test for money.
import seedrandom from 'seedrandom';
import { expect, onTestFinished, test } from 'vitest';
import { billingServer, drawSpendingStudy, sweepToCaps } from '../support/drawn-spending.ts';
import { programPlan } from '../support/programs.ts';
import { scaled } from '../support/seeds.ts';
import { startRedis } from '../support/servers.ts';
import { study } from '../support/study.ts';
import { range } from '../support/sweeps.ts';

test.each(range(scaled(2)))('sweep %i on a queue keeps to its cap and reports its bill', async (seed) => {
  const random = seedrandom(`money on a queue ${seed}`);
  const [service, redis] = [await billingServer(random), await startRedis()];
  const capUsd = Number((0.05 + 0.03 * random()).toFixed(3));
  const files = drawSpendingStudy(random, service.host, capUsd);
  for (const jobs of [1, 4, 8]) {
    const { child, done } = study(files).start(`worker --queue ${redis.url} --jobs ${jobs}`);
    onTestFinished(() => child.kill('SIGKILL') && done);
  }
  await sweepToCaps(study(files).start, service, capUsd, random, `--queue ${redis.url}`);
});

test('a worker with another value for a variable in (env …) takes no trial', async () => {
  const { url } = await startRedis();
  const files = {
    'plan.sexpr': programPlan('(env LEVEL)', '"test"'),
    'agent.mjs': 'console.log(process.env.LEVEL);',
    'rows.jsonl': '{"q": "?", "a": "4"}',
    'study.sexpr':
      '(experiment (dataset "rows.jsonl" (gold a)) (variant v (plan "plan.sexpr")) (scorer s (match number)))',
  };
  const start = (command, level) => {
    const started = study(files).start(`${command} --queue ${url}`, { env: { LEVEL: level } });
    onTestFinished(() => started.child.kill('SIGKILL') && started.done);
    return started;
  };
  const [sweep, other] = [start('sweep study.sexpr --json', '4'), start('worker', '5')];
  await expect.poll(() => other.printed.stderr, { timeout: 60_000 }).toMatch(/The variable LEVEL, .* differs/);
  start('worker', '4');
  expect((await sweep.done).json().variants[0].scores.s.mean).toBe(1);
});
