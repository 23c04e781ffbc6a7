import { parquetWriteBuffer } from 'hyparquet-writer';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { hook, promptOf, ROOT } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const makeTrialInputs = async (dataset, files, options) => {
  const { lines } = await experiment(`(dataset ${dataset}) ${ONE}`, files).sweep(promptOf, options);
  return lines.map(({ row, gold, output }) => ({ row, gold, input: JSON.parse(output) }));
};

test('a glob reads tables with no header in sorted order, and names each row by its file', async () => {
  const files = { 'd/b.csv': 'Why?,x\n', 'd/a.csv': '\ufeffWho?,y\r\n\r\nHow?,z\r\n', 'd/README.md': 'no rows' };
  expect(await makeTrialInputs('"d/*" (columns q a) (gold a)', files)).toEqual([
    { row: 'a/1', gold: 'y', input: { q: 'Who?', file: 'a' } },
    { row: 'a/2', gold: 'z', input: { q: 'How?', file: 'a' } },
    { row: 'b/1', gold: 'x', input: { q: 'Why?', file: 'b' } },
  ]);
  const twins = await makeTrialInputs('"*/test.jsonl"', { 'en/test.jsonl': '{}', 'fr/test.jsonl': '{}' });
  expect(twins.map(({ row }) => row)).toEqual(['en/test/1', 'fr/test/1']);
});

test('rows are found inside an object, columns by a dotted path, and long numbers keep their digits', async () => {
  const row =
    '{"n":12345678901234567890,"s":"\\"12345678901234567890","answer":{"text":"x","kind":"k"},"a.b":1,"a":{"b":2}}';
  const input = { n: '12345678901234567890', s: '"12345678901234567890', answer: { kind: 'k' }, a: { b: 2 } };
  const options = '(gold answer.text) (hide a.b)';
  const expected = [{ row: 1, gold: 'x', input }];
  expect(
    await makeTrialInputs(`"d.json" ${options}`, { 'd.json': `{"canary":"c","tags":[1],"examples":[${row}]}` }),
  ).toEqual(expected);
  expect(
    await makeTrialInputs(`"d.json" (rows-at data.test) ${options}`, { 'd.json': `{"data":{"test":[${row}]}}` }),
  ).toEqual(expected);
});

test('Parquet gives plain values', async () => {
  const columnData = [
    { name: 'big', data: [2n ** 62n, 7n], type: 'INT64' },
    { name: 'when', data: [new Date(0), null] },
    { name: 'q', data: ['é', 'b'] },
  ];
  const rows = await makeTrialInputs('"d.parquet"', {
    'd.parquet': Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 1 })),
  });
  expect(rows.map(({ input }) => input)).toEqual([
    { big: '4611686018427387904', when: '1970-01-01T00:00:00.000Z', q: 'é' },
    { big: 7, when: null, q: 'b' },
  ]);
});

test("Parquet's lists and structs, as PyArrow writes them, are read whole", async () => {
  const rows = await makeTrialInputs(`"${ROOT}test/fixtures/nested.parquet" (gold answer)`);
  expect(rows.map(({ input }) => input.m)).toEqual([{ x: [1, 2], y: 'p' }, null, { x: [], y: null }]);
});

test('where and map-file choose rows, which keep their ids', async () => {
  const files = {
    'd.jsonl': jsonl([{ k: 'a' }, { k: 'drop' }, { k: 'two' }, { k: 'A ' }]),
    'map.mjs': hook("({ k }) => (k === 'drop' ? null : k === 'two' ? [{ k: 'b' }, { k: 'c' }] : { k })"),
  };
  const rows = await makeTrialInputs('"d.jsonl" (map-file "map.mjs") (where k a c)', files);
  expect(rows.map(({ row }) => row)).toEqual([1, '3.2', 4]);
});

test('a larger sample holds a smaller one, and another seed draws another', async () => {
  const files = { 'd.jsonl': jsonl(range(200, (n) => ({ n }))) };
  const ids = async (size, options) =>
    (await makeTrialInputs(`"d.jsonl" (sample ${size})`, files, options)).map(({ row }) => row);
  const [small, large] = [await ids(5), await ids(20)];
  expect([small.length, large.length]).toEqual([5, 20]);
  expect(large).toEqual(expect.arrayContaining(small));
  expect(await ids(20, { limitRows: 5 })).toEqual(small);
  expect(await ids(5, { seed: 1 })).not.toEqual(small);
});

