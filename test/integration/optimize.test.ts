import { readFileSync, rmSync } from 'node:fs';
import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';
import { study } from '../support/study.ts';
import { trueAccuracy, WORLDS, worldFiles } from '../support/worlds.mjs';

async function* optimisations(world, schedule, seeds) {
  const user = study(worldFiles(world, `${schedule} (tune Solver prompt)`));
  for (let seed = 0; seed < seeds; seed++) {
    const report = await Experiment.optimize({
      file: user.path('study.sexpr'),
      journalDir: user.path('journal'),
      seed,
    });
    yield { ...report, accuracy: trueAccuracy(world, readFileSync(report.winner.plan, 'utf8')) };
    rmSync(report.journal, { recursive: true });
  }
}

test('where some phrases help and some harm, the winner is truly 10 points better in 18 of 20 seeds', async () => {
  let wins = 0;
  for await (const { accuracy } of optimisations(
    WORLDS.large,
    '(split (feedback 20) (selection 160) (test 20)) (generations 4) (children 8)',
    20,
  ))
    wins += accuracy >= 0.5;
  console.log(`${wins} of 20 gained 10 points`);
  expect(wins).toBeGreaterThanOrEqual(18);
});

test('where nothing helps, at most 5% of 200 seeds claim a gain, and about 95% of the intervals cover the truth', async () => {
  const counts = { improved: 0, tested: 0, covered: 0, meanCovered: 0 };
  for await (const { verdict, winner, test: found } of optimisations(
    WORLDS.flat,
    '(split (feedback 4) (selection 10) (test 100)) (generations 1) (children 4)',
    200,
  )) {
    counts.improved += verdict === 'improved';
    counts.meanCovered += found.winner.interval[0] <= 0.4 && found.winner.interval[1] >= 0.4;
    if (winner.id === 'single') continue;
    counts.tested += 1;
    counts.covered += found.interval[0] <= 0 && found.interval[1] >= 0;
  }
  console.log(counts);
  expect(counts.improved).toBeLessThanOrEqual(10);
  for (const share of [counts.covered / counts.tested, counts.meanCovered / 200])
    expect(Math.abs(share - 0.95)).toBeLessThan(0.045);
});

const SCHEDULE =
  '(split (feedback 10) (selection 30) (test 20)) (generations 2) (children 4) (tune Solver prompt) (demos Solver 1)';

test('killed at 20 seeded moments and resumed, an optimisation has the same digest and repeats only the call in flight', async () => {
  const files = worldFiles(WORLDS.large, SCHEDULE, 60);
  const dying = `import { appendFileSync, statSync } from 'node:fs';
    const note = () => {
      appendFileSync('calls', '.');
      if (statSync('calls').size === Number(process.env.DIE_AT)) process.kill(process.pid, 'SIGKILL');
    };`;
  for (const name of ['solver.mjs', 'proposer.mjs'])
    files[name] = dying + files[name].replace('seed }) => {', 'seed }) => { note();');
  const [whole, killed] = [study(files), study(files)];
  const { digest, usage } = (await whole.cli('optimize study.sexpr --json')).json();
  const random = seedrandom('kills');
  let [command, moment] = ['optimize study.sexpr', 0];
  for (let kill = 0; kill < 20; kill++) {
    moment += 2 + Math.floor((random() * usage.liveCalls) / 13);
    expect((await killed.cli(command, { env: { DIE_AT: String(moment) } })).code).toBe(null);
    command = 'resume latest --json';
  }
  expect((await killed.cli(command)).json()).toMatchObject({ digest, usage: { calls: usage.calls } });
  expect(killed.read('calls').length).toBe(whole.read('calls').length + 20);
});

test('an optimisation on the queue has the digest of a local one', async () => {
  const lab = await cluster();
  const changes = worldFiles(WORLDS.large, SCHEDULE, 60);
  lab.home.write(changes);
  lab.worker({ changes, args: '--jobs 4' });
  const queued = (await lab.run(`optimize study.sexpr --json --queue ${lab.redis.url}`).done).json();
  expect([queued.error, queued.digest]).toEqual([
    null,
    (await study(changes).cli('optimize study.sexpr --json')).json().digest,
  ]);
  expect((await Experiment.replay(lab.home.path(queued.journal))).digest).toBe(queued.digest);
});
