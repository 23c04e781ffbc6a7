// The values here are worked out by hand. The integration tests hold them to scikit-learn.
import { rmSync } from 'node:fs';
import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { computeDifference, computeInterval, jackknife } from '../../dist/stats/jackknife.js';
import { computeAuroc, computeBrier, computeEce, computeEceNoise, computeMacroF1 } from '../../dist/stats/metrics.js';
import { hook } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

/** Each row has its gold, and the answer and confidence that the model gives. */
const ROWS = [
  ['cat', 'cat', 0.9],
  ['cat', 'cat', '85%'],
  ['cat', 'dog', 0.9],
  ['dog', 'Dog.', 0.6],
  ['dog', 'fish', '0.2'],
  ['owl', 'cat', 0.6],
].map(([gold, said, sure], n) => ({ question: `Q${n}`, gold, said, sure }));
const stating = ({ input }) => JSON.stringify({ answer: input.said, confidence: input.sure });

const metricStudy = (metrics, { rows = ROWS, variants = ONE, ...files } = {}) =>
  experiment(`(dataset "rows.jsonl" (gold gold)) ${variants} (scorer right (match text)) ${metrics}`, {
    'rows.jsonl': jsonl(rows),
    'plan.sexpr': planAsking('{{ input.question }}'),
    ...files,
  });
const ALL = '(metric e ece right) (metric b brier right) (metric a auroc right) (metric f macro-f1 right)';
const valuesOf = ({ metrics }, variant = 'one') =>
  Object.fromEntries(Object.entries(metrics).map(([name, { variants }]) => [name, variants[variant].value]));

test('each metric has its value, in the report, the figures and a replay', async () => {
  const user = metricStudy(ALL);
  const report = await user.sweep(stating);
  expect(valuesOf(report)).toEqual({
    e: expect.closeTo((0.2 + 2 * 0.1 + (2.65 - 2)) / 6, 6),
    b: expect.closeTo((0.01 + 0.0225 + 0.81 + 0.16 + 0.04 + 0.36) / 6, 6),
    a: expect.closeTo((2.5 + 2 + 1.5) / 9, 6),
    f: expect.closeTo((4 / 6 + 2 / 4 + 0) / 3, 6),
  });
  expect(report.metrics.e.variants.one.bins.map(({ to, trials }) => [to, trials])).toEqual([
    [0.2, 1],
    [0.6, 2],
    [0.9, 3],
  ]);
  expect(report.lines.map((line) => line['confidence.e'])).toEqual([0.9, 0.85, 0.9, 0.6, 0.2, 0.6]);
  expect((await Experiment.replay(report.journal)).metrics).toEqual(report.metrics);
  expect((await user.cli(['report', report.journal])).stdout).toMatch(/one +0\.234 .*Brier score of right/s);
});

test("a vote's share and a reply's likelihood are confidences", async () => {
  const vote = metricStudy('(metric b brier right)', {
    rows: ROWS.slice(0, 1),
    'plan.sexpr': `(system (entry A) (agent A (role worker) (samples 4) (prompt "{{ input.question }}") (send-to V)) (agent V (role vote)))`,
  });
  expect(valuesOf(await vote.sweep(({ sample }) => (sample === 0 ? 'dog' : 'cat')))).toEqual({ b: 0.25 ** 2 });

  const whole = metricStudy('(metric b brier right (confidence likelihood))', { rows: ROWS.slice(0, 1) });
  const logprobs = ['d', 'og'].map((token) => ({ token, logprob: Math.log(0.5) }));
  expect(valuesOf(await whole.sweep(() => ({ text: 'dog', logprobs })))).toEqual({ b: 0.25 ** 2 });
});

test('a trial without a confidence is counted and left out, and variants are compared on the trials of both', async () => {
  const user = metricStudy('(metric b brier right (confidence sure.of))', {
    variants: `${ONE} (variant two (plan "two.sexpr"))`,
    'two.sexpr': planAsking('Again {{ input.question }}'),
  });
  const { metrics, warnings } = await user.sweep(({ input, messages }) => {
    const isSecond = messages[0].content.startsWith('Again');
    const of = isSecond ? { Q0: 0.5, Q1: 0.5, Q2: 7, Q3: 'very' }[input.question] : input.sure;
    return JSON.stringify({ answer: input.said, sure: { of } });
  });
  expect(metrics.b.variants.two).toMatchObject({ value: 0.25, trials: 2, missing: 4 });
  expect(metrics.b.comparisons).toMatchObject([{ trials: 2, difference: expect.closeTo(0.25 - 0.0325 / 2, 6), p: 1 }]);
  expect(warnings.join()).toContain('without a confidence are left out of b.');
});