test('with shuffled choices, always answering A scores about one in four, and a perfect model 1', async () => {
  const user = experiment(
    `(dataset "d.csv" (choices A B C D (shuffle true)) (gold answer)) ${ONE} (scorer right (match choice))`,
    {
      'd.csv': `question,A,B,C,D,answer\n${range(300, (n) => `Q${n},right,w1,w2,w3,A`).join('\n')}`,
      'plan.sexpr': planAsking('{{ input | question }}'),
    },
  );
  const { mean } = (await user.sweep(() => 'A')).variants[0].scores.right;
  expect(Math.abs(mean - 0.25)).toBeLessThan(0.07);
  const perfect = await user.sweep((request) => `Answer: ${/^(.)\. right$/m.exec(promptOf(request))[1]}`, {
    limitRows: 40,
  });
  expect(perfect.variants[0].scores.right.mean).toBe(1);
  expect(perfect.prompts.toSorted()[0]).toMatch(/^Q0\n\nA\. \w+\nB\. \w+\nC\. \w+\nD\. \w+$/);
  expect((await Experiment.replay(perfect.journal)).digest).toBe(perfect.digest);
});

test.each([
  ['a label', 'c', [{ c: ['x', 'y'], g: '(b)' }], ['B']],
  [
    'a place',
    'c',
    [
      { c: ['1', '0'], g: 0 },
      { c: ['x', 'y'], g: 1 },
    ],
    ['A', 'B'],
  ],
  [
    'a text',
    'c',
    [
      { c: ['1', '0'], g: '0' },
      { c: ['x', 'y'], g: 'x' },
    ],
    ['B', 'A'],
  ],
  ['a place from 1', 'c (gold-is place-from-1)', [{ c: ['x', 'y'], g: 1 }], ['A']],
  [
    "the file's own label",
    'c.text',
    [
      { c: { text: ['x', 'y'], label: ['1', '2'] }, g: '1' },
      { c: { text: ['x', 'y'], label: ['A', 'B'] }, g: 'B' },
    ],
    ['A', 'B'],
  ],
  ['a label after a blank choice', 'A B C', [{ A: 'x', B: '', C: 'y', g: 'C' }], ['B']],
  ['a text that stands twice', 'c', [{ c: ['x', 'y', 'x'], g: 'A' }], [['A', 'C']]],
])('the gold may be %s', async (_, choices, rows, golds) => {
  const read = await makeTrialInputs(`"d.jsonl" (choices ${choices}) (gold g)`, { 'd.jsonl': jsonl(rows) });
  expect(read.map(({ gold }) => gold)).toEqual(golds);
});

test('no gold, hidden or label column reaches a prompt, but the gold of shots from another file', async () => {
  const row = (q) => ({
    q,
    Answer: `gold-${q}`,
    meta: { why: `secret-${q}` },
    steps: [{ hint: `secret-${q}` }],
    label: 0.125,
  });
  const user = experiment(
    `(dataset "test.jsonl" (gold answer) (hide meta.why steps.hint) (shots 2 "dev.jsonl")) ${ONE} (by meta.why)
     (scorer seen (score-file "seen.mjs") (labels label))`,
    {
      'test.jsonl': jsonl(['t1', 'both'].map(row)),
      'dev.jsonl': jsonl(['d1', 'd2', 'both'].map(row)),
      'seen.mjs': hook('({ input }) => ({ score: 1, reason: [input.meta.why, input.label].join() })'),
    },
  );
  const { prompts, lines } = await user.sweep();
  expect(prompts.join()).not.toMatch(/secret|0\.125|gold-t1/);
  expect(
    JSON.parse(lines[1].output)
      .shots.map(({ gold, answer }) => gold + answer)
      .sort(),
  ).toEqual(['gold-d1gold-d1', 'gold-d2gold-d2']);
  expect(lines[0]).toMatchObject({ 'reason.seen': 'secret-t1,', 'input.meta.why': 'secret-t1' });
});

test('check warns of a right choice that never moves, and looks into inner plans', async () => {
  const user = experiment(`(dataset "d.csv" (choices right wrong) (gold right)) ${ONE}`, {
    'd.csv': `question,right,wrong\n${range(5, (n) => `Q${n},x,y`).join('\n')}`,
    'plan.sexpr': '(system (entry P) (agent P (role plan) (plan "inner.sexpr")))',
    'inner.sexpr': planAsking('{{ input.qestion }}'),
  });
  const { stderr } = await user.cli('check study.sexpr');
  for (const text of ['right choice is A in every row', 'No prompt of one shows these', 'No row gives input.qestion'])
    expect(stderr).toContain(text);
});

