// A pairwise judge with no fixed rival ranks all the variants.
import { parse } from 'csv-parse/sync';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { askingPlan, covers, judgedStudy, summariesOf } from '../support/labels.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { hook, promptOf } from '../support/study.ts';
import { range } from '../support/sweeps.ts';

/** `decide` sees the two outputs, and the call's seed. */
const judgeBy = (decide) => `import { appendFileSync } from 'node:fs';
  export default ({ messages, seed }) => {
    appendFileSync(new URL('calls', import.meta.url), '.');
    const [first, second] = messages[0].content.split('\\n')[0].split('|');
    const winner = (${decide})(first, second, seed);
    return winner ? JSON.stringify({ reason: 'So.', winner }) : { refusal: 'No.' };
  };`;
const BY_NUMBER = judgeBy("(one, two) => ['second', 'tie', 'first'][1 + Math.sign(parseInt(one) - parseInt(two))]");
const BY_SEED = judgeBy("(one, two, seed) => ['first', 'second', 'tie'][(seed + one.length) % 3]");
const NAMES = ['a', 'b', 'c', 'd'];
const ROWS = range(40, (n) =>
  Object.fromEntries(NAMES.map((name, at) => [name, `${((n * (at + 3)) % 7) + at} ${name}${n}`])),
);

const ranked = ({ rows = ROWS, variants = NAMES, judge = BY_NUMBER, option = '', more } = {}) =>
  judgedStudy({
    rows,
    variants,
    scorer: `(scorer good (pairwise "function:judge.mjs" "{{ first }}|{{ second }}") (repairs 0) ${option})`,
    more,
    files: { 'judge.mjs': judge },
  });
const boundOf = async (user) => (await Experiment.check({ file: user.path('study.sexpr') })).bound.scoringCalls;

test('every pair meets once in both orders, and the strengths foretell the wins that were seen', async () => {
  const user = ranked();
  const report = await user.run();
  expect([user.read('calls').length, report.scoring.calls, await boundOf(user)]).toEqual([480, 480, 480]);
  const { wins, played, missing, firstWon, orderAgreement } = report.games.good;
  const countWins = (one, two) =>
    ROWS.reduce(
      (sum, row) => sum + (1 + Math.sign(Number.parseInt(row[one], 10) - Number.parseInt(row[two], 10))) / 2,
      0,
    );
  expect([wins.a.d, wins.c.b, played, missing, firstWon, orderAgreement]).toEqual([
    countWins('a', 'd'),
    countWins('c', 'b'),
    240,
    0,
    0.5,
    1,
  ]);

  const ranking = report.ranking.good;
  expect([Object.keys(ranking[0]), ranking.map(({ variant }) => variant)]).toEqual([
    ['variant', 'strength', 'interval', 'rank'],
    ['d', 'c', 'b', 'a'],
  ]);
  expect(ranking.reduce((sum, { strength }) => sum + strength, 0)).toBeCloseTo(0, 5);
  for (const { variant, strength, interval } of ranking) {
    const others = ranking.filter((other) => other.variant !== variant);
    const foretold = others.reduce((sum, other) => sum + 40 / (1 + Math.exp(other.strength - strength)), 0);
    const won = others.reduce((sum, other) => sum + wins[variant][other.variant], 0);
    expect([foretold, covers(interval, strength)]).toEqual([expect.closeTo(won, 3), true]);
    expect(summariesOf(report)[NAMES.indexOf(variant)].mean).toBeCloseTo(won / 120, 9);
  }
  expect((await user.cli('report latest')).stdout).toMatch(
    new RegExp(`strength.*rank.*${wins.d.a} of 40.*first place won 0.500`, 's'),
  );
  expect((await user.cli('export latest --format svg --figure ranking')).stdout).toContain(
    `d: +${ranking[0].strength.toFixed(3)}, rank`,
  );
  expect((await user.cli('export latest --table ranking')).stdout).toContain('| variant | strength |');
  expect((await Experiment.replay(report.journal, { expect: report.digest })).reproduced).toBe(true);
});

