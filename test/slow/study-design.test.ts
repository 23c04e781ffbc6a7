import { readFileSync } from 'node:fs';
import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { computeAgreement } from '../../src/stats/agreement.ts';

import { compare } from '../../src/stats/comparison.ts';
import { estimate } from '../../src/stats/summary.ts';
import { hook, promptOf, ROOT } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, raceFiles, range } from '../support/sweeps.ts';

const KNOWN = JSON.parse(readFileSync(`${ROOT}test/fixtures/study-values.json`, 'utf8'));
const column = (values) => values.map((score) => [{ score, unextracted: false }]);
const analyst = (clusters) => ({ clusters });

test.each(KNOWN.kappa)("kappa is scikit-learn's, case %#", ({ scores, labels, kappa }) => {
  expect(computeAgreement(scores.map((score, at) => ({ score, label: labels[at] }))).kappa).toBeCloseTo(kappa, 9);
});

test.each(KNOWN.clusters)(
  "clustered intervals are statsmodels', case %#",
  ({ before, after, clusters, ofMean, ofDifference }) => {
    const close = (interval) => interval.map((end) => expect.closeTo(end, 3));
    expect(estimate(column(after), analyst(clusters)).interval).toEqual(close(ofMean.map((end) => Math.max(0, end))));
    expect(compare(column(before), column(after), analyst(clusters)).interval).toEqual(close(ofDifference));
  },
);

test.each(KNOWN.power)("the detectable difference is statsmodels', case %#", ({ differences, detectable }) => {
  expect(compare(column(differences.map(() => 0)), column(differences), analyst()).detectable).toBeCloseTo(
    detectable,
    4,
  );
});

test('where rows of a cluster move together, the clustered test keeps its level and the plain one does not', () => {
  const random = seedrandom('clusters');
  const clusters = range(96, (row) => String(row % 12));
  const rejections = [0, 0];
  for (let study = 0; study < 300; study++) {
    const [before, after] = range(2, () => range(12, random)).map((skill) =>
      column(clusters.map((key) => Number(random() < skill[key]))),
    );
    for (const [at, keys] of [clusters, undefined].entries())
      rejections[at] += compare(before, after, analyst(keys)).p < 0.05;
  }
  expect(rejections[0] / 300).toBeLessThan(0.07);
  expect(rejections[1] / 300).toBeGreaterThan(0.15);
});

const TWO_BY_TWO = {
  'd.jsonl': jsonl(range(24, (n) => ({ n, topic: n < 18 ? 'big & 50%' : 'small_one', a: 'yes' }))),
  'plain.sexpr': planAsking('{{ input.n }}'),
  'hinted.sexpr': planAsking('hint {{ input.n }}'),
  'weak.mjs': hook("({ input, messages }) => (input.n < 6 || messages[0].content.includes('hint') ? 'yes' : 'no')"),
  'hot.mjs': hook("({ options }) => (options.temperature === 1.5 ? 'yes' : 'no')"),
};
const twoByTwo = (more = '') =>
  experiment(
    `(dataset "d.jsonl" (gold a) (hide topic)) (model hot "function:hot.mjs" (temperature 1.5)) (models "function:weak.mjs" hot)
     (variant hinted (plan "hinted.sexpr")) (variant plain (plan "plain.sexpr")) (scorer right (match exact)) (by topic) ${more}`,
    TWO_BY_TWO,
  );

test('every variant runs on each model, is compared within it, and is shown by group', async () => {
  const user = twoByTwo();
  const { variants, comparisons, journal } = await user.sweep(null);
  expect(comparisons.map(({ baseline, variant, difference }) => [baseline, variant, difference])).toEqual([
    ['hinted[model=function:weak.mjs]', 'plain[model=function:weak.mjs]', -0.75],
    ['hinted[model=hot]', 'plain[model=hot]', 0],
  ]);
  expect(variants[2].scores.right).toMatchObject({
    groups: { topic: { 'big & 50%': { rows: 18, mean: expect.closeTo(1 / 3) }, small_one: { rows: 6, mean: 0 } } },
    macro: { topic: expect.closeTo(1 / 6) },
  });
  const { stdout } = await user.cli(['export', journal]);
  expect(stdout).toContain(
    '| variant | weak | hot |\n|---|---|---|\n| hinted | 1.000 | 1.000 |\n| plain | 0.250 | 1.000 |',
  );
  expect(stdout).toContain('| variant | big \\& 50% | small\\_one | mean of groups |');
});

