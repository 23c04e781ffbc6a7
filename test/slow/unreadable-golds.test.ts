// Golds that cannot be read are listed at once, or their rows are left out and counted.
import { Experiment } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { eventsOf, hook } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const GOLDS = ['1', 'none', '3', '', '5', 'many', '7', '8'];
const READABLE = [1, 3, 5, 7, 8];
const SKIP = '(unreadable skip)';
const rowsWith = (golds) => jsonl(golds.map((gold, n) => ({ question: `Say ${n + 1}`, gold })));
const numbered = ({ dataset = '', scorer = '', more = '', golds = GOLDS, kind = 'number' } = {}) =>
  experiment(`(dataset "d.jsonl" (gold gold) ${dataset}) ${ONE} (scorer correct (match ${kind}) ${scorer}) ${more}`, {
    'd.jsonl': rowsWith(golds),
    'plan.sexpr': planAsking('{{ input.question }}'),
  });
const idsOf = ({ lines }) => lines.map(({ row }) => row);
const count = (text, part) => text.split(part).length - 1;

test.each(['check', 'sweep'])('%s lists every unreadable gold, with each cause and the cure once', async (command) => {
  const { code, stderr } = await numbered().cli(`${command} study.sexpr`);
  expect(code).toBe(2);
  for (const row of [/d\.jsonl:2: .*"none"/, /d\.jsonl:4: .*blank/, /d\.jsonl:6: "many"/, /In all, 3 golds/])
    expect(stderr).toMatch(row);
  expect([count(stderr, 'is not a number'), count(stderr, SKIP)]).toEqual([1, 1]);
});

test('of very many, fifty are listed and the rest are counted', async () => {
  const { stderr } = await numbered({ golds: range(5000, () => 'none') }).cli('check study.sexpr');
  expect([count(stderr, 'd.jsonl:'), stderr]).toEqual([50, expect.stringMatching(/and 4950 more\nIn all, 5000 golds/)]);
});

describe.each([{ scorer: SKIP }, { dataset: SKIP }])('with %o', (where) => {
  test('check counts the rows that are left out', async () => {
    const user = numbered(where);
    expect((await user.cli('check study.sexpr --json')).json()).toMatchObject({ rows: 5, skippedRows: 3, trials: 5 });
    expect((await user.cli('check study.sexpr')).stdout).toContain('leaves out 3 rows');
  });

  test('no call is made for them, and the journal and the report count them', async () => {
    const user = numbered({ ...where, more: '(scorer other (match contains))' });
    const swept = await user.sweep();
    expect(swept.prompts.toSorted()).toEqual(READABLE.map((n) => `Say ${n}`));
    expect(swept).toMatchObject({ rows: 5, skippedRows: 3, variants: [{ scores: { other: { rows: 5, mean: 1 } } }] });
    expect(eventsOf(swept.journal)[0].skippedRows).toBe(3);
    expect((await user.cli('report latest')).stdout).toContain('leaves out 3 rows');
    user.write({ 'd.jsonl': '' });
    expect(await Experiment.replay(swept.journal, { expect: swept.digest })).toMatchObject({ skippedRows: 3 });
  });
});

test('a gold that only a scorer without the option cannot read is still refused', async () => {
  const { stderr } = await numbered({ kind: 'text', scorer: SKIP, more: '(scorer strict (match number))' }).cli(
    'check study.sexpr',
  );
  expect(stderr).toMatch(/d\.jsonl:2: .*strict.*d\.jsonl:6.*In all, 2 golds/s);
  expect(stderr).not.toContain('d.jsonl:4');
});

test('a study with no row left is refused', async () => {
  await expect(numbered({ dataset: SKIP, golds: ['none', 'many'] }).sweep()).rejects.toThrow(
    /d\.jsonl:1: .*leaves out every row/s,
  );
});

test.each(['', '(sample 6)', '(skip 1) (limit 4)'])(
  'with "%s", the other rows keep their ids and seeds, and none takes the place of one left out',
  async (option) => {
    const places = ({ lines }) => lines.map(({ row, seed }) => ({ row, seed }));
    const mended = await numbered({ dataset: option, golds: range(8, String) }).sweep();
    const skipping = await numbered({ dataset: `${option} ${SKIP}` }).sweep();
    expect(places(skipping)).toEqual(places(mended).filter(({ row }) => READABLE.includes(row)));
    expect(skipping.rows + skipping.skippedRows).toBe(mended.rows);
  },
);

