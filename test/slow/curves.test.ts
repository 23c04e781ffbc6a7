import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { computeVoteScores } from '../../dist/stats/pool.js';
import { average, doublingRows, listSubsets, SINGLE, shareVote, solverModule, votePlan } from '../support/pools.ts';
import { hook } from '../support/study.ts';
import { experiment, jsonl, range } from '../support/sweeps.ts';

const POOL = 6;
const random = seedrandom('curves');
/** For each row, the answers of its samples. 1 is right, and null is none. */
const ANSWERS = range(12, () => range(POOL, () => [1, 1, 2, 2, 3, null][Math.floor(random() * 6)]));
const word = (answer, at) =>
  answer === null ? 'I cannot tell.' : [`Answer: ${answer}`, `So we get **${answer}.0**`][at % 2];
const reply = (row, at) => ({ text: word(ANSWERS[row][at], at), inputTokens: 90, outputTokens: 10 });
const scripted = ({ input, sample }) => reply(input.n, sample % POOL);
const FILES = {
  'd.jsonl': jsonl(ANSWERS.map((_, n) => ({ n, question: `q${n}`, answer: 1 }))),
  'vote.sexpr': votePlan(POOL),
  'single.sexpr': SINGLE,
};
const withVote = (more = '', files = {}) =>
  experiment(
    `(dataset "d.jsonl" (gold answer)) (variant vote (plan "vote.sexpr")) (scorer correct (match number)) ${more}`,
    { ...FILES, ...files },
  );

const overSubsets = (k, score) => ANSWERS.map((answers) => average(listSubsets(answers, k).map(score)));
const votesOf = (k) => overSubsets(k, (subset) => shareVote(subset, (answer) => Number(answer === 1)));
const EXPECTED = range(POOL, (before) => before + 1).map((k) => ({
  k,
  vote: { mean: expect.closeTo(average(votesOf(k)), 10), interval: [expect.any(Number), expect.any(Number)] },
  any: {
    mean: expect.closeTo(average(overSubsets(k, (subset) => Number(subset.includes(1)))), 10),
    interval: expect.any(Array),
  },
  tokens: 100 * k,
  costUsd: 0,
}));