test.each(['', '(pairs 2)'])(
  'the order of the variants and the number of jobs change nothing: "%s"',
  async (option) => {
    const run = async (variants, jobs) => {
      const { ranking, games, lines } = await ranked({ variants, judge: BY_SEED, option, more: '(repeats 2)' }).run({
        jobs,
      });
      return [
        ranking,
        games,
        lines.map((line) => `${line.variant} ${line.row} ${line.repeat} ${line['score.good']}`).sort(),
      ];
    };
    expect(await run(['c', 'a', 'd', 'b'], 8)).toEqual(await run(NAMES, 1));
  },
);

test('(pairs N) bounds the calls, and a variant that has no game on a row has no score there', async () => {
  const user = ranked({ option: '(pairs 1)' });
  const { status, lines, games, journal, ...report } = await user.run();
  expect([status, user.read('calls').length, await boundOf(user), games.good.played]).toEqual([
    'completed',
    80,
    80,
    40,
  ]);
  expect([lines.filter((line) => line['score.good'] !== null).length, report.comparisons]).toEqual([80, []]);
  expect(summariesOf(report).reduce((sum, { rows, missing }) => sum + rows + 1000 * missing, 0)).toBe(80);
  expect(Object.values(games.good.wins).flatMap(Object.values).filter(Boolean).length).toBeGreaterThan(6);
  expect((await Experiment.replay(journal)).reproduced).toBe(true);
});

test('variants that win or lose every game get finite strengths, sure ranks, and a word on what that means', async () => {
  const rows = range(20, (n) => ({ a: '9', b: `${4 + (n % 2)} b`, c: `${5 - (n % 2)} c`, d: '1' }));
  const { ranking, warnings } = await ranked({ rows }).run();
  expect(ranking.good.map(({ rank }) => rank)).toEqual([
    [1, 1],
    [2, 3],
    [2, 3],
    [4, 4],
  ]);
  const [{ strength, interval }] = ranking.good;
  expect([
    strength > 2,
    interval[0] > 1,
    interval[0] < strength - 1,
    interval[1] > strength + 1,
    interval[1] < 20,
  ]).toEqual(range(5, () => true));
  expect(warnings).toEqual([expect.stringContaining('a won every game, d lost every game')]);
  expect((await ranked({ rows: rows.slice(0, 3) }).run()).ranking.good[0].rank, 'three rows show nothing').toEqual([
    1, 4,
  ]);
});

test.each([
  ['the first place', "() => 'first'", { firstWon: 1, longerWon: 0.5, orderAgreement: 0 }],
  [
    'length',
    "(one, two) => (one.length > two.length ? 'first' : 'second')",
    { firstWon: 0.5, longerWon: 1, orderAgreement: 1 },
  ],
])("a judge's liking for %s is counted", async (liking, decide, shares) => {
  const user = ranked({
    rows: range(8, (n) => ({ a: `${n}`, b: `${n}..`, c: `${n}....` })),
    variants: ['a', 'b', 'c'],
    judge: judgeBy(decide),
  });
  expect((await user.run()).games.good).toMatchObject(shares);
  expect((await user.cli('report latest')).stdout.includes('changes its verdict with the order')).toBe(
    liking !== 'length',
  );
});

test.each([
  ['refuses', 'undefined'],
  ['fails at', 'assert.fail()'],
])('a game that the judge %s takes only the scores of its two variants, and is counted', async (_, fault) => {
  const decide = `(one, two) => (/a\\d*0$/.test(one) && /b/.test(two) ? ${fault} : 'tie')`;
  const report = await ranked({ judge: `import assert from 'node:assert'; ${judgeBy(decide)}` }).run({ retries: 0 });
  expect([summariesOf(report).map(({ missing }) => missing), report.games.good]).toMatchObject([
    [4, 4, 0, 0],
    { played: 236, missing: 4 },
  ]);
  expect(report.warnings).toEqual([expect.stringContaining('4 of 240 games could not be judged')]);
  expect((await Experiment.replay(report.journal)).reproduced).toBe(true);
});