test('the forecast of --limit-rows is for the rows that would run', async () => {
  const swept = await numbered({ dataset: SKIP }).sweep(undefined, { limitRows: 3 });
  expect([idsOf(swept), swept.skippedRows, swept.forecast]).toMatchObject([[1, 3], 1, { rows: 5, calls: 5 }]);
});

test('a fork after the golds are mended pays only for the rows that were left out', async () => {
  const user = numbered({ dataset: SKIP });
  await user.cli('sweep study.sexpr');
  user.write({ 'd.jsonl': rowsWith(range(8, String)) });
  const forked = (await user.cli('fork latest --json')).json();
  expect([forked.rows, forked.skippedRows, forked.paid.calls]).toEqual([8, undefined, 3]);
});

describe('a rescoring whose scorer cannot read some recorded golds', () => {
  async function rescore(body, files = {}) {
    const user = numbered({ kind: 'text', dataset: SKIP });
    const { journal } = await user.sweep();
    user.write({ 'again.sexpr': `(experiment ${body})`, ...files });
    return { user, journal, ...(await user.cli('report latest --rescore again.sexpr --json')) };
  }

  test('lists them', async () => {
    expect((await rescore('(scorer n (match number))')).stderr).toMatch(
      /row 2: .*"none".*row 6: "many".*unreadable skip/s,
    );
  });

  test.each([`(scorer n (match number) ${SKIP})`, `(dataset "d.jsonl" (gold gold) ${SKIP}) (scorer n (match number))`])(
    'leaves them out under %s',
    async (body) => {
      const { user, json, journal } = await rescore(body);
      expect(json()).toMatchObject({
        status: 'completed',
        rows: 5,
        skippedRows: 3,
        variants: [{ trials: 5, scores: { n: { rows: 5, mean: 1, missing: 0, range: [1, 1] } } }],
      });
      const own = user.path(json().journal);
      expect(idsOf({ lines: [...Experiment.trials(own)] })).toEqual(READABLE);
      await Experiment.verify(journal);
      await Experiment.replay(own, { expect: json().digest });
      expect((await user.cli(['view', own, '--out', 'page.html'])).code).toBe(0);
    },
  );

  test('refuses to override a score of one', async () => {
    const files = { 'mine.csv': 'variant,row,scorer,score\none,2,n,1\n' };
    const { stderr } = await rescore(`(scorer n (match number) ${SKIP}) (overrides "mine.csv")`, files);
    expect(stderr).toContain('leaves that row out');
  });
});

describe('golds that name no choice', () => {
  const choosing = (golds, option = '') =>
    experiment(`(dataset "d.jsonl" (gold gold) (choices options) ${option}) ${ONE} (scorer correct (match choice))`, {
      'd.jsonl': jsonl(golds.map((gold, n) => ({ question: `Q${n}`, options: ['red', 'blue'], gold }))),
    });

  test('are listed at once, or left out', async () => {
    const golds = ['A', 'E', 'B', ''];
    await expect(choosing(golds).sweep()).rejects.toThrow(/d\.jsonl:2: .*"E".*d\.jsonl:4: ""/s);
    expect(idsOf(await choosing(golds, SKIP).sweep())).toEqual([1, 3]);
  });

  test('are not left out quietly where the places may count from 1', async () => {
    await expect(choosing([1, 2, 1], SKIP).sweep()).rejects.toThrow('(gold-is place-from-1)');
  });
});

test('an optimisation splits the rows that are left', async () => {
  const user = numbered({
    dataset: SKIP,
    more: '(optimize correct (split (feedback 0) (selection 3) (test 2)) (generations 1) (children 1) (vary word "a" "b"))',
  });
  user.write({
    'plan.sexpr': `(system (params (word "a")) (model default "function:echo.mjs") (entry A)
      (agent A (role worker) (prompt "{{ params.word }} {{ input.question }}")))`,
    'echo.mjs': hook('({ messages }) => messages[0].content'),
  });
  const { json, stderr } = await user.cli('optimize study.sexpr --json');
  expect(json(), stderr).toMatchObject({ status: 'completed', skippedRows: 3, test: { rows: 2 } });
  expect((await user.cli('report latest')).stdout).toContain('leaves out 3 rows');
});
