import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { jsonLines } from '../support/papers.ts';
import { editStore } from '../support/records.ts';
import { hook, READY_PLANS, ROOT, study, until } from '../support/study.ts';

const ROWS = Array.from({ length: 12 }, (_, n) => `${JSON.stringify({ n, answer: String(n * n) })}\n`).join('');
const SINGLE =
  '(system (model default "function:model.mjs") (entry S) (agent S (role worker) (prompt "square {{ input.n }}")))';
const VOTE = SINGLE.replace('(entry', '(params (samples 3)) (entry').replace(
  '}}")))',
  '}}") (samples $samples) (send-to V)) (agent V (role vote)))',
);
const experiment = (more = '', scorer = '(scorer correct (match number))') =>
  `(experiment (dataset "rows.jsonl" (gold answer)) (variant single (plan "single.sexpr")) ${more} ${scorer})`;
const BOTH = '(repeats 2) (variant vote (plan "vote.sexpr") (grid (samples 3 5)))';
const FILES = {
  'rows.jsonl': ROWS,
  'single.sexpr': SINGLE,
  'vote.sexpr': VOTE,
  'study.sexpr': experiment(BOTH),
  'model.mjs': `import { appendFileSync, existsSync } from 'node:fs';
    export default async ({ input, seed }) => {
      if (existsSync(new URL('outage', import.meta.url)) && input.n % 4 === 0) throw new Error('down');
      appendFileSync(new URL('calls', import.meta.url), seed + '\\n');
      await new Promise((resolve) => setTimeout(resolve, Math.random() * 4));
      return { text: String(input.n ** 2 + (seed % 3 === 0 ? seed % 7 + 1 : 0)), inputTokens: 1 };
    };`,
};
const sweep = (folder, options = {}) =>
  new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('journal'), ...options }).run();
const trialsOf = ({ journal }) => jsonLines(join(journal, 'trials.jsonl'));
const callsIn = (folder) => (existsSync(folder.path('calls')) ? folder.read('calls').split('\n').slice(0, -1) : []);
const steady = (report) =>
  JSON.parse(JSON.stringify(report, (key, value) => (['liveCalls', 'journal'].includes(key) ? undefined : value)));

test('a sweep runs each variant on each row and repeat, and sends a request that variants share once', async () => {
  const folder = study(FILES);
  expect((await folder.cli('check study.sexpr --json')).json()).toMatchObject({
    diagnostics: [],
    trials: 72,
    bound: { calls: 216 },
  });
  const report = await sweep(folder, { jobs: 8 });
  expect(report.variants.map(({ name, trials, usage }) => [name, trials, usage.calls])).toEqual([
    ['single', 24, 24],
    ['vote[samples=3]', 24, 72],
    ['vote[samples=5]', 24, 120],
  ]);
  expect([callsIn(folder).length, new Set(callsIn(folder)).size]).toEqual([120, 120]);
  expect(report.comparisons).toMatchObject([
    { baseline: 'single', variant: 'vote[samples=3]', rows: 12 },
    { variant: 'vote[samples=5]' },
  ]);
  const { mean, passAtK, passAllK } = report.variants[0].scores.correct;
  expect([passAtK[0], passAllK[0], (passAtK[1] + passAllK[1]) / 2]).toEqual(Array(3).fill(expect.closeTo(mean, 9)));

  const table = parse(readFileSync(join(report.journal, 'trials.csv')));
  expect(table[0].join()).toBe(
    'variant,row,repeat,seed,status,reason,taints,output,calls,inputTokens,outputTokens,costUsd,journal,param.samples,score.correct,gold,answer.correct,reason.correct',
  );
  expect([table.length, new Set(trialsOf(report).map(({ seed }) => seed)).size]).toEqual([73, 24]);
  expect(JSON.parse(readFileSync(join(report.journal, 'report.json'), 'utf8'))).toEqual(report);
  expect(await Experiment.report(report.journal)).toEqual(report);
  expect(steady(await sweep(folder, { jobs: 1 }))).toEqual(steady(report));
});

