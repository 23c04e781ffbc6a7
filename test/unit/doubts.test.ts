// A score that another fair reading would change widens its range, and decides no verdict or requirement unseen.
import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { findVerdictRange, PairedRows } from '../../dist/stats/comparison.js';
import { summarise } from '../../dist/stats/summary.js';
import { pick } from '../support/mutations.ts';
import { hook } from '../support/study.ts';
import { experiment, jsonl, planAsking, range } from '../support/sweeps.ts';

const [RIGHT, WRONG, SENTENCE] = ['Answer: Paris', 'Answer: Rome', 'Answer: the old city of Paris'];
const [A, B] = ['(variant a (plan "a.sexpr"))', '(variant b (plan "b.sexpr"))'];
const CURE = 'Score with (match mentions)';

/** Each variant replies with its own column. `kinds` says how many rows have each pair of replies. */
const replying = (kinds, body = `${A} ${B}`) =>
  experiment(`(dataset "d.jsonl" (gold gold)) (scorer city (match text)) ${body}`, {
    'd.jsonl': jsonl(
      kinds
        .flatMap(([count, a, b]) => range(count, () => ({ a, b })))
        .map((row, n) => ({ n, subject: n < 4 ? 'early' : 'late', gold: 'Paris', ...row })),
    ),
    'a.sexpr': planAsking('{{ input.a }}'),
    'b.sexpr': planAsking('{{ input.b }}'),
    'echo.mjs': hook('({ messages }) => messages[0].content'),
  });
/** As read, b loses 8 rows of 20. By the other reading it loses none. */
const WORDY = [
  [10, RIGHT, RIGHT],
  [8, RIGHT, SENTENCE],
  [2, WRONG, WRONG],
];

describe('a variant that loses only by its sentences', () => {
  test('keeps the figures of its scores as read, and gains their range', async () => {
    const doubted = await replying(WORDY, `${A} ${B} (by subject)`).sweep();
    const sure = await replying(WORDY.with(1, [8, RIGHT, WRONG])).sweep();
    const { mean, interval } = sure.variants[1].scores.city;
    expect(doubted.variants.map(({ scores }) => scores.city)).toMatchObject([
      { doubtful: 0, range: [0.9, 0.9] },
      { doubtful: 8, range: [0.5, 0.9], mean, interval },
    ]);
    expect(doubted.variants[1].scores.city.groups.subject).toMatchObject({
      early: { range: [1, 1] },
      late: { range: [6 / 16, 14 / 16] },
    });
    expect(doubted.comparisons).toEqual([
      {
        ...sure.comparisons[0],
        range: [-0.4, 0],
        doubts: {
          trials: 8,
          missing: 0,
          verdictAgainst: 'lower',
          verdictFor: 'unclear',
          changesVerdict: true,
          example: {
            scorer: 'city',
            variant: 'b',
            row: 11,
            answer: 'the old city of Paris',
            score: 0,
            doubt: { cause: 'sentence', answer: 'Paris', score: 1 },
          },
        },
      },
    ]);
    await Experiment.replay(doubted.journal, { expect: doubted.digest });
  });

  test('is what the report says first, in each of its forms', async () => {
    const user = replying(WORDY, `${A} ${B} (require city (at-least 0.99))`);
    await user.sweep();
    const commands = ['report latest', 'report latest --format markdown', 'export latest --format latex'];
    const texts = (await Promise.all(commands.map((command) => user.cli(command)))).map(({ stdout }) => stdout);
    for (const text of texts) {
      expect(text.split('\n\n')[0].replace(/\s+/g, ' ')).toMatch(
        /could change a verdict on city.*row 11 of b.*"the old city of Paris", which scores 0, and "Paris" would score 1.*match mentions/,
      );
      expect(text).not.toContain('missing');
    }
    expect(texts[0]).toMatch(/range .*doubtful.*\nb +0\.500 .* 0\.500 to 0\.900 .* 8\b/s);
  });

  test('has both readings in the table of trials', async () => {
    const { lines } = await replying(WORDY).sweep();
    expect([lines[20], lines[21]]).toMatchObject([
      { 'doubt.city': null, 'otherAnswer.city': null, 'otherScore.city': null },
      { 'score.city': 0, 'doubt.city': 'sentence', 'otherAnswer.city': 'Paris', 'otherScore.city': 1 },
    ]);
  });

  test('has no doubt where its score is overridden', async () => {
    const user = replying(WORDY);
    await user.sweep();
    user.write({
      'mine.csv': 'variant,row,scorer,score\nb,11,city,0\nb,12,city,1\n',
      'again.sexpr': '(experiment (scorer city (match text)) (overrides "mine.csv"))',
    });
    const { variants } = (await user.cli('report latest --rescore again.sexpr --json')).json();
    expect(variants[1].scores.city).toMatchObject({ doubtful: 6, range: [11 / 20, 17 / 20] });
  });
});