/** Of six rows of the first class and four of the second, one is said to be of the second. */
const TWO_CLASSES = range(10, (n) => ({ question: `Q${n}`, isFirst: n < 6, saysFirst: n < 9 }));

test.each([
  [
    'golds in several spellings',
    '(match yes-no)',
    (isFirst, n) => (isFirst ? ['yes', 'true'] : ['no', 'false'])[n % 2],
    ['Yes', 'No'],
  ],
  ['signed numbers', '(match number)', (isFirst, n) => `${isFirst ? '-' : ''}1${n % 2 ? '.0' : ''}`, ['-1', '1']],
  [
    'worked solutions',
    '(match text (gold-extract "= (.*)"))',
    (isFirst, n) => `${n} = ${isFirst ? 'ham' : 'spam'}`,
    ['Ham.', 'spam'],
  ],
  ['names with numbers', '(match exact)', (isFirst) => (isFirst ? ['ham', 0] : ['spam', 1]), ['0', 'spam']],
])('macro-f1 has two classes for %s', async (_, match, goldOf, [first, second]) => {
  const rows = TWO_CLASSES.map((row, n) => ({ ...row, gold: goldOf(row.isFirst, n) }));
  const user = metricStudy(`(scorer s ${match}) (metric f macro-f1 s)`, { rows });
  expect(valuesOf(await user.sweep(({ input }) => (input.saysFirst ? first : second)))).toEqual({ f: 0.6 });
});

test("the classes of shuffled choices are their texts, and not each row's letters", async () => {
  const report = await experiment(
    `(dataset "rows.jsonl" (gold gold) (choices options (shuffle true))) ${ONE} (scorer s (match choice)) (metric f macro-f1 s)`,
    {
      'rows.jsonl': jsonl(
        TWO_CLASSES.map((row) => ({ ...row, options: ['ham', 'spam'], gold: row.isFirst ? 'A' : 'B' })),
      ),
    },
  ).sweep(({ input }) => input.choices.find(({ text }) => (text === 'ham') === input.saysFirst).label);
  expect([valuesOf(report), new Set(report.lines.slice(0, 6).map(({ gold }) => gold)).size]).toEqual([{ f: 0.6 }, 2]);
});