describe('a curve', () => {
  test('is the mean over all subsets of the samples, costs no call, and replays', async () => {
    const { curves, paid, journal, digest } = await withVote('(curve vote)').sweep(scripted);
    expect([curves, paid.calls]).toEqual([{ vote: { correct: EXPECTED } }, 12 * POOL]);
    expect(await Experiment.replay(journal)).toMatchObject({ digest, curves });
  });

  test.each([
    ['one call', SINGLE],
    ['a vote of one', votePlan(1)],
  ])('is the same from repeats of %s', async (_, plan) => {
    const given = new Map();
    const inTurn = ({ input: { n } }) => reply(n, given.set(n, (given.get(n) ?? -1) + 1).get(n));
    const { curves, paid, variants } = await withVote(`(repeats ${POOL}) (curve vote)`, { 'vote.sexpr': plan }).sweep(
      inTurn,
    );
    expect([curves.vote.correct, paid.calls]).toEqual([EXPECTED, 12 * POOL]);
    expect(curves.vote.correct.map(({ any }) => any.mean)).toEqual(
      variants[0].scores.correct.passAtK.map((each) => expect.closeTo(each, 10)),
    );
  });

  test('can be added by a rescoring, and a later rescoring keeps it', async () => {
    const user = withVote('', { 'again.sexpr': '(experiment (curve vote) (scorer correct (match number)))' });
    const { journal } = await user.sweep(scripted);
    const rescored = await Experiment.report(journal, { rescore: user.path('again.sexpr') });
    expect([rescored.curves.vote.correct, rescored.paid.calls]).toEqual([EXPECTED, 0]);
    await Experiment.replay(rescored.journal);

    const curved = withVote('(curve vote)', { 'again.sexpr': '(experiment (scorer other (match number)))' });
    const again = await Experiment.report((await curved.sweep(scripted)).journal, {
      rescore: curved.path('again.sexpr'),
    });
    expect(again.curves.vote.other).toEqual(EXPECTED);
  });

  test('takes scores on any scale, and has a judge see each answer once, within the bound', async () => {
    const user = withVote(
      '(curve vote) (model default "function:judge.mjs") (scorer worth (score-file "worth.mjs")) (scorer judged (judge default "{{ output }}"))',
      {
        'worth.mjs': hook('({ output }) => [0, 5, -2, 0.5][output ?? 0]'),
        'judge.mjs': hook(
          '({ messages }) => JSON.stringify({ reason: "r", score: Number(messages.at(-1).content[0] === "1") })',
        ),
      },
    );
    const { curves, scoring } = await user.sweep(scripted);
    const worth = (answer) => (answer === null ? 0 : [0, 5, -2, 0.5][answer]);
    expect(curves.vote.worth[2].vote.mean).toBeCloseTo(
      average(overSubsets(3, (subset) => shareVote(subset, worth))),
      10,
    );
    expect(curves.vote.worth[2].any.mean).toBeCloseTo(
      average(overSubsets(3, (subset) => Math.max(...subset.map(worth)))),
      10,
    );
    expect(curves.vote.judged).toEqual(curves.vote.correct);
    expect(scoring.calls).toBe(ANSWERS.flatMap((answers) => [...new Set(answers)]).filter(Boolean).length);
    expect((await user.cli('check study.sexpr --json')).json().bound.scoringCalls).toBeGreaterThanOrEqual(12 * POOL);
  });

  test.each([['(score-file "tally.mjs")'], ['(score-file "rarely.mjs")'], ['(judge test "{{ result.usage.calls }}")']])(
    'is empty for %s, which reads the result of the whole vote',
    async (scorer) => {
      const user = withVote(`(variant one (plan "single.sexpr")) (curve vote) (scorer whole ${scorer})`, {
        'tally.mjs': hook("({ result }) => result.details.Majority?.tally[0]?.answer === '1'"),
        'rarely.mjs': hook('(scored) => scored.output === null && scored.result.taints.length'),
      });
      const { curves, variants, warnings, journal, status } = await user.sweep(scripted);
      expect([status, curves.vote, variants[1].scores.whole.atEqualCost]).toEqual([
        'completed',
        { correct: EXPECTED, whole: [] },
        undefined,
      ]);
      expect(warnings).toEqual([expect.stringContaining("for whole is empty. That scorer reads the trial's result")]);
      await expect(Experiment.frontier(journal, { scorer: 'whole' })).rejects.toThrow(
        'No design can be scored by whole',
      );
      await Experiment.replay(journal);
    },
  );

  test('of repeats votes on marked answers where its scorer reads none, and warns where none agree', async () => {
    const sweep = (wording) => {
      const given = new Map();
      const model = ({ input: { n }, seed }) => {
        const answer = ANSWERS[n][given.set(n, (given.get(n) ?? -1) + 1).get(n)];
        return answer === null ? '' : `My thoughts are of ${seed}. ${wording} ${answer}`;
      };
      const files = { 'vote.sexpr': SINGLE, 'ends.mjs': hook("({ output }) => output.endsWith(' 1')") };
      return withVote(`(repeats ${POOL}) (curve vote) (scorer ends (score-file "ends.mjs"))`, files).sweep(model);
    };
    const marked = await sweep('\nAnswer:');
    expect([marked.curves.vote.ends, marked.warnings]).toEqual([marked.curves.vote.correct, undefined]);
    expect((await sweep('That makes')).warnings).toEqual([
      expect.stringContaining('for ends has repeats that hardly ever give the same answer'),
    ]);
  });

  test('says which answer a scorer failed on', async () => {
    const user = withVote('(curve vote) (scorer long (score-file "long.mjs"))', {
      'long.mjs': hook('({ output }) => output.length'),
    });
    expect((await user.sweep(scripted)).problems[0].error).toContain('For the curve, it was scoring null');
  });

  test('leaves out a row whose trial failed, says so, and allows for any score there', async () => {
    const files = {
      'vote.sexpr': votePlan(POOL)
        .replace('(entry', '(schema Sum (answer number)) (entry')
        .replace('(prompt', '(output Sum) (prompt'),
    };
    const model = ({ input, sample }) => (input.n === 0 && sample === 3 ? 'Oops' : '{"answer": 1}');
    const { curves, warnings } = await withVote('(curve vote)', files).sweep(model);
    expect(warnings).toEqual([expect.stringContaining('The curve of vote for correct leaves out 1 row')]);
    expect(curves.vote.correct[0].vote).toEqual({ mean: 1, interval: [expect.closeTo(0.646, 3), 1] });
  });

  test('is not surer near the ceiling than a perfect score on the same rows', async () => {
    const { curves } = await withVote('(curve vote)').sweep(({ input, sample }) =>
      String(1 + Number(input.n === 0 && sample < 2)),
    );
    const lows = curves.vote.correct.map(({ vote }) => vote.interval[0]);
    expect(Math.max(...lows)).toBeCloseTo(lows.at(-1), 6);
  });

  test.each([
    ['(curve votes)', {}, 'Did you mean "vote"?'],
    [
      '(curve vote)',
      { 'vote.sexpr': SINGLE },
      'its first agent does not send to a vote. A curve needs one agent with (samples N)',
    ],
    [
      '(curve vote)',
      { 'vote.sexpr': votePlan(9, undefined, '(stop-when-agreed number 0.9)') },
      'does not draw a fixed number',
    ],
    [
      '(curve vote)',
      { 'vote.sexpr': votePlan(9).replace('(entry', '(limits (max_calls 5) (on-limit finish)) (entry') },
      'may cut its samples short',
    ],
    ['(curve vote)', { 'vote.sexpr': votePlan(1001) }, "a curve's limit is 1000"],
    ['(curve vote) (variant b (plan "single.sexpr")) (race correct)', {}, 'A race cannot have (curve …)'],
  ])('%s is refused where its samples are no pool (%#)', async (more, files, message) => {
    await expect(withVote(more, files).sweep(scripted)).rejects.toThrow(message);
  });
});