/** On the rows after `played`, the judge refuses every game. */
async function rankPart(played, rows, given) {
  const marked = rows.map((row, n) =>
    n < played ? row : Object.fromEntries(Object.entries(row).map(([name, text]) => [name, `${text}?`])),
  );
  const judge = BY_NUMBER.replace('return winner ?', "return winner && !first.endsWith('?') ?");
  return (await ranked({ rows: marked, judge, ...given }).run()).ranking.good;
}

test.each(['', '(pairs 2)'])(
  'the intervals and the ranks hold whoever would have won the missing games: %j',
  async (option) => {
    const [rising, falling] = [
      { a: '1', b: '2', c: '3' },
      { a: '3', b: '2', c: '1' },
    ];
    const given = { variants: ['a', 'b', 'c'], option };
    const rowsThen = (later) => range(60, (n) => ({ n, ...(n < 20 ? falling : later) }));
    const part = await rankPart(20, rowsThen(rising), given);
    expect(part.map(({ variant, rank }) => [variant, rank])).toEqual(['a', 'b', 'c'].map((name) => [name, [1, 3]]));
    for (const later of [rising, falling]) {
      const whole = (await ranked({ rows: rowsThen(later), ...given }).run()).ranking.good;
      for (const { variant, interval } of part)
        expect(covers(interval, whole.find((each) => each.variant === variant).strength), variant).toBe(true);
    }
    const nearlyAll = await rankPart(58, rowsThen(falling), given);
    expect(nearlyAll.map(({ rank }) => rank)).toEqual([
      [1, 1],
      [2, 2],
      [3, 3],
    ]);
  },
);

test('a ranking has its figure even if no trial has all its games', async () => {
  const user = ranked({
    rows: ROWS.slice(0, 2),
    judge: judgeBy("(one, two) => (/a.*b|c.*d/.test(one + two) ? undefined : 'tie')"),
  });
  await user.run();
  expect((await user.cli('export latest --format svg --figure ranking')).stdout).toContain('rank 1 to 4');
});

test('after a trial that could not run, a resume judges only its games', async () => {
  const whole = await ranked().run();
  const user = ranked();
  user.write({ 'plan.sexpr': askingPlan('{{ input[params.column] }}') });
  let isDown = true;
  const model = (request) =>
    isDown && promptOf(request).endsWith(' b7') ? Promise.reject(new Error('down')) : promptOf(request);
  const broken = await user.sweep(model);
  expect([broken.unfinished, broken.games.good.missing]).toEqual([4, 3]);
  isDown = false;
  const { ranking, scoring, journal } = await Experiment.resume(broken.journal, { model });
  expect([ranking, scoring.calls, user.read('calls').length]).toEqual([whole.ranking, 480, 480]);
  expect((await Experiment.replay(journal)).reproduced).toBe(true);
});

test.each(['', '(against a)', '(against d)'])(
  'a wrong key is named by a pairwise study %s that it stops',
  async (option) => {
    const { host } = await standIn((_, response) =>
      sendJson(response, { error: { message: 'Incorrect API key' } }, 401),
    );
    const user = ranked({ option });
    user.write({ 'plan.sexpr': askingPlan('{{ input[params.column] }}') });
    const { stdout } = await user.cli('sweep study.sexpr --model openai:m', { env: { OPENAI_BASE_URL: host } });
    expect(stdout).toMatch(/1 unfinished \(model_error\).*Incorrect API key/);
  },
);