test('macro-f1 has no value from a hook that names no answer, and warns of answers that are no class', async () => {
  const report = await metricStudy(
    '(scorer same (score-file "same.mjs")) (metric h macro-f1 same) (metric f macro-f1 right)',
    {
      'same.mjs': hook('({ output, gold }) => JSON.parse(output).answer === gold'),
    },
  ).sweep(stating);
  expect(valuesOf(report).h).toBeNull();
  expect(report.warnings.join()).toMatch(/Have it return \{score, answer\}.*no gold's class, like "fish"/);
});

test('repeats of a row do not narrow an interval', async () => {
  const rows = range(40, (n) => ({ question: `Q${n}`, gold: 'cat', said: n % 3 ? 'cat' : 'dog', sure: (n % 7) / 7 }));
  const [once, thrice] = await Promise.all(
    ['', '(repeats 3)'].map((repeats) => metricStudy(`${ALL} ${repeats}`, { rows }).sweep(stating)),
  );
  for (const name of ['e', 'b', 'a', 'f']) {
    const { interval, trials } = thrice.metrics[name].variants.one;
    expect([trials, interval]).toEqual([
      120,
      once.metrics[name].variants.one.interval.map((end) => expect.closeTo(end, 5)),
    ]);
  }
});

test("a hook's metric is recorded, so the record needs no hook, and a failed one is mended by a resume", async () => {
  const user = metricStudy('(metric-file "precision.mjs")', {
    rows: range(30, (n) => ROWS[n % 6]),
    'precision.mjs': hook('() => "high"'),
  });
  const sweep = async (command) => (await user.cli(`${command} --json`)).json();
  user.write({ 'model.mjs': hook(String(stating)) });
  const failed = await sweep('sweep study.sexpr --model function:model.mjs');
  expect([failed.status, valuesOf(failed)]).toEqual(['failed', { precision: null }]);
  expect(failed.error).toMatch(/It must return a number.*--rescore/);

  user.write({
    'precision.mjs': hook(`({ trials }) => {
      const cats = trials.filter(({ answer }) => answer === 'cat');
      return cats.filter(({ gold }) => gold === 'cat').length / cats.length; }`),
  });
  const { journal } = await sweep(`report ${failed.journal} --rescore study.sexpr`);
  rmSync(user.path('precision.mjs'));
  const { value, interval } = (await Experiment.replay(user.path(journal))).metrics.precision.variants.one;
  expect([value, interval[0] < 0.5, interval[1] > 0.8]).toEqual([expect.closeTo(2 / 3, 6), true, true]);
});

test.each([
  ['0 / 0', null, [/^m has no value for one, since the hook m\.mjs returned NaN, .*--rescore/]],
  ['1 / (trials.length - 5)', 1, [/^m has no interval for one, since the hook m\.mjs returned Infinity when/]],
  ['null', null, []],
])('a hook that returns %s gives %s, and the report says why', async (returned, value, warnings) => {
  const user = metricStudy('(metric-file "m.mjs")', { 'm.mjs': hook(`({ trials }) => ${returned}`) });
  const report = await user.sweep(stating);
  expect([report.status, valuesOf(report)]).toEqual(['completed', { m: value }]);
  expect(report.warnings ?? []).toEqual(warnings.map((each) => expect.stringMatching(each)));
  expect((await Experiment.replay(report.journal)).reproduced).toBe(true);
});

test.each([
  ['(metric e ece wrong)', /right/],
  ['(metric e ecee right)', /ece/],
  ['(metric e)', /Write a metric as/],
  ['(metric right ece right)', /names another metric or a scorer/],
  ['(metric e ece right (bins 0))', /bins/],
  ['(scorer has (match contains)) (metric f macro-f1 has)', /has reads none/],
  ['(metric-file "none.mjs")', /none\.mjs/],
])('%s is refused', async (metric, message) => {
  await expect(metricStudy(metric).sweep()).rejects.toThrow(message);
});

/** A model that is right a fifth less often than it thinks, of three classes. */
function drawTrials(count, random, overconfidence = 0.8) {
  return range(count, (unit) => {
    const confidence = random();
    const score = Number(random() < confidence * overconfidence);
    const gold = Math.floor(random() ** 2 * 3);
    return { unit, confidence, score, gold: String(gold), predicted: String((gold + 1 - score) % 3) };
  });
}
const MEASURES = {
  brier: (trials) => jackknife(trials, computeBrier),
  auroc: (trials) => jackknife(trials, computeAuroc),
  'macro-f1': (trials) => jackknife(trials, computeMacroF1),
  ece: (trials) => ({ ...jackknife(trials, (kept) => computeEce(kept, 10)), noise: computeEceNoise(trials, 10) }),
};

test.each(Object.keys(MEASURES))("%s's intervals hold the truth, and equal designs rarely differ", (kind) => {
  const random = seedrandom(kind);
  const compute = {
    brier: computeBrier,
    auroc: computeAuroc,
    'macro-f1': computeMacroF1,
    ece: (all) => computeEce(all, 10),
  }[kind];
  const truth = compute(drawTrials(200_000, random));
  const studies = range(400, () => range(2, () => MEASURES[kind](drawTrials(60, random))));
  const covered = studies
    .map(([first]) => computeInterval(first, true))
    .filter(([low, high]) => low <= truth && truth <= high);
  expect(covered.length / 400).toBeGreaterThan(0.92);
  expect(studies.filter((sides) => computeDifference(...sides).p < 0.05).length / 400).toBeLessThan(0.08);
});

test('a gap that is the same without any row is said to be untested, and not unclear', async () => {
  const user = metricStudy('(metric-file "length.mjs")', {
    variants: `${ONE} (variant two (plan "longer.sexpr"))`,
    'longer.sexpr': planAsking('{{ input.question }} and more'),
    'length.mjs': hook('({ trials }) => Math.max(...trials.map(({ output }) => output.length))'),
  });
  const { journal } = await user.sweep(({ messages }) => messages.at(-1).content);
  expect((await user.cli(['report', journal])).stdout).toMatch(
    /two differs in length from one by \+9.*cannot be tested/,
  );
});