test('a sweep replays from its folder alone, and a changed trial or row is caught', async () => {
  const folder = study({
    ...FILES,
    'study.sexpr': experiment(
      BOTH,
      '(scorer a (match exact)) (scorer b (score-file "s.mjs")) (scorer c (judge test "{{ output }}"))',
    ),
    's.mjs': hook('() => Math.random()'),
  });
  const report = await sweep(folder);
  const theirs = study();
  cpSync(report.journal, theirs.path('gift'), { recursive: true });
  rmSync(folder.dir, { recursive: true });
  expect(steady((await theirs.cli(`replay gift --json --expect ${report.digest}`)).json())).toEqual({
    reproduced: true,
    ...steady(report),
  });
  const swap = (text) => text.replace(/^\{"trial":(0|6),/gm, (_, trial) => `{"trial":${6 - trial},`);
  editStore(theirs.path('gift'), swap);
  expect(await theirs.cli('replay gift')).toMatchObject({
    code: 4,
    stderr: expect.stringMatching(/1-single\/1-1.*its place in the sweep/),
  });
  appendFileSync(theirs.path('gift/rows.jsonl'), '{}\n');
  expect(await theirs.cli('report gift')).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('rows.jsonl was changed'),
  });
});

test('only an oracle sees the gold, and only its journal holds it', async () => {
  const folder = study({
    'rows.jsonl': '{"q": "?", "answer": "SECRET"}\n',
    'p.sexpr': `(system (entry T) (agent T (role worker) (prompt "{{ input }}{{ gold }}") (send-to H)) (agent H (role worker) (compute-file "h.mjs")))`,
    'h.mjs': hook('(context) => JSON.stringify(context)'),
    'study.sexpr':
      '(experiment (dataset "rows.jsonl" (gold answer)) (variant blind (plan "p.sexpr")) (variant told (plan "p.sexpr") (oracle H)) (scorer s (match contains)))',
  });
  const report = await sweep(folder, { model: (request) => JSON.stringify(request), transcripts: true });
  const [blind, told] = trialsOf(report).map(({ journal }) => join(report.journal, journal));
  const files = readdirSync(blind, { recursive: true })
    .map((name) => join(blind, name))
    .filter((file) => statSync(file).isFile());
  expect(files.map((file) => readFileSync(file, 'utf8')).join()).not.toContain('SECRET');
  expect((await SimAgent.replay(told)).outputs).toEqual({
    T: expect.not.stringContaining('SECRET'),
    H: expect.stringContaining('"gold":"SECRET"'),
  });
  expect(report.variants).toMatchObject([
    { oracle: false, scores: { s: { mean: 0 } } },
    { oracle: true, scores: { s: { mean: 1 } } },
  ]);
  expect((await folder.cli('report latest --format markdown')).stdout).toMatch(/^> Oracle: told/);
});

test('an outage shows as unfinished at the top of the report, and resume finishes it', async () => {
  const folder = study({ ...FILES, outage: '' });
  const broken = await folder.cli('sweep study.sexpr');
  expect(broken).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /^This sweep is incomplete: 18 of 72 trials are unfinished.*threw: down.*\(9 rows\)/s,
    ),
  });
  expect((await folder.cli('report latest --json')).json()).toMatchObject({
    unfinished: 18,
    variants: [{ trials: 24, unfinished: 6, failed: 0 }, {}, {}],
    comparisons: [{ rows: 9 }, {}],
  });
  expect((await folder.cli('replay latest')).code).toBe(0);
  rmSync(folder.path('outage'));
  const resumed = (await folder.cli('resume latest --json')).json();
  expect([callsIn(folder).length, resumed.status, resumed.digest]).toEqual([
    120,
    'completed',
    (await sweep(folder)).digest,
  ]);
});

test('a trial that its plan fails scores 0, one at its own limit is scored, and a broken scorer leaves it unfinished', async () => {
  const folder = study({
    ...FILES,
    'broken.sexpr': '(system (entry S) (agent S (role worker) (compute-file "throws.mjs")))',
    'endless.sexpr': SINGLE.replace('(entry', '(limits (max_iterations 1)) (entry').replace('}}")', '}}") (send-to S)'),
    'throws.mjs': hook('() => { throw new Error("boom") }'),
    'study.sexpr': experiment('(variant broken (plan "broken.sexpr")) (variant endless (plan "endless.sexpr"))'),
  });
  const { status, variants } = await sweep(folder);
  expect([status, variants[1], variants[2]]).toMatchObject([
    'completed',
    { failed: 12, scores: { correct: { mean: 0 } } },
    { limited: 12, scores: variants[0].scores },
  ]);
  folder.write({ 'study.sexpr': experiment('', '(scorer s (score-file "throws.mjs"))') });
  expect(await sweep(folder)).toMatchObject({
    status: 'failed',
    unfinished: 12,
    problems: [{ reason: 'scorer_error' }],
    variants: [{ scores: { s: { mean: null } } }],
  });
});