test('a cap within a row leaves its trials their other scores and their games, and a resume pays for the rest', async () => {
  const rows = ROWS.slice(0, 3);
  const user = ranked({ rows, more: '(scorer long (score-file "long.mjs")) (limits (max_cost_usd 0.115))' });
  user.write({
    'long.mjs': hook('({ output }) => output.length / 10'),
    'echo.mjs': hook('({ messages }) => ({ text: messages.at(-1).content, inputTokens: 10, outputTokens: 10 })'),
    'plan.sexpr': askingPlan('{{ input[params.column] }}'),
  });
  const stopped = (
    await user.cli('sweep study.sexpr --model function:echo.mjs --model-option price=1000,1000 --json')
  ).json();
  const trials = parse(user.read(`${stopped.journal}/trials.csv`), { columns: true }).slice(4, 8);
  expect(
    trials.map((trial) => [trial.reason, trial['score.long']]),
    stopped.error,
  ).toEqual([
    ['rival_unfinished', '0.4'],
    ['rival_unfinished', '0.4'],
    ['sweep_cost', ''],
    ['not_started', ''],
  ]);
  expect(stopped.warnings.join()).toContain('11 of 18 games have no result yet, as the sweep is unfinished. The');
  expect((await Experiment.replay(user.path(stopped.journal))).reproduced).toBe(true);
  const { ranking, paid } = (await user.cli('resume latest --limit max_cost_usd=1 --json')).json();
  expect([ranking, paid.calls, user.read('calls').length]).toEqual([(await ranked({ rows }).run()).ranking, 48, 36]);
});

test('a resume reuses what the judge said in a rescoring of the stopped sweep', async () => {
  const user = ranked({ rows: ROWS.slice(0, 8) });
  user.write({ 'judge.mjs': BY_NUMBER.replace('appendFileSync(new', 'if (process.env.DOWN) throw new Error(); $&') });
  const { journal } = (await user.cli('sweep study.sexpr --retries 0 --json', { env: { DOWN: '1' } })).json();
  const rescored = await user.rescore(user.path(journal));
  expect([rescored.paid.calls, rescored.error]).toEqual([36, expect.stringContaining('Resume it, and rescore again.')]);
  const resumed = await Experiment.resume(user.path(journal));
  expect([resumed.status, resumed.paid.calls, user.read('calls').length]).toEqual(['completed', 60, 96]);
  expect((await Experiment.replay(resumed.journal)).reproduced).toBe(true);
});

test('a ranking reuses what the judge said under (against …)', async () => {
  const user = ranked({ option: '(against b)' });
  const { journal } = await user.run();
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('(against b)', '') });
  expect([(await user.rescore(journal)).paid.calls, user.read('calls').length]).toEqual([240, 480]);
});

test('diff leaves a ranking out, since new rivals would look like a loss', async () => {
  const more = '(scorer long (judge test "{{ output }}"))';
  const [before, after] = [await ranked({ variants: ['a', 'b'], more }).run(), await ranked({ more }).run()];
  const { comparisons, rankings } = await Experiment.diff(before.journal, after.journal);
  expect([comparisons.map(({ scorer }) => scorer), rankings]).toEqual([['long', 'long'], ['good']]);
});

test('a judge that is down stops a ranking early', async () => {
  const user = ranked({ option: '(pairs 1)' });
  user.write({ 'judge.mjs': hook("() => { throw new Error('down'); }") });
  expect((await user.run({ retries: 0 })).error).toContain('failed alike at the scorer good');
});

test.each([
  [{ variants: ['a'] }, 'at least two variants'],
  [{ option: '(pairs 0)' }, 'at least 1'],
  [{ option: '(pairs 2) (against a)' }, 'cannot both stand here'],
  [{ option: '(labels "labels.csv")' }, 'Add (against VARIANT)'],
  [{ more: '(race good)' }, 'A race cannot have a pairwise judge'],
])('%j is refused', (how, message) => expect(ranked(how).run()).rejects.toThrow(message));

test('a bare name means the first scorer with such a table or figure, and the report tells ranks from comparisons', async () => {
  const user = ranked({ rows: ROWS.slice(0, 8) });
  user.write({
    'study.sexpr': user.read('study.sexpr').replace('(scorer good', '(scorer long (judge test "{{ output }}")) $&'),
  });
  await user.run();
  for (const command of ['export latest --table ranking', 'export latest --format svg --figure ranking']) {
    const { code, stdout } = await user.cli(command);
    expect([code, stdout]).toEqual([0, (await user.cli(`${command}:good`)).stdout]);
  }
  expect((await user.cli('report latest')).stdout).toMatch(
    /A rank tests the strengths .* a comparison tests the means/,
  );
});
