import { existsSync, readFileSync, rmSync } from 'node:fs';
import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { CIRCLES } from '../support/images.ts';
import { pick } from '../support/mutations.ts';
import { doublingRows, SINGLE, solverModule, votePlan } from '../support/pools.ts';
import { scaled } from '../support/seeds.ts';
import { hook } from '../support/study.ts';
import { experiment, jsonl, range } from '../support/sweeps.ts';

const MODELS =
  '(model small "function:small.mjs" (price 1 1)) (model large "function:large.mjs" (price 6 6)) (models small large)';

function twoPools({ rows = 40, reading, more = '', scorer = '(match number)', files = {} } = {}) {
  return experiment(
    `(dataset "d.jsonl" (gold answer)) ${MODELS} (variant vote (plan "plans/vote.sexpr")) (variant one (plan "plans/one.sexpr"))
     (curve vote) (scorer correct ${scorer}) ${more}`,
    {
      'd.jsonl': doublingRows(rows),
      'plans/vote.sexpr': votePlan(6, reading),
      'plans/one.sexpr': SINGLE,
      'small.mjs': solverModule(0.2),
      'large.mjs': solverModule(0.6),
      'digits.mjs': hook('({ draft }) => /\\d+/.exec(draft)?.[0] ?? null'),
      'near.mjs': hook(
        '({ output, gold }) => 1 / (1 + Math.abs(Number.parseFloat(/\\d+/.exec(output)?.[0] ?? 99) - gold))',
      ),
      ...files,
    },
  );
}

/** Forks the frontier's study, which must cost nothing and give each design's figures. */
async function expectForkToAgree(journal, frontier) {
  const { variants, paid, status, error } = await Experiment.fork(journal, { file: frontier.study });
  expect([status, error, paid.calls]).toEqual(['completed', null, 0]);
  const measured = variants.map(({ name, scores, usage, trials }) => ({
    name,
    mean: scores[frontier.scorer].mean,
    interval: scores[frontier.scorer].interval,
    calls: expect.closeTo(usage.calls / trials, 9),
    tokens: expect.closeTo((usage.inputTokens + usage.outputTokens) / trials, 9),
    costUsd: expect.closeTo(usage.costUsd / trials, 10),
  }));
  expect(frontier.designs.map(({ plan: _, ...figures }) => figures)).toEqual(measured);
}

const READINGS = [
  '(answer any)',
  '(answer number) (tie random)',
  '(extract "(\\\\d+)")',
  '(answer text)',
  '(extract-file "../digits.mjs") (answer math)',
  '',
];
const SCORERS = [
  '(match number) (each Solver)',
  '(score-file "near.mjs")',
  '(judge large "Is {{ output }} right for {{ input.question }}?")',
];

test.each(range(scaled(6)))(
  "a fork of frontier %i makes no call, and gets each design's score and cost",
  async (seed) => {
    const random = seedrandom(`frontier ${seed}`);
    const more = `(seed ${seed}) ${pick(['', '(repeats 2)', '(cluster n)'], random)}`;
    const user = twoPools({
      rows: 24,
      reading: READINGS[seed % READINGS.length],
      scorer: SCORERS[Math.floor(seed / 2) % 3],
      more,
    });
    const { journal, digest } = await user.sweep(null, { jobs: pick([1, 8], random) });
    const frontier = await Experiment.frontier(journal);
    expect(frontier.rows).toEqual({ choosing: 12, heldOut: 12, leftOut: 0 });
    await expectForkToAgree(journal, frontier);
    await Experiment.verify(journal, { expect: digest });
  },
);

test('it finds votes, adaptive votes and cascades from the record alone, and gives the same again', async () => {
  const user = twoPools({ rows: 80, reading: '(answer any)' });
  const { journal } = await user.sweep(null);
  expect(user.read(`${journal.replace(user.dir, '.')}/events.jsonl`), 'some first samples read another way').toContain(
    '"other"',
  );
  for (const name of ['plans', 'small.mjs', 'large.mjs', 'd.jsonl', 'study.sexpr'])
    rmSync(user.path(name), { recursive: true });
  const frontier = await Experiment.frontier(journal);
  const names = frontier.designs.map(({ name }) => name);
  for (const kind of [
    /^vote-small:\d$|^one-small$/,
    /:agreed-/,
    /^vote-small:\d:below-[\d.]+:(vote-large:\d|one-large)$/,
  ])
    expect(names).toContainEqual(expect.stringMatching(kind));
  expect(names).not.toContainEqual(expect.stringMatching(/^vote-large.*small|small.*small/));
  for (const path of [frontier.figure, ...frontier.designs.map(({ plan }) => plan)])
    expect(existsSync(path), path).toBe(true);
  await expectForkToAgree(journal, frontier);
  expect(await Experiment.frontier(journal)).toEqual(frontier);
});

test('the held-out rows have no part in choosing', async () => {
  const user = twoPools();
  const first = await Experiment.frontier((await user.sweep(null)).journal);
  const heldOut = readFileSync(first.study.replace('study.sexpr', 'held-out.jsonl'), 'utf8').trim().split('\n');
  const spoilt = new Set(heldOut.map((line) => JSON.parse(line).input.n));
  user.write({
    'd.jsonl': jsonl(range(40, (n) => ({ n, question: `Twice ${n}?`, answer: 2 * n + Number(spoilt.has(n)) }))),
  });
  const second = await Experiment.frontier((await user.sweep(null)).journal);
  expect(second.designs.map(({ name }) => name)).toEqual(first.designs.map(({ name }) => name));
  expect(second.designs.at(-1).mean).toBeLessThan(first.designs.at(-1).mean / 2);
});