describe('the expected score of a vote', () => {
  const never = () => expect.unreachable('it is exact');

  test.each(range(30))('is that of brute force, for pool %i', (seed) => {
    const draw = seedrandom(`pool ${seed}`);
    const [scores, kinds] = [range(8, () => Math.round(4 * draw()) / 4), 1 + (seed % 8)];
    const answers = range(1 + (seed % 11), () => (draw() < 0.2 ? null : Math.floor(draw() * kinds)));
    const samples = answers.map((answer) => ({
      ballot: answer === null ? null : String(answer),
      score: scores[answer] ?? 0,
    }));
    const expected = answers.map((_, at) =>
      average(listSubsets(answers, at + 1).map((subset) => shareVote(subset, (answer) => scores[answer]))),
    );
    expect(computeVoteScores(samples, never)).toEqual(expected.map((each) => expect.closeTo(each, 10)));
  });

  test('is exact for any 40 samples', () => {
    for (const sizes of [
      range(40, () => 1),
      range(20, () => 2),
      [8, 7, 6, 5, 4, 3, 2, 2, 1, 1, 1],
      [5, 4, 3, 2, ...range(26, () => 1)],
      [20, 20],
    ]) {
      const samples = sizes.flatMap((size, group) => range(size, () => ({ ballot: String(group), score: 1 })));
      expect(computeVoteScores(samples, never)).toEqual(range(40, () => expect.closeTo(1, 10)));
    }
  });

  test('is drawn for a large pool, and is then exact at both ends and near the truth between', () => {
    // By symmetry, each of the 50 answers wins as often as any other.
    const samples = range(500, (at) => ({ ballot: String(at % 50), score: Number(at % 50 < 10) }));
    const draws = range(40, (seed) => computeVoteScores(samples, () => seedrandom(String(seed))));
    expect(draws[0]).not.toEqual(draws[1]);
    expect([draws[0][0], draws[0][499]]).toEqual([expect.closeTo(0.2, 10), expect.closeTo(0.2, 10)]);
    for (const k of [10, 100, 300]) expect(average(draws.map((scores) => scores[k]))).toBeCloseTo(0.2, 1);
  });
});