test('a doubt that two variants share does not widen their difference', async () => {
  const { comparisons, variants } = await replying([
    [8, SENTENCE, SENTENCE],
    [2, WRONG, RIGHT],
  ]).sweep();
  expect(variants[0].scores.city.range).toEqual([0, 0.8]);
  expect([comparisons[0].range, comparisons[0].doubts]).toEqual([[0.2, 0.2], undefined]);
});

test('doubts that leave the verdict as it is raise no alert of it', async () => {
  const user = replying([
    [19, WRONG, RIGHT],
    [1, WRONG, SENTENCE],
  ]);
  const { comparisons, flaws } = await user.sweep();
  expect([comparisons[0].doubts.changesVerdict, comparisons[0].range, flaws]).toEqual([false, [0.95, 1], []]);
  expect((await user.cli('report latest')).stdout).toMatch(/^20 rows/);
});

test("the verdicts are those after Holm's correction", async () => {
  // Four wins and no loss give p = 0.046, which is clear alone and not as one of two.
  const kinds = [
    [4, WRONG, SENTENCE],
    [6, RIGHT, RIGHT],
  ];
  const alone = await replying(kinds).sweep();
  const corrected = await replying(kinds, `${A} ${B} (variant c (plan "a.sexpr"))`).sweep();
  expect([alone, corrected].map(({ comparisons }) => comparisons[0].doubts.verdictFor)).toEqual(['higher', 'unclear']);
});

test('a single variant is warned of more than one doubtful trial in twenty', async () => {
  const user = replying(
    [
      [2, SENTENCE],
      [18, RIGHT],
    ],
    A,
  );
  expect((await user.sweep()).flaws).toMatchObject([{ kind: 'doubtful', trials: { a: 2 }, row: 1 }]);
  expect((await user.cli('report latest')).stdout.replace(/\s+/g, ' ')).toMatch(
    /^Another fair reading would change the score, in 2 of 20 trials of a\. See row 1 .*match mentions/,
  );
});

test('a requirement that fails only through doubts says so, with the cure', async () => {
  // As read, b ties with a. By the other reading, a wins eight rows.
  const user = replying(
    [
      [8, SENTENCE, WRONG],
      [12, RIGHT, RIGHT],
    ],
    `${A} ${B} (require city (no-worse-than a)) (require city (at-least 0.6) (variant a)) (require city (at-least 0.7) (variant a))`,
  );
  const { code, json, stderr } = await user.cli('sweep study.sexpr --model function:echo.mjs --json');
  expect([code, json().requirements]).toMatchObject([
    1,
    [
      { passed: false, found: 0, range: [-0.4, 0], doubts: { passedAsRead: true } },
      { passed: true, range: [0.6, 1] },
      { passed: false, range: [0.6, 1], doubts: { passedAsRead: false } },
    ],
  ]);
  expect(stderr.split(CURE)).toEqual([expect.stringContaining('fails only through doubtful'), expect.any(String)]);
});