test('--budget picks the best within it, and --at-least the cheapest that reaches it', async () => {
  const user = twoPools();
  await user.sweep(null);
  const ask = (flags) => user.cli(`frontier latest ${flags}`);
  const { designs, picked } = (await ask('--budget $1 --json')).json();
  expect(picked).toEqual(designs.at(-1));
  expect((await ask('--at-least 0 --json')).json().picked).toEqual(designs[0]);
  const modest = (await ask('--budget 0.0003 --json')).json().picked;
  expect([modest.costUsd < 0.0004, modest.costUsd > designs[0].costUsd]).toEqual([true, true]);
  expect((await ask('--at-least 0.6')).stdout).toMatch(
    /is the cheapest design that scores at least 0.6\. On the others it scores .* Its plan is /,
  );
  expect(await ask('--budget 0')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('No design costs at most $0 a trial'),
  });
  expect((await ask('--budget much')).code).toBe(2);
});

test('it writes over no plan that was edited', async () => {
  const user = twoPools({ rows: 8 });
  const { journal } = await user.sweep(null);
  const { designs } = await Experiment.frontier(journal, { out: user.path('mine') });
  user.write({ [designs[0].plan.replace(user.dir, '.')]: '; mine' });
  await expect(Experiment.frontier(journal, { out: user.path('mine') })).rejects.toThrow('exists with another text');
  expect(readFileSync(designs[0].plan, 'utf8')).toBe('; mine');
});

test("it takes a rescoring's scores, rows with images, and leaves an oracle out", async () => {
  const user = twoPools({
    more: '(variant cheat (plan "cheat.sexpr") (oracle A))',
    files: {
      ...CIRCLES,
      'd.jsonl': jsonl(
        range(10, (n) => ({ n, question: `Twice ${n}?`, image: n % 2 ? 'red.png' : 'blue.png', answer: 2 * n })),
      ),
      'plans/vote.sexpr': votePlan(4).replace('input.question', 'input | question'),
      'plans/one.sexpr': SINGLE.replace('input.question', 'input | question'),
      'cheat.sexpr': '(system (entry A) (agent A (role worker) (compute-file "gold.mjs")))',
      'gold.mjs': hook('({ gold }) => String(gold)'),
      'again.sexpr': '(experiment (scorer right (match number)) (scorer near (score-file "near.mjs")))',
    },
  });
  const { journal } = await Experiment.report((await user.sweep(null)).journal, { rescore: user.path('again.sexpr') });
  const frontier = await Experiment.frontier(journal, { scorer: 'near' });
  expect(frontier.designs.map(({ name }) => name).join()).not.toContain('cheat');
  expect(frontier.variants.at(-1)).toMatchObject({ name: 'cheat[model=large] (oracle)', mean: 1 });
  await expectForkToAgree(journal, frontier);
});

test('a dearer model that fails on some rows still ends a cascade, and an overridden row is left out', async () => {
  const user = experiment(
    `(dataset "d.jsonl" (gold answer)) (variant vote (plan "vote.sexpr")) (variant big (plan "big.sexpr")) (curve vote) (scorer correct (match number))`,
    {
      'd.jsonl': doublingRows(40),
      'small.mjs': solverModule(0.3),
      'large.mjs': hook(
        "({ input: { n } }) => ({ text: n % 8 ? JSON.stringify({ answer: 2 * n }) : 'Oops', inputTokens: 30, outputTokens: 9 })",
      ),
      'vote.sexpr': votePlan(4).replace('"test"', '"function:small.mjs" (price 1 1)'),
      'big.sexpr': SINGLE.replace(
        '"test")',
        '"function:large.mjs" (price 30 30)) (schema Sum (answer number))',
      ).replace('(prompt', '(output Sum) (prompt'),
      'again.sexpr': '(experiment (scorer correct (match number)) (overrides "mine.csv"))',
      'mine.csv': 'variant,row,repeat,scorer,score,note\nbig,1,1,correct,1,Near enough',
    },
  );
  const swept = await user.sweep(null);
  const { journal } = await Experiment.report(swept.journal, { rescore: user.path('again.sexpr') });
  const frontier = await Experiment.frontier(journal);
  expect([swept.variants[1].failed, frontier.rows.leftOut]).toEqual([5, 1]);
  expect(frontier.designs.map(({ name }) => name)).toContainEqual(expect.stringMatching(/:below-.*:big$/));
  await expectForkToAgree(journal, frontier);
});

test('without a pool, enough rows or the scorer, it says what to do', async () => {
  const user = twoPools({ rows: 1 });
  await user.sweep(null);
  expect((await user.cli('frontier latest')).stderr).toContain('has 1 question with every score');
  expect((await user.cli('frontier latest --scorer corect')).stderr).toContain('Did you mean "correct"?');
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('(curve vote)', '') });
  await user.sweep(null);
  expect(await user.cli('frontier latest')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has no pool of samples. Add (curve VARIANT)'),
  });
});
