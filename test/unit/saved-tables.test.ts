import { Experiment } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { BY_NUMBER, readFixture, readGolds, readRows } from '../support/datasets.ts';
import { promptOf } from '../support/study.ts';
import { experiment, ONE, planAsking, range } from '../support/sweeps.ts';

describe('quotes', () => {
  const readQuestions = async (content, option = '') =>
    (await readRows('d.tsv', { content, options: `(gold a) ${option}` })).map(({ input }) => input.q);

  test('a TSV cell that opens a quote takes no other row with it', async () => {
    expect(await readGolds('open-quote.tsv')).toEqual(['4', '12', '7', '4', '9', '24']);
  });

  const BOTH_WAYS = 'q\ta\n"Open\t1\nA 9"\t2\n';
  test.each([
    ['plain, with a quote that never closes', 'q\ta\n"Open\t1\nNext\t2\n', ['"Open', 'Next']],
    ['plain, with quoted speech', 'q\ta\n"Hi" she said\t1\n"Bye"\t2\n', ['"Hi" she said', '"Bye"']],
    ['plain, far down', `q\ta\n"Hi"\t1\n${'x\t1\n'.repeat(2000)}9" nail\t2\n`, ['"Hi"'], '(limit 1)'],
    ['plain, with no header', '"Open\t1\nNext\t2\n', ['"Open', 'Next'], '(columns q a)'],
    ["Excel's, with a comma", 'q\ta\r\n"Yes, no"\t1\r\n', ['Yes, no']],
    ["Excel's, with quotes", 'q\ta\r\n"A 9"" nail"\t1\r\n"""Hi"""\t2\r\n', ['A 9" nail', '"Hi"']],
    ["Excel's, with two lines", 'q\ta\r\n"Two\nlines"\t1\r\n', ['Two\nlines']],
    ["Excel's, edited by hand", 'q\ta\n"Say ""hi"""\t1\nA 9" nail\t2\n', ['Say "hi"', 'A 9" nail']],
    ['declared as plain', BOTH_WAYS, ['"Open', 'A 9"'], '(quoted false)'],
    ['declared as quoted', BOTH_WAYS, ['Open\t1\nA 9'], '(quoted true)'],
  ])('a TSV file is read as it was written: %s', async (_, content, questions, option = '') => {
    expect(await readQuestions(content, option)).toEqual(questions);
  });

  test('a TSV file that is whole with and without quoting is refused', async () => {
    await expect(readQuestions(BOTH_WAYS)).rejects.toThrow(/d\.tsv:2: .*\(quoted true\).*\(quoted false\)/);
  });

  test.each([
    ['q,answer\n"Open,1\nNext,2\nA 9" nail,3\n', 'd.csv:2: a quote in this row is never closed'],
    ['q,answer\n"Say \\"hi\\"",1\n', 'd.csv:2: a quote in this row is escaped with a backslash'],
  ])('a broken quote in the CSV file %j is refused', async (content, message) => {
    await expect(readRows('d.csv', { content })).rejects.toThrow(message);
  });
});