test('a failed requirement names itself, exits 1 and is written as JUnit', async () => {
  const user = twoByTwo('(require right (no-worse-than hinted)) (require right (variant hinted) (at-least 1))');
  const { code, stderr } = await user.cli('sweep study.sexpr --junit out.xml --quiet');
  expect([code, stderr]).toEqual([
    1,
    'Failed: plain[model=function:weak.mjs]: right is no worse than hinted[model=function:weak.mjs] (found -0.750).\n',
  ]);
  expect(user.read('out.xml')).toContain('tests="5" failures="1" errors="0"');
  expect((await user.cli('report latest')).code).toBe(1);
});

test('a pilot says what the whole would take, and diff compares two sweeps on the rows that they share', async () => {
  const user = twoByTwo();
  const pilot = await user.cli('sweep study.sexpr --limit-rows 12');
  expect(pilot.stdout).toContain('all 24 rows would take 96 calls');
  expect(pilot.stderr).toMatch(/At this pace, they would take \d+ s/);
  const first = /journal: (.*)/.exec(pilot.stderr)[1];
  user.write({ 'plain.sexpr': planAsking('hint') });
  await user.sweep(null);
  const diff = (await user.cli(['diff', first, 'latest', '--json'])).json();
  expect(diff.sharedRows).toBe(12);
  expect(diff.comparisons[2]).toMatchObject({
    variant: 'plain[model=function:weak.mjs]',
    before: 0.5,
    after: 1,
    wins: 6,
    p: expect.closeTo(0.0143, 4),
  });
});

test('a judge on a scale gives a reason, gets one repair, and is held against labels', async () => {
  const user = experiment(
    `(dataset "d.csv") ${ONE} (scorer good (judge "function:judge.mjs" "{{ output }}" (scale 1 5)) (labels human))`,
    {
      'd.csv': 'n,human\n5,1\n2,0\n3,\n',
      'judge.mjs': hook(
        `({ input, messages }) => messages.length === 1 ? 'I would give it 9.' : \`Sure!\\n{"reason": "It has \${input.n}.", "score": \${input.n}}\``,
      ),
    },
  );
  const { lines, variants, scoring, journal } = await user.sweep();
  expect(lines.map((line) => [line['score.good'], line['reason.good']])).toEqual([
    [1, 'It has 5.'],
    [0.25, 'It has 2.'],
    [0.5, 'It has 3.'],
  ]);
  expect(variants[0].scores.good).toMatchObject({ agreement: 0.875, confusion: { 1: { 1: 1 }, 0: { 0.25: 1 } } });
  expect(scoring.calls).toBe(6);
  expect((await user.cli(['report', journal])).stdout).toContain('the judges took 6 calls');
});

const pairwise = (judge) =>
  experiment(
    `(dataset "d.jsonl") (variant new (plan "new.sexpr")) (variant old (plan "old.sexpr"))
     (scorer better (pairwise "function:judge.mjs" "{{ first }} | {{ second }}") (against old))`,
    {
      'd.jsonl': jsonl([
        { old: 'a', new: 'bb' },
        { old: 'aa', new: 'b' },
        { old: 'a', new: 'bbb' },
        { old: '', new: 'b' },
      ]),
      'old.sexpr': planAsking('{{ input.old }}'),
      'new.sexpr': planAsking('{{ input.new }}'),
      'judge.mjs': hook(
        `({ messages }) => { const [first, second] = messages[0].content.split('\\n')[0].split(' | '); return JSON.stringify({ reason: 'So.', winner: ${judge} }); }`,
      ),
    },
  );

