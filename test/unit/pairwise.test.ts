// A pair of variants has one verdict, whichever comes first and whichever is `against`.
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { hook, promptOf } from '../support/study.ts';
import { experiment, jsonl, planAsking, range } from '../support/sweeps.ts';

const verdictOf = (winner) => hook(`({ seed }) => JSON.stringify({ reason: 'So.', winner: ${winner} })`);
const SEEDED = verdictOf("['first', 'second', 'tie'][seed % 3]");
const refusing = (request) => (promptOf(request) === 'refuse' ? { refusal: 'No.' } : promptOf(request));

const paired = ({ rows, judge = SEEDED, against = 'a', order = 'a b', more = '' }) =>
  experiment(
    `(dataset "d.jsonl") ${order.replace(/\w/g, '(variant $& (plan "$&.sexpr"))')}
     (scorer better (pairwise "function:judge.mjs" "{{ first }} | {{ second }}") (against ${against})) ${more}`,
    {
      'd.jsonl': jsonl(rows),
      'a.sexpr': planAsking('{{ input.a }}'),
      'b.sexpr': planAsking('{{ input.b }}'),
      'judge.mjs': judge,
      'long.mjs': hook('({ output }) => output.length > 1'),
    },
  );
const ARRANGEMENTS = ['a', 'b'].flatMap((against) => ['a b', 'b a'].map((order) => ({ against, order })));
const MIXED = range(30, (n) => ({ a: `x${n % 4}`, b: `x${n % 3}`, topic: n % 2, passage: n % 10 }));

test.each(ARRANGEMENTS)('equal variants that are each refused on their own third do not differ: %j', async (how) => {
  const rows = range(30, (n) => ({ a: n % 3 === 0 ? 'refuse' : 'x', b: n % 3 === 1 ? 'refuse' : 'y' }));
  const { variants, comparisons, journal } = await paired({ rows, judge: verdictOf("'tie'"), ...how }).sweep(refusing);
  expect([variants.map(({ scores }) => scores.better.mean), comparisons]).toMatchObject([
    [0.5, 0.5],
    [{ difference: 0, p: 1 }],
  ]);
  expect((await Experiment.replay(journal)).reproduced).toBe(true);
});

test('two trials that both failed tie', async () => {
  const { lines } = await paired({ rows: [{ a: 'refuse', b: 'refuse' }] }).sweep(refusing);
  expect(lines.map((line) => line['score.better'])).toEqual([0.5, 0.5]);
});

test('a judge that goes by its seed gives each row one verdict in every arrangement', async () => {
  const leads = [];
  for (const how of ARRANGEMENTS) {
    const { lines, comparisons } = await paired({ rows: MIXED, ...how }).sweep();
    const scoresOf = (name) => lines.filter(({ variant }) => variant === name).map((line) => line['score.better']);
    leads.push([comparisons[0].p, ...scoresOf('b').map((score, row) => score - scoresOf('a')[row])]);
  }
  expect(new Set(leads[0]).size).toBeGreaterThan(3);
  expect(leads).toEqual(ARRANGEMENTS.map(() => leads[0]));
});

test.each([
  ['', MIXED],
  ['(repeats 2)', MIXED],
  ['(cluster passage)', MIXED],
  ['', [...MIXED, { a: 'down', b: 'x' }]],
])('a win rate and its difference from a half have one interval: "%s", case %#', async (more, rows) => {
  const model = (request) => (promptOf(request) === 'down' ? Promise.reject(new Error('down')) : promptOf(request));
  const { variants, comparisons } = await paired({ rows, more }).sweep(model);
  expect(variants[1].scores.better.interval).toEqual(
    comparisons[0].interval.map((end) => expect.closeTo(end + 0.5, 10)),
  );
});

test('a rival that is unfinished takes away only the pairwise score', async () => {
  const model = (request) => (promptOf(request) === 'down' ? Promise.reject(new Error('down')) : promptOf(request));
  const { lines } = await paired({
    rows: [{ a: 'down', b: 'xx' }],
    more: '(scorer long (score-file "long.mjs"))',
  }).sweep(model);
  expect(lines[1]).toMatchObject({ reason: 'rival_unfinished', 'score.better': null, 'score.long': 1 });
});

test('a verdict that the correction takes away stands beside the corrected interval', async () => {
  const user = paired({
    rows: range(30, (n) => ({ a: 'x', b: n < 5 ? 'xx' : 'y' })),
    judge: verdictOf("'tie'"),
    more: '(scorer long (score-file "long.mjs"))',
  });
  await user.sweep();
  expect((await user.cli('report latest')).stdout).toMatch(
    /b does not differ clearly from a: \+0\.167 \(-0\.\d+ to .*p = 0\.0507\. That is with Holm's correction for 2 comparisons\. Alone, it has 0\.\d+ to 0\.\d+ and p = 0\.0253/,
  );
});