test("the sweep's own cap stops it, and a resume with a higher one repeats no call", async () => {
  const folder = study({
    ...FILES,
    'single.sexpr': SINGLE.replace('.mjs"', '.mjs" (price 1000000 0)'),
    'study.sexpr': experiment(),
  });
  expect(await folder.cli('sweep study.sexpr')).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/\(5 rows\) .* to \S+ +1 +1 /),
    stderr: expect.stringContaining('--limit max_cost_usd=10'),
  });
  expect([(await folder.cli('resume latest')).code, callsIn(folder).length]).toEqual([3, 5]);
  expect([(await folder.cli('resume latest --limit max_cost_usd=12')).code, callsIn(folder).length]).toEqual([0, 12]);
});

test.each([3, 40, 90])(
  'killed after %i calls, a sweep resumes to the same digest, and repeats only calls in flight',
  async (after) => {
    const folder = study(FILES);
    const { child, done } = folder.start('sweep study.sexpr --jobs 4');
    await until(() => callsIn(folder).length >= after);
    child.kill('SIGKILL');
    await done;
    folder.write({ 'vote.sexpr': `${VOTE} ` });
    expect((await folder.cli('resume latest')).stderr).toContain('vote.sexpr has changed');
    folder.write({ 'vote.sexpr': VOTE });
    const resumed = (await folder.cli('resume latest --jobs 4 --json')).json();
    expect(callsIn(folder).length).toBeLessThanOrEqual(120 + 4);
    expect([resumed.digest, (await folder.cli('replay latest --json')).json().digest]).toEqual(
      Array(2).fill((await sweep(folder, { jobs: 8 })).digest),
    );
  },
);

