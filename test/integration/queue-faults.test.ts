// Faults of workers and coordinators on a real Redis, with the seeded test for money.

import { setTimeout as sleep } from 'node:timers/promises';
import seedrandom from 'seedrandom';
import { expect, onTestFinished, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { billingServer, drawSpendingStudy, sweepToCaps } from '../support/drawn-spending.ts';
import { programPlan } from '../support/programs.ts';
import { scaled } from '../support/seeds.ts';
import { sendJson, standIn, startRedis } from '../support/servers.ts';
import { chatReply } from '../support/services.ts';
import { study, until } from '../support/study.ts';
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

/** A sweep of 24 calls at $1 each. Its stand-in keeps the bill, and holds its replies from the eighth until `release`. */
async function sweepHeldMidTrial(capUsd = 99) {
  const held = [];
  let isHolding = true;
  const { host, requests } = await standIn((_, response, count) => {
    const reply = chatReply(`reply ${count}`, { usage: { prompt_tokens: 1000, completion_tokens: 0 } });
    if (isHolding && count >= 8) held.push(() => sendJson(response, reply));
    else sendJson(response, reply);
  });
  const lab = await cluster({ rows: 4, cap: capUsd, model: `"openai:m" (host "${host}") (price 1000 0)` });
  const [sweep, worker] = [lab.sweep(), lab.worker()];
  await until(() => held.length > 0);
  // The last trials are queued only once each variant has ended one.
  await until(async () => (await lab.redis.command('zcard', 'sim-agent:trials:prioritized')) === '5');
  const release = () => {
    isHolding = false;
    for (const answer of held.splice(0)) answer();
  };
  return {
    ...lab,
    coordinator: sweep,
    worker,
    release,
    billUsd: () => requests.length,
    json: async (command) => (await lab.run(`${command} --json`).done).json(),
    kill: () => sweep.child.kill('SIGKILL') && sweep.done,
    listKeys: () => lab.redis.command('keys', 'sim-agent:sweep:*'),
  };
}

test('after a kill, --queue none takes back what the worker went on to pay, and keeps to the cap', async () => {
  const lab = await sweepHeldMidTrial(14);
  await lab.kill();
  lab.release();
  await until(() => lab.billUsd() === 14);
  const { status, paid, warnings } = await lab.json('resume latest --queue none');
  expect([status, paid.costUsd, lab.billUsd(), warnings, await lab.listKeys()]).toEqual([
    'limit',
    14,
    14,
    undefined,
    '',
  ]);
  expect([(await lab.json('resume latest --limit max_cost_usd=99')).paid.costUsd, lab.billUsd()]).toEqual([24, 24]);
});

test.each(['none', 'another'])('a resume on the queue %s waits for the call in flight on the old one', async (name) => {
  const lab = await sweepHeldMidTrial();
  await lab.kill();
  const queue = name === 'none' ? name : (await startRedis()).url;
  if (name !== 'none') lab.run(`worker --queue ${queue}`);
  const resume = lab.run(`resume latest --queue ${queue} --json`);
  await until(async () => (await lab.redis.command('scard', 'sim-agent:sweeps')) === '0');
  lab.release();
  const { status, paid } = (await resume.done).json();
  expect([status, paid.costUsd, lab.billUsd(), await lab.listKeys()]).toEqual(['completed', 24, 24, '']);
});

test('after a kill, report and list say that Redis holds more, and a fork pays for none of it again', async () => {
  const lab = await sweepHeldMidTrial();
  await lab.kill();
  lab.release();
  await until(() => lab.billUsd() === 24);
  const { journal, warnings } = await lab.json('report latest');
  expect(warnings).toEqual([expect.stringMatching(/Redis.*"paid" may be short/)]);
  expect((await lab.run('list').done).stdout).toContain('killed, with trials in Redis');
  expect([(await lab.json('fork latest')).status, lab.billUsd()]).toEqual(['completed', 24]);
  const parent = await lab.json(`report ${journal}`);
  expect([parent.paid.costUsd, parent.warnings]).toEqual([24, undefined]);
  expect((await lab.run(`verify ${journal}`).done).code).toBe(0);
});

test.each([
  ['is gone', 'Cannot reach Redis'],
  ["is named by a stranger's record", 'was not asked'],
])('if the Redis of a killed sweep %s, a fork refuses, and --queue none warns', async (how, cause) => {
  const lab = await sweepHeldMidTrial();
  await lab.kill();
  lab.worker.child.kill('SIGKILL');
  await lab.worker.done;
  lab.release();
  if (how === 'is gone') await lab.redis.kill();
  const run = (command) => lab.run(command, how === 'is gone' ? {} : { HOME: study().dir }).done;
  const refused = await run('fork latest --plan study.sexpr');
  expect([refused.code, lab.billUsd()]).toEqual([2, 8]);
  expect(refused.stderr).toMatch(new RegExp(`${cause}.*resume`));
  const { status, warnings } = (await run('resume latest --plan study.sexpr --queue none --json')).json();
  expect([status, warnings]).toEqual(['completed', [expect.stringMatching(`${cause}.*"paid" and the cap may lack`)]]);
  if (how !== 'is gone') expect(await lab.redis.command('scard', 'sim-agent:sweeps')).toBe('1');
});

test('one Ctrl-C waits for the call in flight but not for its trial, so paid is the bill', async () => {
  const lab = await sweepHeldMidTrial();
  lab.coordinator.child.kill('SIGINT');
  await lab.coordinator.says('Waiting for the calls in flight');
  lab.release();
  const { paid, warnings } = (await lab.coordinator.done).json();
  expect([paid.costUsd, lab.billUsd(), warnings, await lab.listKeys()]).toEqual([8, 8, undefined, '']);
  await lab.redis.kill();
  const resumed = await lab.json('resume latest --queue none');
  expect([resumed.paid.costUsd, lab.billUsd(), resumed.warnings]).toEqual([24, 24, undefined]);
});

test('a second Ctrl-C takes the replies so far, and a resume takes the one that was in flight', async () => {
  const lab = await sweepHeldMidTrial();
  lab.coordinator.child.kill('SIGINT');
  await lab.coordinator.says('Waiting for the calls in flight');
  // A signal within half a second of the last counts as its echo.
  await sleep(600);
  lab.coordinator.child.kill('SIGINT');
  await lab.coordinator.done;
  expect(await lab.json('report latest')).toMatchObject({
    paid: { costUsd: 7 },
    warnings: [expect.stringContaining('may be short')],
  });
  lab.release();
  const { paid, warnings } = await lab.json('resume latest --queue none');
  expect([paid.costUsd, lab.billUsd(), warnings]).toEqual([24, 24, undefined]);
});