describe('layouts', () => {
  const CLEAN = [
    { gold: '5', input: { question: 'What is 2 + 3?' } },
    { gold: '8', input: { question: 'What is 4 + 4?' } },
  ];
  const BODY = 'What is 2 + 3?,5\nWhat is 4 + 4?,8\n';
  const TABLE = `question,answer\n${BODY}`;
  const LAYOUTS = [
    ['a title', readFixture('title-row.csv')],
    ['a title with no blank line', `Sums for the pilot\n${TABLE}`],
    ['notes', `Sums\nExported,2024-05-01\n\n${TABLE}`],
    ['comments', `# Made by hand, in May\n${TABLE}`],
    ['semicolons', TABLE.replaceAll(',', ';')],
    ['semicolons and a title', `Sums, first try;\n;\n${TABLE.replaceAll(',', ';')}`],
    ['tabs', TABLE.replaceAll(',', '\t')],
    ['spaces after the commas', '"question", "answer"\nWhat is 2 + 3?, 5\nWhat is 4 + 4?, "8"\n'],
    ['bars', TABLE.replaceAll(',', '|')],
    ['a sep= line', `\ufeffsep=;\r\n${TABLE.replaceAll(',', ';')}`],
    ['a total', `${TABLE},\nTotal,13\n`],
  ];

  test.each([...LAYOUTS, ['a title that is a column too', `Answer\n${TABLE}`]])(
    "a table with %s gives the clean file's rows",
    async (_, content) => {
      expect(await readRows('d.csv', { content })).toEqual(CLEAN);
    },
  );

  test.each(LAYOUTS)('a table with %s is read though the study names no column', async (_, content) => {
    expect((await readRows('d.csv', { content, options: '' })).map(({ input }) => input)).toEqual(
      CLEAN.map(({ gold, input }) => ({ ...input, answer: gold })),
    );
  });

  test.each([BODY.replaceAll(',', ';'), `Sums,\n,\n${BODY}`])('the table %j needs no header', async (content) => {
    expect(await readRows('d.csv', { content, options: '(columns question answer) (gold answer)' })).toEqual(CLEAN);
  });

  test('one column keeps the semicolons in its cells', async () => {
    const rows = await readRows('d.csv', { content: 'code\nx = 1; y = 2\nprint(x)\n', options: '' });
    expect(rows.map(({ input }) => input.code)).toEqual(['x = 1; y = 2', 'print(x)']);
  });

  test('commas in the cells of a table of semicolons do not make its header a title', async () => {
    const rows = await readRows('d.csv', { content: 'q;a\nred, green;x\nblue, white;y\n', options: '' });
    expect(rows.map(({ input }) => input.q)).toEqual(['red, green', 'blue, white']);
  });

  test.each(['check', 'sweep --model test'])('%s says once that a total is left out', async (command) => {
    const user = experiment(`(dataset "d.csv" (gold a)) ${ONE} ${BY_NUMBER}`, { 'd.csv': 'q,a\nx,1\ny,3\nTotal,4\n' });
    const { code, stdout, stderr } = await user.cli(`${command} study.sexpr`);
    expect([code, (stdout + stderr).match(/is left out: \S+/g)]).toEqual([0, ['is left out: d.csv:4.']]);
  });

  test('a row named Total that is not the last is a row', async () => {
    expect(await readGolds('d.csv', { content: 'word,answer\ncat,3\nTotal,3\ndog,3\n' })).toHaveLength(3);
  });

  test.each([
    ['Half of 3?;1,5\n', '(columns q a)', /d\.csv:1: .*\(delimiter ","\) or \(delimiter ";"\)/],
    ['word,\napple,red\npear,green\n', '', /d\.csv:2: this may be the header below a title/],
    ['cat,noun\nanswer,verb\n', '(gold answer)', /d\.csv:2: .*what is above it may be rows/],
    [`${TABLE}Total,99\n`, '', /d\.csv:4: .*do not add up/],
    [`${TABLE},\nSource: a book,\n`, '', /d\.csv:5: this may be a note below the table/],
    ['sep=;\nq;a\nx;1;2\n', '', /d\.csv:3: this row has 3 cells/],
  ])('the table %j is refused as ambiguous', async (content, options, message) => {
    await expect(readRows('d.csv', { content, options })).rejects.toThrow(message);
  });
});