describe('scorers', () => {
  const scoring = async (scorer, pairs, plan = '(system (entry S) (agent S (role worker) (prompt "p")))') => {
    const rows = pairs.map(([says, answer]) => JSON.stringify({ says, answer })).join('\n');
    const folder = study({
      'rows.jsonl': rows,
      'single.sexpr': plan,
      'study.sexpr': experiment('', `(scorer s ${scorer})`),
      'judge.mjs': hook('() => "1"'),
    });
    const model = ({ input, schema, messages }) =>
      schema
        ? '{"status": "revise"}'
        : ([input.says].flat()[[input.says].flat().indexOf(messages[0].content) + 1] ?? messages[0].content);
    const report = await sweep(folder, { model });
    return {
      folder,
      report,
      scores: trialsOf(report).map((trial) => trial['score.s']),
      ...report.variants[0].scores.s,
    };
  };

  test('number ignores separators, a currency sign, a unit and a final full stop', async () => {
    const right = [
      ['$1,234.', 1234],
      ['-€5', '-5'],
      ['0.50', '.5'],
      ['1 000', '1,000'],
      ['12 apples', 12],
    ];
    const wrong = [
      ['1,5', 15],
      ['0x10', 16],
      ['9007199254740993', '9007199254740992'],
    ];
    expect((await scoring('(match number)', [...right, ...wrong])).scores).toEqual([1, 1, 1, 1, 1, 0, 0, 0]);
  });

  test('compare the whole output where extract finds nothing, and count that', async () => {
    expect(
      await scoring('(match exact) (extract "A: (.*)") (gold-extract "## (.*)")', [
        ['A: x\nA: y', 'so ## y'],
        ['y', '## y'],
        ['A: Y', '## y'],
      ]),
    ).toMatchObject({ scores: [1, 1, 0], unextracted: 1 });
  });

  test.each(['(match exact)', '(match contains)', '(match number)', '(judge "function:judge.mjs" "{{ output }}")'])(
    '%s gives a blank output 0',
    async (scorer) => {
      expect(
        (
          await scoring(scorer, [
            [' ', 0],
            ['0', 0],
          ])
        ).scores,
      ).toEqual([0, 1]);
    },
  );

  test('with each, follow every draft', async () => {
    const plan =
      '(system (limits (max_self_cycles 3)) (entry S) (agent S (role worker) (prompt "p") (self-critic "c") (revision "{{ draft }}")))';
    const rows = [
      [['A: 1', 'A: 2', 'no idea'], 2],
      [['A: 2', 'A: 1', 'A: 3'], 2],
      [['2'], 2],
    ];
    expect(await scoring('(match number) (extract "A: (.*)") (each S)', rows, plan)).toMatchObject({
      steps: [
        { mean: expect.closeTo(2 / 3) },
        { mean: expect.closeTo(2 / 3), rightToWrong: 1, wrongToRight: 1 },
        { rightToWrong: 0, wrongToRight: 0 },
      ],
      rightToWrong: 1,
    });
  });

  test('are applied anew by --rescore, which runs no plan, pays no judge twice and keeps the first report', async () => {
    const { folder, report } = await scoring('(match exact)', [
      ['about 4', 4],
      ['4', 4],
    ]);
    folder.write({
      'new.sexpr':
        '(experiment (scorer loose (match contains)) (scorer judged (judge "function:judge.mjs" "{{ output }} {{ gold }}")))',
    });
    const rescore = async () => (await folder.cli('report latest --rescore new.sexpr --json')).json();
    const first = await rescore();
    expect(first).toMatchObject({
      variants: [{ usage: { liveCalls: 0 }, scores: { loose: { mean: 1 }, judged: { mean: 1 } } }],
      scoring: { calls: 2, liveCalls: 2 },
    });
    expect(await rescore()).toMatchObject({ digest: first.digest, scoring: { liveCalls: 0 } });
    expect([
      (await Experiment.replay(folder.path(first.journal))).digest,
      (await Experiment.report(report.journal)).digest,
    ]).toEqual([first.digest, report.digest]);
  });

  test('are checked against the gold and the agents by --rescore too', async () => {
    const { folder } = await scoring('(match exact)', [['Lima', 'Rome']]);
    folder.write({
      'number.sexpr': '(experiment (scorer n (match number)))',
      'each.sexpr': '(experiment (scorer n (match exact) (each Z)))',
    });
    expect(await folder.cli('report latest --rescore number.sexpr')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is not a number'),
    });
    expect(await folder.cli('report latest --rescore each.sexpr')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no agent "Z"'),
    });
  });

  test('leave a formula as text in trials.csv', async () => {
    const { report } = await scoring('(match exact)', [
      ['=1+1', 2],
      ['@x,"y"', 2],
      ['-5', 2],
    ]);
    expect(
      parse(readFileSync(join(report.journal, 'trials.csv')), { columns: true }).map(({ output }) => output),
    ).toEqual(["'=1+1", `'@x,"y"`, '-5']);
  });
});

test.each([
  [experiment('(compare single vot)'), 'Choose from: single'],
  [experiment('(variant v (plan "vote.sexpr") (set (sample 2)))'), 'Did you mean "samples"?'],
  [experiment('(variant v (plan "gone.sexpr"))'), 'Cannot read gone.sexpr'],
  [experiment('(variant v (plan "vote.sexpr") (oracle X))'), 'There is no agent "X"'],
  [experiment('', '(scorer s (judge test "{{ draft }}"))'), 'no variable "draft"'],
  [experiment('', '(scorer s (match exact) (extract "("))'), 'not a JavaScript regular expression'],
  [SINGLE, 'This is a plan, not an experiment'],
])('a bad experiment is refused before any call (%#)', async (text, message) => {
  const folder = study({ ...FILES, 'study.sexpr': text });
  await expect(sweep(folder)).rejects.toThrow(message);
  expect(existsSync(folder.path('journal'))).toBe(false);
});

test('the worked study runs with no model installed', async () => {
  const { comparisons, variants } = (
    await study().cli(['sweep', join(ROOT, 'examples/voting/study.sexpr'), '--json'])
  ).json();
  expect(comparisons.map(({ variant, pAdjusted }) => [variant, pAdjusted < 0.05])).toEqual([['refine', true]]);
  expect(variants[1].scores.correct.atEqualCost).toMatchObject({
    k: expect.closeTo(3.2, 1),
    p: expect.closeTo(0.065, 3),
  });
});

test.each(['', ...READY_PLANS.plain])('init writes a study that runs, from "%s"', async (from) => {
  const folder = study();
  await folder.cli(from ? `init --from ${from}` : 'init');
  expect(await sweep(folder, { limitRows: 1 })).toMatchObject({ status: 'completed', problems: [] });
});