const TABLE = 'q,a,k\nWho?,1,x\nWhy?,2,y\n';
test.each([
  ['"d.csv" (gold a)', '', /d\.csv:1: .*looks like data.*\(columns NAME…\)/, 'Who is it?,1,x\nWhy?,2,y\n'],
  ['"d.csv" (columns q a k)', '', /d\.csv:1: .*title above the table/, 'Results,,\nWho?,1,x\n'],
  ['"d.csv" (columns q a k)', '', /d\.csv:1: .*header of its own/],
  ['"d.csv" (columns q a)', '', /d\.csv:1: this row has 3 cells, and \(columns …\) names 2/, 'Who?,1,x\n'],
  ['"d.csv" (rows-at x)', '', /study\.sexpr:1:\d+: .*for a \.json file/],
  ['"none/*.csv"', '', /No file of rows matches none/],
  ['"d.parquet"', '', /Cannot read d\.parquet as Parquet/],
  ['"two.json"', '', /two\.json:1: .*several lists.*rows-at.*train, test/],
  ['"two.json" (rows-at tset)', '', /no list at "tset". Did you mean "test"/],
  ['"d.csv" (hide kk)', '', /\(hide kk\): no row of d\.csv .*Did you mean "k"/],
  ['"d.csv" (where k x z)', '', /no row of d\.csv has the value "z"/],
  ['"d.csv" (where kind x)', '', /has no column "kind"/],
  ['"d.csv" (where k)', '', /study\.sexpr:1:\d+: .*\(where COLUMN VALUE…\)/],
  ['"d.csv" (sample 0)', '', /study\.sexpr:1:\d+: .*at least 1/],
  ['"d.csv" (choices q)', '', /d\.csv:2: this row has 0 choices/],
  ['"d.csv" (choices x y) (gold a)', '', /d\.csv:2: .*ambiguous.*gold-is/, 'x,y,a\n1,0,0\n'],
  ['"d.csv" (choices q k) (gold a)', '', /d\.csv:3: .*place-from-1/],
  ['"d.csv" (shots 1 "./d.csv")', '', /rows of the dataset itself/],
  ['"d.csv" (shots 5 "one.csv")', '', /one\.csv has 1 row/],
  ['"d.csv" (map-file "bad.mjs")', '', /d\.csv:2: the hook bad\.mjs returned nothing/],
  ['"d.csv"', '(by kk)', /\(by kk\): no row/],
  ['"d.csv"', '(cluster kk)', /d\.csv:2: this row has no kk.*Did you mean "k"/],
  [
    '"d.csv"',
    '(scorer s (score-file "bad.mjs") (labels a))',
    /d\.csv:3: the label "2" in a is not a number from 0 to 1/,
  ],
  ['"d.csv"', '(scorer s (judge test "x" (scale 5 1)))', /study\.sexpr:1:\d+: .*lower number first/],
  ['"d.csv"', '(scorer s (pairwise test "{{ first }}") (against one))', /must show both outputs/],
  ['"d.csv"', '(scorer s (pairwise test "{{ first }}{{ second }}") (against on))', /Did you mean "one"/],
  ['"d.csv"', '(scorer s (score-file "bad.mjs")) (race s)', /at least two variants/],
  ['"d.csv"', '(scorer s (score-file "bad.mjs")) (require s)', /needs \(at-least X\)/],
  ['"d.csv"', '(require s (at-least 1))', /cannot be "s"/],
  ['"d.csv"', '(models a b) (variant two (plan "plan.sexpr") (model "c"))', /Remove its own \(model …\)/],
  [
    '"d.csv"',
    '(variant two (plan "plan.sexpr") (limits (on-limit finnish)))',
    /study\.sexpr:1:\d+: .*Did you mean "finish"/,
  ],
])('(dataset %s) %s is refused before any call', async (dataset, more, message, table = TABLE) => {
  const files = {
    'd.csv': table,
    'one.csv': 'q,a,k\nx,1,y',
    'd.parquet': 'version https://git-lfs',
    'two.json': '{"train":[{}],"test":[{}]}',
    'bad.mjs': hook('() => {}'),
  };
  let calls = 0;
  await expect(experiment(`(dataset ${dataset}) ${ONE} ${more}`, files).sweep(() => String(calls++))).rejects.toThrow(
    message,
  );
  expect(calls).toBe(0);
});