describe('numbers', () => {
  const readNumbers = (delimiter, cells, option = '', more = BY_NUMBER) =>
    readGolds(delimiter === '\t' ? 'd.tsv' : 'd.csv', {
      content: ['q', ...cells]
        .map((cell, at) => (at === 0 ? `q${delimiter}answer` : `Q${delimiter}"${cell}"`))
        .join('\n'),
      options: `(gold answer) ${option}`,
      more,
    });

  test('one decimal comma shows what the others are', async () => {
    expect((await readGolds('semicolons.csv')).map(Number)).toEqual([3.125, 1.25, 1250.5]);
  });

  test.each([
    [';', ['1.250', '1.250,5', '1 250,5', '-0,125', '1,5E-03'], ['1250', '1250.5', '1250.5', '-0.125', '1.5E-03']],
    [';', ['3,125 kg', '12,50 €'], ['3.125 kg', '12.50 €']],
    [';', ['3.125', '0.5'], ['3.125', '0.5']],
    [';', ['3,125'], ['3.125'], '(decimal ",")'],
    [';', ['3,125'], ['3,125'], '(decimal ".")'],
    ['\t', ['3,125', '2,5'], ['3.125', '2.5']],
    ['\t', ['3.125'], ['3.125']],
    ['\t', ['2,125', '18', '276,000'], ['2,125', '18', '276,000']],
    [',', ['3,125', '2,5'], ['3.125', '2.5']],
    [',', ['1,250', '7'], ['1,250', '7']],
    [',', ['(7)', '($1,250.50)', '3'], ['-7', '-$1,250.50', '3']],
    [',', ['(1)', '(2)'], ['(1)', '(2)']],
  ])('between %j, the golds %j are %j', async (delimiter, cells, golds, option = '') => {
    expect(await readNumbers(delimiter, cells, option)).toEqual(golds);
  });

  test.each([
    [';', ['3,125', '7'], ''],
    [';', ['3,125'], '(delimiter ";")'],
    [';', ['3.125'], ''],
    [';', ['3,125', '1,5', '2.5'], ''],
    ['\t', ['3,125', '7'], ''],
  ])('between %j, the golds %j %s are ambiguous', async (delimiter, cells, option) => {
    await expect(readNumbers(delimiter, cells, option)).rejects.toThrow(/:2: "3.125" in answer may be 3\.125 or 3125/);
  });

  test('a row beyond the limit still shows the decimal mark', async () => {
    expect(await readNumbers(';', [...range(2000, () => '3,125'), '0,5'], '(limit 1)')).toEqual(['3.125']);
  });

  test('a gold like 1,3 that is matched as text stays a list between commas', async () => {
    expect(await readNumbers(',', ['1,3', '2'], '', '(scorer right (match exact))')).toEqual(['1,3', '2']);
  });

  test('another column shows the decimal mark, and ids and text stay as they are', async () => {
    const content = 'id;q;weight;answer\n1.100;1,5;0,5;3,125\n1.200;Why?;2;4\n';
    expect((await readRows('d.csv', { content, options: '(gold answer) (id id)' }))[0]).toEqual({
      gold: '3.125',
      input: { id: '1.100', q: '1,5', weight: '0.5' },
    });
  });

  test.each([
    ['o.csv', 'My marks;;;\n;;;\nVariant;Row;Scorer;Score\none;1;right;0,125\none;2;right;0,5\n'],
    ['o.tsv', 'variant\trow\tscorer\tscore\tnote\none\t1\tright\t0,125\t"Open\none\t2.0\tright\t0.5\t\n'],
    [
      'o.json',
      `[${[0.125, 0.5].map((n, at) => `{"variant":"one","row":${at + 1},"scorer":"right","score":${n},"note":NaN}`)}]`,
    ],
  ])('the overrides in %s are read as a dataset is', async (name, content) => {
    const body = `(dataset "d.csv" (gold a)) ${ONE} ${BY_NUMBER}`;
    const files = {
      'd.csv': 'q,a\nx,1\ny,2',
      [name]: content,
      'again.sexpr': `(experiment ${body} (overrides "${name}"))`,
    };
    const user = experiment(body, files);
    const { journal } = await Experiment.report((await user.sweep()).journal, { rescore: user.path('again.sexpr') });
    expect([...Experiment.trials(journal)].map((line) => line['score.right'])).toEqual([0.125, 0.5]);
  });
});

describe("Python's JSON", () => {
  test('NaN is null', async () => {
    expect((await readRows('nan.jsonl')).map(({ gold, input }) => [gold, input.weight])).toEqual([
      [5, null],
      [8, 0.5],
    ]);
  });

  const ROW = '{"q": "Is \\"NaN\\" Infinity? \\\\", "NaN": [NaN, Infinity, -Infinity], "answer": 1}';
  test.each([
    ['d.jsonl', ROW],
    ['d.json', `[${ROW}]`],
    ['d.json', `{"rows": [${ROW}]}`],
  ])('NaN and Infinity are read in %s, but not inside strings (%#)', async (name, content) => {
    expect((await readRows(name, { content }))[0].input).toEqual({
      q: 'Is "NaN" Infinity? \\',
      NaN: [null, 'Infinity', '-Infinity'],
    });
  });
});

