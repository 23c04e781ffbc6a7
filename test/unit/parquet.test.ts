import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readFixture, readGolds, readRows } from '../support/datasets.ts';
import { hook, promptOf } from '../support/study.ts';
import { experiment, ONE, planAsking } from '../support/sweeps.ts';

test.each([
  ['float32.parquet', [0.01, 12.3]],
  ['decimal.parquet', [1234.35]],
])('%s has the golds that its writer meant', async (name, golds) => {
  expect(await readGolds(name)).toEqual(golds);
});

test('each type keeps its value, also in lists, structs and maps', async () => {
  expect((await readRows('numbers.parquet', { options: '' }))[0].input).toEqual({
    half: 0.1,
    list: [
      [0.1, null],
      [1e-7, 343126.125],
    ],
    struct: { f: 0.7, d: [-0.07] },
    map: { k: 0.3 },
    small: -100,
    long: '12345678901234567.891',
    double: 0.009999999776482582,
    odd: [null, '-Infinity'],
    time: '09:30:00',
    text: 'café',
  });
});

test("pandas's index is no column", async () => {
  expect(Object.keys((await readRows('pandas.parquet'))[0].input)).toEqual([
    'question',
    'options',
    'hint',
    'day',
    'pick',
  ]);
});

test('a page that fails its checksum is refused', async () => {
  await expect(readRows('damaged.parquet')).rejects.toThrow('a page of the column "question" fails its checksum');
});

test('a row past the limit is refused', async () => {
  await expect(readRows('large-row.parquet', { options: '' })).rejects.toThrow(
    'large-row.parquet, row 2: this row is larger than the limit of 16 MB',
  );
});

describe('class labels', () => {
  const readClasses = (options, setup) => readRows('classes.parquet', { options, ...setup });
  const readClassGolds = (options, setup) => readGolds('classes.parquet', { options, ...setup });

  test.each([
    ['text', ['negative', 'positive'], 1],
    ['exact', ['0', '1'], 1],
    ['number', ['0', '1'], 1],
    ['text', ['positive', '0'], 0],
  ])('with (match %s), the replies %j score %d', async (kind, [dull, fine], mean) => {
    const user = experiment(`(dataset "d.parquet" (gold label)) ${ONE} (scorer right (match ${kind}))`, {
      'd.parquet': readFixture('class-labels.parquet'),
    });
    const { variants } = await user.sweep((request) => (promptOf(request).includes('dull') ? dull : fine));
    expect(variants[0].scores.right.mean).toBe(mean);
  });

  test('a split whose labels are withheld is refused', async () => {
    await expect(readRows('withheld-labels.parquet', { options: '(gold label)' })).rejects.toThrow(
      'this split has no labels',
    );
  });

  test('a row whose label is withheld is refused with the filter that leaves it out', async () => {
    await expect(readClasses('(gold mood)')).rejects.toThrow(/row 2: .*\(where mood sad glad\)/);
  });

  test.each(['sad glad', '0 1'])('(where mood %s) keeps the rows that have a label', async (values) => {
    expect(await readClassGolds(`(gold mood) (where mood ${values})`)).toEqual([
      ['glad', 1],
      ['sad', 0],
    ]);
  });

  test('the input has their names, also in lists and structs', async () => {
    expect((await readClasses(''))[1].input).toMatchObject({
      topic: 'art',
      mood: null,
      tags: ['verb'],
      spans: [{ kind: 'place' }],
    });
  });

  test('a list of them is a gold by its names and by its numbers', async () => {
    expect((await readClassGolds('(gold tags)'))[0]).toEqual([
      ['noun', 'verb'],
      [0, 1],
    ]);
  });

  test("a number is not accepted where it could be another class's name", async () => {
    expect(await readClassGolds('(gold stars)')).toEqual(['1 star', '2 stars', '2 stars']);
  });

  test("with choices, the class's name decides where its number is the text of another choice", async () => {
    expect(await readClassGolds('(choices options) (gold letter)')).toEqual(['A', 'B', 'A']);
  });

  test('with choices, a withheld label is refused', async () => {
    await expect(readClasses('(choices options) (gold mood)')).rejects.toThrow(/row 2: .*withheld/);
  });

  test('a hook is handed numbers, and a column that it keeps has its names', async () => {
    const files = { 'map.mjs': hook('({ topic, letter }) => ({ topic, letter: letter + 10 })') };
    expect((await readClasses('(map-file "map.mjs") (gold topic)', { files }))[0]).toEqual({
      gold: ['sport', 0],
      input: { letter: 10 },
    });
  });

  test("a scorer's labels stay numbers", async () => {
    const user = experiment(`(dataset "d.parquet") ${ONE} (scorer s (score-file "s.mjs") (labels label))`, {
      'd.parquet': readFixture('class-labels.parquet'),
      's.mjs': hook("({ input }) => input.question.includes('fine')"),
    });
    const rows = readFileSync(join((await user.sweep()).journal, 'rows.jsonl'), 'utf8')
      .trim()
      .split('\n');
    expect(rows.map((row) => JSON.parse(row).hidden.label)).toEqual([0, 1]);
  });

  test('a shot shows the name alone', async () => {
    const files = { 'dev.parquet': readFixture('class-labels.parquet') };
    const [{ input }] = await readRows('d.csv', {
      content: 'question,label\nSo-so.,x',
      options: '(gold label) (shots 2 "dev.parquet")',
      files,
    });
    expect(input.shots.map(({ gold }) => gold).sort()).toEqual(['negative', 'positive']);
  });
});

describe('bytes', () => {
  test.each([
    ['(gold answer)', /input\.image holds files.*\(hide image\)/],
    ['(gold image)', /row 1: the gold column "image" holds bytes/],
    ['(map-file "map.mjs")', /row 1: the column "file" is not a PNG/],
  ])('are refused with %s', async (options, message) => {
    const files = { 'map.mjs': hook('() => ({ file: Buffer.from([255]) })') };
    await expect(readRows('images.parquet', { options, files })).rejects.toThrow(message);
  });

  test.each([
    ['images.parquet', '(hide image answer)', 'What colour is this?'],
    ['images.parquet', '(map-file "map.mjs")', 'What colour is this?'],
    ['large-bytes.parquet', '(hide clip)', 'Short'],
  ])('do not stop a study of %s that leaves them out with %s', async (name, options, question) => {
    const files = { 'map.mjs': hook('({ question }) => ({ question })') };
    expect((await readRows(name, { options, files }))[0].input).toEqual({ question });
  });

  test('are not shown to a judge', async () => {
    const more = '(scorer s (judge test "{{ input.image }} {{ output }}"))';
    const files = { 'plan.sexpr': planAsking('{{ input.question }}') };
    await expect(readRows('images.parquet', { options: '(hide image)', more, files })).rejects.toThrow(
      'input.image, which is a file',
    );
  });
});