test('a script gives the text, the rows and the plans, and can check, resume and fork them', async () => {
  const user = experiment('');
  const study = {
    source: '(experiment (dataset (gold a)) (variant one (plan "held.sexpr")) (scorer right (match exact)))',
    plans: { 'held.sexpr': planAsking('{{ input.q }}') },
    rows: [
      { q: 'x', a: 'x' },
      { q: 'y', a: 'z' },
    ],
  };
  expect(await Experiment.check(study)).toMatchObject({ rows: 2, bound: { calls: 2 } });
  const stopped = await new Experiment({
    ...study,
    model: promptOf,
    journalDir: user.path('j'),
    signal: AbortSignal.abort(),
  }).run();
  const report = await Experiment.resume(stopped.journal, { model: promptOf });
  expect([...Experiment.trials(report.journal)].map((line) => line['score.right'])).toEqual([1, 0]);
  await expect(Experiment.fork(report.journal, { model: promptOf })).rejects.toThrow('as the option rows');
  const first = await new Experiment({ ...study, journalDir: user.path('j') }).run();
  const fork = await Experiment.fork(first.journal, { rows: [...study.rows, { q: 'w', a: 'w' }] });
  expect(fork.variants[0].usage).toMatchObject({ calls: 3, liveCalls: 1 });
});

test('large numbers in a cell of choices keep their digits', async () => {
  const { prompts, lines } = await experiment(
    `(dataset "d.csv" (choices choices) (gold answer)) ${ONE} (scorer c (match choice))`,
    {
      'd.csv': 'question,choices,answer\nWhich?,"[12345678901234567890, 12345678901234567891]",A\n',
    },
  ).sweep();
  expect([prompts[0], lines[0].gold]).toEqual([expect.stringMatching(/567890\b.*567891\b/s), 'A']);
});

test.each([
  [[1, 2, 3], '', true],
  [[0, 2, 3], '', false],
  [[1, 2, 3], '(gold-is place)', false],
])('golds %j %s are refused only if they may count from 1', async (golds, option, isRefused) => {
  const user = experiment(
    `(dataset "d.jsonl" (choices choices ${option}) (gold answer)) ${ONE} (scorer c (match choice))`,
    {
      'd.jsonl': jsonl(golds.map((answer) => ({ question: 'Which?', choices: [...'wxyz'], answer }))),
    },
  );
  const { code, stderr } = await user.cli('sweep study.sexpr');
  expect([code, stderr.includes('none is 0')]).toEqual([isRefused ? 2 : 0, isRefused]);
});

test('a header is never run as a row, though (columns …) renames a part of it', async () => {
  const user = experiment(`(dataset "d.csv" (columns id q answer) (gold answer)) ${ONE} (scorer c (match exact))`, {
    'd.csv': 'id,question,answer\n1,Why?,So\n',
  });
  await expect(user.sweep()).rejects.toThrow('this row may be a header');
});

test('a column that only a rejection would need is warned of, and a list has a first item', async () => {
  const user = experiment(`(dataset "d.jsonl") ${ONE} (scorer c (score-file "one.mjs"))`, {
    'd.jsonl': '[1, 2]',
    'one.mjs': hook('() => 1'),
    'ok.mjs': hook("() => ({ status: 'ok' })"),
    'plan.sexpr': `(system (model default "test") (entry A) (agent A (role worker) (prompt "{{ input.first }}") (send-to G))
      (agent G (role critic) (parse-file "ok.mjs") (on-fail F)) (agent F (role worker) (prompt "{{ input.hint }}")))`,
  });
  const { code, stderr } = await user.cli('sweep study.sexpr');
  expect([code, stderr.match(/No row gives input\.\w+/g)]).toEqual([0, ['No row gives input.hint']]);
});

test('a diff of two sweeps counts the golds that differ, but not those that were only shuffled', async () => {
  const rows = (last) =>
    jsonl(['A', 'B', last].map((answer, n) => ({ question: `Q${n}`, choices: [...'wxyz'], answer })));
  const user = experiment(
    `(dataset "d.jsonl" (choices choices (shuffle true)) (gold answer)) ${ONE} (scorer c (match choice))`,
    { 'd.jsonl': rows('C') },
  );
  const before = await user.sweep();
  user.write({ 'd.jsonl': rows('D') });
  const after = await user.sweep(undefined, { seed: 7 });
  expect((await user.cli(['diff', before.journal, after.journal])).stdout).toContain('The gold differs in 1 of them');
});