describe('one result in every format', () => {
  const sweep = (name, content, prompt, options = '', more = '') =>
    experiment(`(dataset "${name}" ${options}) ${ONE} ${more}`, { [name]: content, 'plan.sexpr': planAsking(prompt) });
  const jsonl = readFixture('pandas.jsonl').toString();
  const FORMATS = [
    ...['pandas.csv', 'pandas.tsv', 'pandas-semicolons.csv', 'pandas-arrays.csv', 'pandas.parquet'].map((name) => [
      name,
      readFixture(name),
    ]),
    ['d.json', `[${jsonl.trim().replaceAll('\n', ',')}]`],
  ];

  test.each(FORMATS)('%s gives the prompts that JSON Lines gives', async (name, content) => {
    const prompt = '{{ input | question }} {{ input.day }}{% if input.hint != blank %} ({{ input.hint }}){% endif %}';
    const run = async (...file) =>
      (await sweep(...file, prompt, '(choices options (shuffle true)) (gold pick)').sweep()).prompts;
    expect(await run(name, content)).toEqual(await run('d.jsonl', jsonl));
  });

  test.each([...FORMATS, ['d.jsonl', jsonl]])('%s gives right answers their score', async (name, content) => {
    const user = sweep(name, content, '{{ input.day }}', '(gold answer)', BY_NUMBER);
    const { lines } = await user.sweep(
      (request) => ['3.125', '0.01', '-7', '1250.5', '12'][promptOf(request).at(-1) - 1],
    );
    expect(lines.map((line) => line['score.right'])).toEqual([1, 1, 1, 1, 0]);
  });

  test.each([
    ['input.x', '', 'input.x != blank'],
    ['input.q and input.x', 'False', 'input.x == "False"'],
    ['input.x == 3', '3', 'input.x == "3"'],
  ])('the condition %s, which would take the cell %j wrongly, is refused', async (condition, cell, cure) => {
    const user = sweep('d.csv', `q,x\nWhy?,${cell}\n`, `Say{% if ${condition} %} more{% endif %}`);
    await expect(user.sweep()).rejects.toThrow(`{% if ${cure} %}`);
  });

  test.each([
    ['d.csv', 'question,x\nWhy?,1\n,2\n', '{{ input | question }}', 'The row 2 of d.csv has no question'],
    ['d.jsonl', '{"q": 1}\n{"q": 2, "x": 3}', '{{ input.x }}', 'The row 1 of d.jsonl has no x'],
  ])(
    'a row of %s that cannot be put to the model is refused, and not scored 0',
    async (name, content, prompt, message) => {
      await expect(sweep(name, content, prompt).sweep()).rejects.toThrow(message);
    },
  );
});

test('a glob that also matches a spreadsheet is refused', async () => {
  const user = experiment(`(dataset "d/*") ${ONE}`, { 'd/a.csv': 'q\nx', 'd/b.xlsx': 'PK', 'd/LICENSE': 'MIT' });
  await expect(user.sweep()).rejects.toThrow(/d\/\* also matches d\/b\.xlsx.*narrow the glob/);
});

test.each(['sum,6', ',6', 'Average,3'])(
  'a last row "%s" that the rows above explain is named as doubtful',
  async (last) => {
    await expect(readGolds('d.csv', { content: `question,answer\nmean,2\nmedian,4\n${last}\n` })).rejects.toThrow(
      /d\.csv:4: .*may be the sum or the mean/,
    );
  },
);

test('a last row named sum that the rows above do not explain is a row', async () => {
  expect(await readGolds('d.csv', { content: 'question,answer\nmean,2\nmedian,4\nsum,7\n' })).toHaveLength(3);
});