test('diff says first that doubts could change its verdict, and a sweep has none against itself', async () => {
  const user = replying(WORDY, A);
  const before = await user.sweep();
  user.write({ 'a.sexpr': planAsking('{{ input.b }}') });
  const after = await user.sweep();
  const { stdout } = await user.cli(['diff', before.journal, after.journal]);
  expect(stdout.split('\n\n')[1].replace(/\s+/g, ' ')).toMatch(/could change a verdict.*row 11 of a after/);
  const [same] = (await user.cli(['diff', after.journal, after.journal, '--json'])).json().comparisons;
  expect([same.range, same.doubts]).toEqual([[0, 0], undefined]);
});

test("an optimisation says first that its winner's gain is one of wording", async () => {
  const user = experiment(
    `(dataset "d.jsonl" (gold gold)) (variant v (plan "plan.sexpr")) (scorer city (match text))
     (optimize city (split (feedback 0) (selection 10) (test 10)) (generations 1) (children 1) (vary lead "the old city of" ""))`,
    {
      'd.jsonl': jsonl(range(20, (n) => ({ n, gold: 'Paris' }))),
      'plan.sexpr': `(system (params (lead "the old city of")) (model default "function:echo.mjs") (entry A)
        (agent A (role worker) (prompt "Answer: {{ params.lead }} Paris")))`,
      'echo.mjs': hook('({ messages }) => messages[0].content'),
    },
  );
  const { stdout, stderr } = await user.cli('optimize study.sexpr');
  expect(stdout, stderr).toMatch(/^Doubtful scores could change a verdict.*\n\nImproved/s);
  expect((await user.cli('report latest --json')).json().test).toMatchObject({ difference: 1, range: [0, 1] });
});

// No reader of text lowers a score, so these build their scores by hand.
test('a win that rests on doubtful ones may be no win', () => {
  const doubted = { score: 1, answer: '4', doubt: { cause: 'markers', answer: '5', score: 0 } };
  const pair = new PairedRows(
    range(10, () => [{ score: 0 }]),
    range(10, (n) => [n < 8 ? doubted : { score: 1 }]),
  );
  expect(findVerdictRange(pair, [])).toEqual({ verdictAgainst: 'unclear', verdictFor: 'higher', changesVerdict: true });
});

test.each(range(40))('drawn scores %i have the range that trying every reading gives', (seed) => {
  const random = seedrandom(`doubts ${seed}`);
  const KINDS = [
    { score: 0 },
    { score: 1 },
    undefined,
    { score: 0, answer: 'x', doubt: { cause: 'rounding', answer: 'y', score: 1 } },
    { score: 1, answer: 'y', doubt: { cause: 'markers', answer: 'x', score: 0.5 } },
  ];
  const columns = range(2, () => pick([1, 2], random)).map((repeats) =>
    range(3, () => range(repeats, () => pick(KINDS, random))),
  );
  // One choice settles a missing score, and one settles a doubt wherever its row and repeat have it.
  const name = (score, side, row, repeat) => `${row} ${repeat} ${score ? score.answer : side}`;
  const mapScores = (make) =>
    columns.map((column, side) =>
      column.map((repeats, row) => repeats.map((score, repeat) => make(score, name(score, side, row, repeat)))),
    );
  const choices = [...new Set(mapScores((score, key) => (!score || score.doubt ? key : '')).flat(2))].filter(Boolean);
  const means = range(2 ** choices.length, (bits) =>
    mapScores((score, key) => {
      const isOther = choices.includes(key) && (bits >> choices.indexOf(key)) & 1;
      return score ? (isOther ? score.doubt : score).score : isOther;
    }).map((column) => column.flat().reduce((sum, score) => sum + score) / column.flat().length),
  );
  const span = (values) => [Math.min(...values), Math.max(...values)].map((end) => expect.closeTo(end, 9));
  expect(summarise(columns[0]).range).toEqual(span(means.map(([baseline]) => baseline)));
  expect(new PairedRows(...columns).figures.range).toEqual(
    span(means.map(([baseline, variant]) => variant - baseline)),
  );
});