describe('at equal cost', () => {
  /** `other` is right on the even rows, for so many tokens. */
  const against = async (tokens) => {
    const user = withVote('(variant other (plan "other.sexpr")) (curve vote)', {
      'other.sexpr': SINGLE.replaceAll('Solver', 'Other'),
    });
    const other = ({ n }) => ({ text: String(1 + (n % 2)), inputTokens: tokens, outputTokens: 0 });
    const { variants } = await user.sweep((request) =>
      request.agent === 'Other' ? other(request.input) : scripted(request),
    );
    expect(variants[0].scores.correct.atEqualCost).toBeUndefined();
    return { ...variants[1].scores.correct.atEqualCost, text: (await user.cli('report latest')).stdout };
  };

  test('a variant is held against a mix of the two nearest votes', async () => {
    const { k, difference, interval, p, text } = await against(225);
    expect([k, difference]).toEqual([
      2.25,
      expect.closeTo(0.5 - 0.75 * average(votesOf(2)) - 0.25 * average(votesOf(3)), 10),
    ]);
    expect([interval[0] < 0 && interval[1] > 0, p > 0.05]).toEqual([true, true]);
    expect(text).toContain(
      'At equal cost (225 tokens a trial), other does not differ clearly from a vote of 2.3 samples of vote: ',
    );
  });

  test('beyond the pool it says how many samples are needed, and below one sample that it costs less', async () => {
    expect(await against(1210)).toMatchObject({
      k: 12.1,
      difference: null,
      interval: null,
      p: null,
      samplesNeeded: 13,
      text: expect.stringContaining('give vote at least 13 samples'),
    });
    expect(await against(40)).toMatchObject({
      k: 1,
      text: expect.stringContaining('At less cost (40 tokens a trial, against 100 tokens), other'),
    });
    expect((await against(615)).k).toBe(POOL);
  });

  test('a plan in another folder is held against the curve of its own model', async () => {
    const variant = (name, plan, model) => `(variant ${name} (plan "${plan}") (model "function:${model}.mjs"))`;
    const user = experiment(
      `(dataset "d.jsonl" (gold answer)) ${variant('small', 'vote.sexpr', 'small')} ${variant('large', 'vote.sexpr', 'large')}
       ${variant('one', 'more/one.sexpr', 'large')} (curve small) (curve large) (scorer correct (match number))`,
      {
        'd.jsonl': doublingRows(4),
        'vote.sexpr': votePlan(3),
        'more/one.sexpr': SINGLE,
        'small.mjs': solverModule(0.1),
        'large.mjs': solverModule(0.5),
      },
    );
    expect((await user.sweep(null)).variants[2].scores.correct.atEqualCost.baseline).toBe('large');
  });

  test("each model's variants are held against its own curve, and shown by short names", async () => {
    const user = experiment(
      `(dataset "d.jsonl" (gold answer)) (models "function:models/a/small.mjs" "function:models/large.mjs")
       (variant vote (plan "vote.sexpr")) (variant three (plan "vote.sexpr") (set (samples 3))) (curve vote) (scorer correct (match number))`,
      {
        'd.jsonl': doublingRows(8),
        'vote.sexpr': votePlan(40),
        'models/a/small.mjs': solverModule(0.1),
        'models/large.mjs': solverModule(0.5),
      },
    );
    const { variants } = await user.sweep(null);
    expect(variants.map(({ scores }) => scores.correct.atEqualCost?.baseline)).toEqual([
      undefined,
      undefined,
      variants[0].name,
      variants[1].name,
    ]);
    const exported = async (flags) => (await user.cli(`export latest --format ${flags}`)).stdout;
    const [scores, svg] = [await exported('latex --table scores'), await exported('svg --figure cost')];
    expect(scores).toMatch(
      /^\\begin\{tabular\}\{lr+\}\n\\hline\nvariant & model & correct & 95\\% interval & calls\/trial & tokens\/trial \\\\\n\\hline\nvote & small & [\s\S]*\\end\{tabular\}\n$/,
    );
    expect(await exported('latex --table correct')).toBe(scores);
    expect([
      svg.match(/class="band"/g).length,
      svg.match(/class="trace-name"/g).length,
      svg.includes('tokens per trial (log scale)'),
    ]).toEqual([2, 6, true]);
    const markerOf = (name) =>
      new RegExp(`<path d="([^"]+)"[^>]*fill="([^"]+)"><title>${name.replace('[', '\\[')}</title>`).exec(svg).slice(1);
    const [small, large, three] = ['vote[model=small]', 'vote[model=large]', 'three[model=small]'].map(markerOf);
    expect([small[0] === three[0], small[0] === large[0], small[1] === large[1], small[1] === three[1]]).toEqual([
      true,
      false,
      true,
      false,
    ]);
    const others = [
      'latex',
      'markdown',
      'latex --table equal-cost',
      'markdown --table curve',
      'svg',
      'svg --figure curve',
    ];
    for (const text of [scores, svg, ...(await Promise.all(others.map(exported)))]) {
      expect(text).toContain('large');
      expect(text).not.toMatch(/models\/|\.mjs/);
    }
    expect((await user.cli('export latest --format latex --table score')).stderr).toContain(
      'There is no table "score". Did you mean "scores"?',
    );
  });
});