test('a pairwise judge is asked in both orders, whatever the jobs, and replays and rescores for nothing', async () => {
  const user = pairwise("first.length > second.length ? 'first' : 'second'");
  const { variants, scoring, digest, journal } = await user.sweep();
  expect(variants.map(({ scores }) => [scores.better.mean, scores.better.orderAgreement])).toEqual([
    [0.75, 1],
    [0.5, undefined],
  ]);
  expect(scoring.calls).toBe(6);
  expect((await user.sweep(promptOf, { jobs: 8 })).digest).toBe(digest);
  expect((await Experiment.replay(journal)).digest).toBe(digest);
  expect(await Experiment.report(journal, { rescore: user.path('study.sexpr') })).toMatchObject({
    digest,
    scoring: { liveCalls: 0 },
  });
  const biased = await pairwise("'first'").sweep(promptOf, { limitRows: 3 });
  expect(biased.variants[0].scores.better).toMatchObject({ mean: 0.5, orderAgreement: 0 });
  expect((await user.cli(['report', biased.journal])).stdout).toMatch(/^The judge of better changes its verdict/);
});

test('a trial whose rival is unfinished is unfinished too, until a resume', async () => {
  let isDown = true;
  const model = (request) => {
    if (isDown && promptOf(request) === 'aa') throw new Error('down');
    return promptOf(request);
  };
  const { unfinished, journal } = await pairwise("first.length > second.length ? 'first' : 'second'").sweep(model);
  expect(unfinished).toBe(2);
  isDown = false;
  expect((await Experiment.resume(journal, { model })).variants[0].scores.better.mean).toBe(0.75);
});

test("a scorer's hook may ask a model, and a person may override its scores", async () => {
  const body = `(dataset "d.csv") ${ONE} (scorer s (score-file "s.mjs") (model "function:m.mjs") (limits (max_hook_calls 1)))`;
  const user = experiment(body, {
    'd.csv': 'q\nx\ny\n',
    'm.mjs': hook("() => 'fine'"),
    's.mjs': hook("async ({ ask }) => ({ score: true, answer: 7, reason: await ask('Well?') })"),
    'again.sexpr': `(experiment ${body} (overrides "mine.csv"))`,
    'mine.csv': 'variant,row,repeat,scorer,score,note\none,2,1,s,0,Wrong unit\n',
  });
  const { lines, journal, digest } = await user.sweep();
  expect(lines[0]).toMatchObject({ 'score.s': 1, 'answer.s': '7', 'reason.s': 'fine' });
  expect((await Experiment.replay(journal)).digest).toBe(digest);
  const rescored = await Experiment.report(journal, { rescore: user.path('again.sexpr') });
  expect(rescored).toMatchObject({ overridden: 1, variants: [{ scores: { s: { mean: 0.5 } } }] });
  expect((await Experiment.replay(rescored.journal)).digest).toBe(rescored.digest);
  user.write({ 'mine.csv': 'variant,row,repeat,scorer,score,note\none,3,1,s,0,\n' });
  await expect(Experiment.report(journal, { rescore: user.path('again.sexpr') })).rejects.toThrow(
    'mine.csv:2: the sweep has no row "3"',
  );
});

test('a race drops the losers, and has one digest with any jobs, after a kill, and in a replay', async () => {
  const random = seedrandom('race');
  const { variants, ...files } = raceFiles(['bad', 'fair', 'good']);
  const rows = range(400, () => ({ bad: +(random() < 0.1), fair: +(random() < 0.6), good: +(random() < 0.9) }));
  const user = experiment(`(dataset "d.jsonl") ${variants}`, { ...files, 'd.jsonl': jsonl(rows) });
  const { race, digest, status, comparisons, lines, journal } = await user.sweep(null);
  expect([status, comparisons, race.survivors, race.trialsWithout]).toEqual([
    'completed',
    [],
    ['v[column=good]'],
    1200,
  ]);
  expect(race.dropped[0]).toMatchObject({ variant: 'v[column=bad]', rows: 20 });
  expect([lines.length, race.trials]).toEqual(range(2, () => 20 + 2 * race.dropped[1].rows));
  expect((await user.sweep(null, { jobs: 7 })).digest).toBe(digest);
  expect((await Experiment.replay(journal)).digest).toBe(digest);
  expect((await Experiment.report(journal, { rescore: user.path('study.sexpr') })).race).toEqual(race);

  user.write({
    'score.mjs':
      "let n = 0; export default ({ output }) => { if (process.env.DIE && ++n === 70) process.kill(process.pid, 'SIGKILL'); return output; };",
  });
  expect((await user.cli('sweep study.sexpr', { env: { DIE: '1' } })).code).toBe(null);
  const resumed = await user.cli('resume latest');
  expect(resumed.stderr).toContain(digest);
  expect(resumed.stdout).toContain('There are no p values');
});

test.each(['self-correction', 'multiple-choice', 'pairwise-judge', 'customer-service'])(
  'the example %s runs as it stands',
  async (name) => {
    const { code, stderr } = await experiment('').cli(['sweep', `${ROOT}examples/${name}/study.sexpr`]);
    expect([code, stderr]).toEqual([0, expect.not.stringContaining('warning')]);
  },
);

test('too few clusters are warned of and excuse no loss, and scores off the scale of the labels give no agreement', async () => {
  const user = experiment(
    `(dataset "d.jsonl") (variant a (plan "a.sexpr")) (variant b (plan "b.sexpr")) (scorer s (score-file "s.mjs") (labels label (variant b))) (cluster c) (require s (no-worse-than a))`,
    {
      'd.jsonl': jsonl(range(20, (n) => ({ n, c: n % 5, label: 1 }))),
      'a.sexpr': planAsking('4'),
      'b.sexpr': planAsking('0'),
      's.mjs': hook('({ output, input }) => (input.n ? Number(output) : 1)'),
    },
  );
  const { warnings, requirements, comparisons, variants } = await user.sweep();
  expect(warnings).toEqual([expect.stringContaining('With 5 clusters'), expect.stringContaining('not from 0 to 1')]);
  expect([requirements[0].passed, comparisons[0].detectable, variants[0].scores.s.agreement]).toEqual([
    false,
    null,
    undefined,
  ]);
});

test('where replies have no answer because they were cut off, the report leads with that', async () => {
  const user = experiment(`(dataset "d.csv" (gold a)) ${ONE} (scorer s (match number))`, { 'd.csv': 'q,a\nx,1\n' });
  await user.sweep(() => ({ text: 'First we', truncated: true }));
  expect((await user.cli('report latest')).stdout).toMatch(
    /^A reply was cut off.*\n\nNo answer could be read.*so mend that first/,
  );
});

test.each(['old new', 'new old'])(
  'a regression fails its requirement with the variants in the order %s',
  async (order) => {
    const variants = order.split(' ').map((name) => `(variant ${name} (plan "${name}.sexpr"))`);
    const { requirements, comparisons } = await experiment(
      `(dataset "rows.jsonl" (gold answer)) ${variants.join(' ')} (scorer c (match number)) (require c (no-worse-than old))`,
      {
        'rows.jsonl': jsonl(range(20, (n) => ({ now: Number(n >= 6), answer: 1 }))),
        'old.sexpr': planAsking('1'),
        'new.sexpr': planAsking('{{ input.now }}'),
      },
    ).sweep();
    expect([requirements, comparisons]).toMatchObject([
      [{ passed: false, found: -0.3 }],
      [{ pAdjusted: expect.closeTo(0.0143, 4) }],
    ]);
  },
);

test("a variant's (model NAME) may name one that the experiment declares, with its options", async () => {
  const user = experiment(
    '(dataset "d.jsonl") (model hot "function:hot.mjs" (temperature 1.5)) (variant one (plan "plan.sexpr") (model hot))',
    {
      'd.jsonl': jsonl([{ q: 1 }]),
      'plan.sexpr': planAsking('?'),
      'hot.mjs': hook('({ options }) => String(options.temperature)'),
    },
  );
  const { journal } = (await user.cli('sweep study.sexpr --json')).json();
  expect([...Experiment.trials(user.path(journal))].map(({ output }) => output)).toEqual(['1.5']);
});
