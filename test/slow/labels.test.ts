// A label belongs to an output, and labels correct a scorer's figures.
import { cpSync, existsSync } from 'node:fs';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import PPI from '../fixtures/ppi-values.json' with { type: 'json' };
import {
  askingPlan,
  covers,
  favouredRows,
  judgedBy,
  judgedStudy,
  labelledColumn,
  summariesOf,
  truthOf,
  widthOf,
} from '../support/labels.ts';
import { hook, ROOT, study } from '../support/study.ts';
import { jsonl, range } from '../support/sweeps.ts';

const byHand = (rows, variant, count = rows.length) =>
  rows.slice(0, count).map((row, at) => ({ variant, row: at + 1, repeat: 1, label: truthOf({ text: row[variant] }) }));
const withColumn = (rows, isLabelled, variant = 'b') =>
  rows.map((row, at) => ({ ...row, human: isLabelled(row, at) ? truthOf({ text: row[variant] }) : '' }));

test('labels undo the favour of a lenient judge, in the report, its plots, its requirements and its tables', async () => {
  const user = judgedStudy({ more: '(require good (at-least 0.6) (variant b)) (require good (no-worse-than b))' });
  const before = await user.run();
  expect([summariesOf(before)[1].mean, before.comparisons[0].p < 0.001]).toEqual([0.7, true]);
  expect(before.requirements.map(({ passed }) => passed)).toEqual([true, false]);
  expect((await user.cli('report latest')).stdout).toContain("leave out the judge's own errors");

  const calls = user.read('calls');
  expect(await user.label(before.journal, 80)).toMatchObject({ file: 'labels.csv', rows: 80, outputs: 160 });
  const after = await user.rescore(before.journal);
  expect([user.read('calls'), after.paid.calls]).toEqual([calls, 0]);
  const [a, b] = summariesOf(after);
  expect([a.mean, b.mean, Object.keys(b.corrected), b.corrected.labels]).toEqual([
    0.4,
    0.7,
    ['mean', 'interval', 'labels'],
    80,
  ]);
  expect([a, b].map(({ corrected }) => [covers(corrected.interval, 0.4), covers(corrected.interval, 0.7)])).toEqual([
    [true, false],
    [true, false],
  ]);
  expect([covers(b.agreementInterval, 0.7), covers(b.kappaInterval, b.kappa), a.agreementInterval[0] < 0.97]).toEqual([
    true,
    true,
    true,
  ]);
  const [comparison] = after.comparisons;
  expect(comparison).toMatchObject({ labels: 80, uncorrected: { difference: 0.3 } });
  expect([covers(comparison.interval, 0), comparison.pAdjusted > 0.05]).toEqual([true, true]);
  expect(after.requirements).toMatchObject([{ passed: false, found: b.corrected.mean }, { passed: true }]);

  const shown = b.corrected.mean.toFixed(3);
  const print = async (...words) => (await user.cli([words[0], after.journal, ...words.slice(1)])).stdout;
  expect(await print('report')).toMatch(new RegExp(`b +${shown} .* 80 +0.700`));
  expect(await print('export', '--format', 'svg')).toContain(`b: ${shown}`);
  expect(await print('export', '--format', 'latex', '--table', 'scores')).toContain(`b & ${shown}`);
  const labelled = [...Experiment.trials(after.journal)].filter((line) => line['label.good'] !== null);
  expect(labelled.map((line) => line['label.good'] === truthOf({ text: line.output }))).toEqual(range(160, () => true));
  expect(after.digest).not.toBe(before.digest);
  expect((await Experiment.replay(after.journal, { expect: after.digest })).reproduced).toBe(true);
});

test.each(PPI.drawn)("a corrected mean is ppi-python's: case %#", async ({ scores, labels, rows, mean }) => {
  expect(summariesOf(await labelledColumn(scores, labels, rows).run())[0].corrected.mean).toBeCloseTo(mean, 9);
});

test('the draw is seeded, has the same rows for each variant, hides the scores, and grows with --count', async () => {
  const user = judgedStudy();
  const { journal } = await user.run();
  const { stdout } = await user.cli('label latest --count 25');
  expect(stdout).toMatch(/25 labels for a variant should give .* about ±0\.1\d .* and ±0\.[12]\d/);
  const first = user.readLabels();
  const rowsOf = (lines, name) => lines.filter(({ variant }) => variant === name).map(({ row }) => row);
  expect(Object.keys(first[0])).toEqual([
    'variant',
    'row',
    'repeat',
    'label',
    'output',
    'among',
    'scorer',
    'question',
    'text',
  ]);
  expect([rowsOf(first, 'a').length, rowsOf(first, 'a')]).toEqual([25, rowsOf(first, 'b')]);
  expect(
    new Set(first.filter((_, at) => at % 2 === 0).map(({ variant }) => variant)).size,
    'either may come first',
  ).toBe(2);

  user.writeLabels(first.map((line, at) => ({ ...line, label: at < 10 ? 0.5 : '', note: `mine ${at}` })));
  expect(await user.label(journal, 40, () => '')).toMatchObject({ rows: 40, labelled: 10 });
  const second = user.readLabels();
  expect(second.slice(0, 50)).toEqual(
    first.map((line, at) => ({ ...line, label: at < 10 ? '0.5' : '', note: `mine ${at}` })),
  );
  expect(second).toHaveLength(80);
});

test('the width that label foretells is the one that a scorer with those errors gets', async () => {
  const rows = range(400, (n) => ({ question: `${n}?`, a: n % 2 ? 'right' : n % 10 ? 'wrong' : 'surely wrong' }));
  const user = judgedStudy({ rows, variants: ['a'] });
  const { journal } = await user.run();
  const { forecast } = await user.label(journal, 100);
  expect(widthOf(summariesOf(await user.rescore(journal))[0].corrected.interval) / 2).toBeCloseTo(
    forecast.ifMostlyRight,
    1.7,
  );
  expect(forecast.ifUseless).toBe(0.1);
});

test('with every row drawn, the forecast does not say that a better scorer widens the interval', async () => {
  const user = judgedStudy({ rows: favouredRows(30), variants: ['a'] });
  await user.run();
  expect((await user.cli('label latest')).stdout).toMatch(/interval of up to about ±0\.2\d\. Too few rows are left/);
});

test('19 labels correct nothing, and 20 with no disagreement still leave room for errors', async () => {
  const user = judgedStudy({ variants: ['a'] });
  const { journal } = await user.run();
  await user.label(journal, 19);
  const few = await user.rescore(journal);
  expect(summariesOf(few)[0]).toMatchObject({ labelled: 19, agreement: 1 });
  expect(summariesOf(few)[0].corrected).toBeUndefined();
  expect((await user.cli(['report', few.journal])).stdout).toContain('needs 20 labels for a variant, and a has 19');
  await user.label(journal, 20);
  expect(widthOf(summariesOf(await user.rescore(journal))[0].corrected.interval)).toBeGreaterThan(0.28);
});

test("one variant's labels are never held against another's outputs, but an identical output shares them", async () => {
  const rows = favouredRows(100).map((row, n) => ({ ...row, c: row.a, d: n % 5 < 2 ? row.a : row.b }));
  const user = judgedStudy({ rows, variants: ['a', 'b', 'c', 'd'] });
  user.writeLabels(byHand(rows, 'a', 60));
  const report = await user.run();
  const [a, b, c, d] = summariesOf(report);
  expect([b.labelled, b.agreement, c.corrected]).toEqual([0, undefined, a.corrected]);
  // The outputs that d shares are the right ones, so they would give it a mean of 1.
  expect([d.labelled, d.corrected]).toEqual([24, undefined]);
  expect(report.warnings).toEqual([expect.stringContaining('not corrected for d: 36 of its 60 outputs')]);
  expect(report.comparisons.map(({ labels }) => labels)).toEqual([undefined, 60, undefined]);
  const { stdout } = await user.cli('report latest');
  expect(stdout).toMatch(/0\.700 \(uncorrected\).*By the scorer alone, with its errors, b scores higher/s);
});

test('a column labels one variant, and with several it must say which', async () => {
  const rows = withColumn(favouredRows(), (_, at) => at % 3 === 0);
  await expect(judgedStudy({ rows, scorer: judgedBy('(labels human)') }).run()).rejects.toThrow(
    '(labels human (variant NAME))',
  );
  const [a, b] = summariesOf(await judgedStudy({ rows, scorer: judgedBy('(labels human (variant b))') }).run());
  const [alone] = summariesOf(await judgedStudy({ rows, variants: ['b'], scorer: judgedBy('(labels human)') }).run());
  expect([a.agreement, b.corrected.labels, b.corrected]).toEqual([undefined, 100, alone.corrected]);
  expect(b.corrected.mean).toBeCloseTo(0.4, 9);
});

test.each([
  ['with their hashes', (user, journal) => user.label(journal, 100)],
  ['typed without hashes', (user) => user.writeLabels(byHand(favouredRows(100), 'a'))],
])(
  'in a fork, labels %s are dropped where the output has changed, and the interval allows for those',
  async (_, label) => {
    const user = judgedStudy({ rows: favouredRows(100), variants: ['a'] });
    const { journal } = await user.run();
    await label(user, journal);
    const changed = favouredRows(100).map((row, n) => (n % 10 === 4 ? { ...row, a: 'right now' } : row));
    user.write({ 'd.jsonl': jsonl(changed) });
    const fork = await Experiment.fork(journal);
    const [{ corrected, droppedLabels }] = summariesOf(fork);
    expect([droppedLabels, corrected.labels, corrected.range]).toEqual([10, 90, [0.4, 0.5]]);
    expect(fork.warnings).toEqual([expect.stringContaining('10 labels of a are dropped')]);
    for (const again of [await user.rescore(fork.journal), await Experiment.fork(fork.journal)])
      expect(summariesOf(again)[0].droppedLabels).toBe(10);

    expect(await user.label(fork.journal, 100)).toMatchObject({ outputs: 100, labelled: 90 });
    expect(summariesOf(await user.rescore(fork.journal))[0]).toMatchObject({
      droppedLabels: 0,
      corrected: { mean: 0.5 },
    });
    expect(summariesOf(await user.rescore(journal))[0], 'the parent keeps its own').toMatchObject({
      corrected: { mean: 0.4, labels: 100 },
    });
  },
);

test("a fork with another prompt drops a column's labels, and one with a new name or moved rows keeps a file's", async () => {
  const column = judgedStudy({
    rows: withColumn(favouredRows(40), () => true),
    variants: ['b'],
    scorer: judgedBy('(labels human)'),
  });
  const { journal: first } = await column.run();
  column.write({ 'cell.mjs': hook('({ input }) => input.a') });
  expect(summariesOf(await Experiment.fork(first))[0]).toMatchObject({ labelled: 0, droppedLabels: 40 });

  const user = judgedStudy({ variants: ['b'] });
  const { journal } = await user.run();
  await user.label(journal, 50);
  const [{ corrected }] = summariesOf(await user.rescore(journal));
  user.write({
    'study.sexpr': user.read('study.sexpr').replace('variant b', 'variant renamed'),
    'd.jsonl': jsonl(favouredRows().toReversed()),
  });
  const [moved] = summariesOf(await Experiment.fork(journal));
  expect([moved.corrected.labels, moved.corrected.mean]).toEqual([50, expect.closeTo(corrected.mean, 9)]);
});

test('labels without hashes for outputs that a model has just written are warned of', async () => {
  const user = judgedStudy({ variants: ['a'], files: { 'plan.sexpr': askingPlan('{{ input.a }}') } });
  user.writeLabels(byHand(favouredRows(), 'a', 30));
  const { journal, warnings } = await user.sweep();
  expect([warnings, (await user.rescore(journal)).warnings]).toEqual([
    [expect.stringContaining('30 labels of labels.csv had no output hash')],
    undefined,
  ]);
});

test.each([
  ["the judge's passes", '', (row) => /right|surely/.test(row.b), 'a score of at least 1'],
  ['one topic', '(by topic)', (row) => row.topic === 0, 'the topic "0"'],
])('labels on %s alone correct nothing', async (_, more, isLabelled, trait) => {
  const rows = favouredRows().map((row, n) => ({ ...row, topic: n % 3 }));
  const report = await judgedStudy({
    rows: withColumn(rows, isLabelled),
    variants: ['b'],
    scorer: judgedBy('(labels human)'),
    more,
  }).run();
  expect([summariesOf(report)[0].corrected, report.warnings]).toEqual([
    undefined,
    [expect.stringMatching(`do not look drawn at random.*${trait}`)],
  ]);
});

test("picked labels beside those that label drew leave the drawn ones' correction as it is", async () => {
  const user = judgedStudy({ variants: ['b'] });
  const { journal } = await user.run();
  await user.label(journal, 40);
  const [{ corrected }] = summariesOf(await user.rescore(journal));
  const drawn = user.readLabels();
  const picked = byHand(favouredRows(), 'b').filter(({ row }) => favouredRows()[row - 1].b === 'surely wrong');
  user.writeLabels([...drawn, ...picked.filter(({ row }) => !drawn.some((line) => line.row === String(row)))]);
  const [{ corrected: mixed }] = summariesOf(await user.rescore(journal));
  expect(mixed.labels).toBeLessThan(45);
  expect(Math.abs(mixed.mean - corrected.mean)).toBeLessThan(0.03);
});

test('repeats of one output are one label, and clusters widen the interval', async () => {
  const rows = withColumn(
    range(300, (n) => ({ ...favouredRows()[n % 10], question: `${n}?`, passage: n % 10 })),
    (_, at) => at < 100,
  );
  const correct = async (more) =>
    summariesOf(await judgedStudy({ rows, variants: ['b'], scorer: judgedBy('(labels human)'), more }).run())[0];
  const [plain, repeated, clustered] = [
    await correct(''),
    await correct('(repeats 3)'),
    await correct('(cluster passage)'),
  ];
  expect([repeated.corrected, repeated.agreementInterval]).toEqual([plain.corrected, plain.agreementInterval]);
  expect(widthOf(clustered.corrected.interval)).toBeGreaterThan(3 * widthOf(plain.corrected.interval));
});

test('with repeats that differ, one of them is drawn for each row, and a column has no output to belong to', async () => {
  const files = { 'plan.sexpr': askingPlan('?') };
  const model = ({ seed }) => (seed % 4 ? 'surely wrong' : 'right');
  const user = judgedStudy({ variants: ['a'], more: '(repeats 4)', files });
  const { journal } = await user.sweep(model);
  await user.label(journal, 150);
  expect([user.readLabels().length, new Set(user.readLabels().map(({ repeat }) => repeat)).size]).toEqual([150, 4]);
  // The repeats that share a label are mostly the commoner output, so they must not count.
  const drawnMean = user.readLabels().reduce((sum, line) => sum + truthOf(line), 0) / 150;
  expect(summariesOf(await user.rescore(journal))[0].corrected).toMatchObject({
    labels: 150,
    mean: expect.closeTo(drawnMean, 9),
  });

  const column = judgedStudy({
    rows: withColumn(favouredRows(30), () => true),
    variants: ['a'],
    scorer: judgedBy('(labels human)'),
    more: '(repeats 40)',
    files,
  });
  expect(summariesOf(await column.sweep(model))[0]).toMatchObject({ labelled: 0 });
});

test('variants that are labelled on different rows are still compared by their labels', async () => {
  const user = judgedStudy();
  user.writeLabels([...byHand(favouredRows(), 'a', 100), ...byHand(favouredRows(), 'b').slice(200)]);
  const { comparisons } = await user.run();
  expect(comparisons[0]).toMatchObject({
    labels: 100,
    difference: expect.closeTo(0, 6),
    uncorrected: { difference: 0.3 },
  });
  expect(widthOf(comparisons[0].interval)).toBeGreaterThan(0.15);
});

test("a pairwise judge's win rate and its lead over the reference are corrected alike", async () => {
  const user = judgedStudy({
    scorer:
      '(scorer good (pairwise "function:judge.mjs" "{{ first }}|{{ second }}") (against a) (labels "labels.csv"))',
    files: {
      'judge.mjs': hook(
        "({ messages }) => JSON.stringify({ reason: '', winner: /says a\\|/.test(messages[0].content) ? 'second' : 'first' })",
      ),
    },
  });
  const { journal } = await user.run();
  await user.label(journal, 100, ({ text, rival }) => (1 + truthOf({ text }) - truthOf({ text: rival })) / 2);
  expect(new Set(user.readLabels().map(({ variant }) => variant))).toEqual(new Set(['b']));
  const report = await user.rescore(journal);
  const [[a, b], [{ interval }]] = [summariesOf(report), report.comparisons];
  expect([a.corrected, b.mean, covers(b.corrected.interval, 0.5)]).toEqual([undefined, 1, true]);
  expect(interval).toEqual(b.corrected.interval.map((end) => expect.closeTo(end - 0.5, 9)));
});

test('labels check an answer reader too, and diff goes by them', async () => {
  const rows = range(200, (n) => ({
    question: `${n}?`,
    answer: 'Paris',
    a: n % 2 ? 'Paris' : n % 4 ? 'Rome' : 'The French capital',
  }));
  const user = judgedStudy({ rows, variants: ['a'], scorer: '(scorer good (match text) (labels "labels.csv"))' });
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('"d.jsonl"', '$& (gold answer)') });
  const decide = ({ text }) => Number(text !== 'Rome');
  const { journal } = await user.run();
  await user.label(journal, 200, decide);
  const before = await user.rescore(journal);
  expect(summariesOf(before)[0]).toMatchObject({ mean: 0.5, corrected: { mean: 0.75 } });
  user.write({ 'cell.mjs': hook("({ input }) => input.a.replace('The French capital', 'Paris')") });
  const fork = await Experiment.fork(journal);
  expect((await user.cli(['diff', before.journal, journal])).stdout).toContain('by the scorer alone');
  await user.label(fork.journal, 200, decide);
  expect((await Experiment.diff(before.journal, (await user.rescore(fork.journal)).journal)).comparisons).toMatchObject(
    [{ before: 0.75, after: 0.75, difference: 0, uncorrected: { difference: 0.25 } }],
  );
});

test('scores that are missing widen a corrected interval, and overridden ones leave the labels to stand alone', async () => {
  const refusing = hook(
    "({ messages, input }) => /^Question \\d*7\\?/.test(input.question) ? { refusal: 'No.' } : JSON.stringify({ reason: '', score: Number(/right/.test(messages[0].content)) })",
  );
  const user = judgedStudy({ variants: ['a'], files: { 'judge.mjs': refusing } });
  const { journal } = await user.run();
  await user.label(journal, 300);
  expect(summariesOf(await user.rescore(journal))[0].corrected).toMatchObject({ labels: 270, range: [0.4, 0.5] });

  const other = judgedStudy({ variants: ['b'] });
  const sweep = await other.run();
  await other.label(sweep.journal, 60);
  const errors = other.readLabels().filter(({ text }) => text === 'surely wrong');
  other.write({
    'mine.csv': `variant,row,scorer,score\n${errors.map(({ row }) => `b,${row},good,0\n`).join('')}`,
    'study.sexpr': other.read('study.sexpr').replace(/\)$/, ' (overrides "mine.csv"))'),
  });
  const labelsAlone = other.readLabels().reduce((sum, line) => sum + truthOf(line), 0) / 60;
  expect(summariesOf(await other.rescore(sweep.journal))[0].corrected.mean).toBeCloseTo(labelsAlone, 9);
});

const SAVED = {
  'with a byte-order mark and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  'with semicolons and decimal commas': (text) => text.replaceAll(',', ';').replaceAll('0.5', '0,5'),
  'with tabs, a title and blank rows': (text) =>
    `My labels\n\n${text.replaceAll(',', '\t').replace('\n', '\n\t\t\t\t\t\t\n')}`,
  'in capitals, with TRUE and no': (text) => text.toUpperCase().replace(/,1,H/g, ',TRUE,H').replace(/,0,H/g, ',no,H'),
  'with ids as numbers': (text) => text.replace(/^(\w),0*(\d+),1,/gm, '$1,$2.0,1.0,'),
  'with ids as dates': (text) => text.replace(/^(\w),\d+,/gm, '$1,01-Jan,'),
  'in another order': (text) => [text.split('\n')[0], ...text.split('\n').slice(1).sort()].join('\n'),
};

test.each(Object.entries(SAVED))('a file of labels that is saved %s gives the same report', async (_, save) => {
  const rows = range(40, (n) => ({
    id: `00${n}`,
    question: `Why ${n}?`,
    a: n % 3 ? 'right' : 'surely',
    b: n % 2 ? 'right' : 'no',
  }));
  const user = judgedStudy({ rows });
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('"d.jsonl"', '$& (id id)') });
  const { journal } = await user.run();
  await user.label(journal, 25, (line, at) => (at === 3 ? 0.5 : truthOf(line)));
  const clean = await user.rescore(journal);
  user.write({ 'labels.csv': save(user.read('labels.csv')) });
  expect(await user.rescore(journal)).toMatchObject({ digest: clean.digest, comparisons: [{ labels: 25 }] });
  const { labelled, outputs } = await user.label(journal, 25);
  expect([labelled, user.readLabels().length], 'label takes it up again').toEqual([outputs, 50]);
  expect((await user.rescore(journal)).digest).toBe(clean.digest);
});

test.each([
  ['variant,row,label\na,1,4', /labels.csv:2: the label "4" is not a number from 0 to 1/],
  ['variant,row,label\nalpha,1,1', /labels.csv:2: the sweep has no variant "alpha"/],
  ['variant,row,label\na,99,1', /labels.csv:2: the sweep has no row "99"/],
  ['variant,row,label\na,1,1\na,1,0', /labels.csv:3: an earlier line gives this output another label/],
  ['variant,row,repeat,label\na,1,0,1', /labels.csv:2: the repeat "0"/],
  ['variant,row,label,output\na,1,1,Paris', /labels.csv:2: the output "Paris" is not a hash/],
  ['variant,row,label\n,1,1', /labels.csv:2: this line has no variant/],
  ['variant,row,score\na,1,1', /has no column "label"/],
  [undefined, /Cannot read labels.csv/],
])('the labels %j are refused, and stay as they are', async (text, message) => {
  const user = judgedStudy({ rows: favouredRows(5) });
  const { journal } = await user.run();
  if (text) user.write({ 'labels.csv': text });
  await expect(user.rescore(journal)).rejects.toThrow(message);
  expect(existsSync(user.path('labels.csv')) && user.read('labels.csv')).toBe(text ?? false);
});

test("label keeps the notes in a column that has no name, or another column's in capitals", async () => {
  const user = judgedStudy({ rows: favouredRows(5) });
  const { journal } = await user.run();
  user.write({ 'labels.csv': 'variant,row,label,,LABEL,\na,1,1,unsure,0,\n' });
  await user.label(journal, 1);
  expect(user.readLabels()[0]).toMatchObject({ label: '1', 'column 4': 'unsure', LABEL: '0' });
});

test('a sweep on fewer rows takes the labels that it has a trial for, and counts the rest', async () => {
  const user = judgedStudy({ variants: ['a'] });
  user.writeLabels(byHand(favouredRows(), 'a', 30));
  const report = await user.run({ limitRows: 10 });
  for (const { warnings } of [report, await user.rescore(report.journal)])
    expect(warnings).toEqual([expect.stringContaining('20 labels of labels.csv had no trial in this sweep')]);
});

test("label finds the file that the study has gained, keeps formulas as text, and lets no stranger's record choose a file", async () => {
  const user = judgedStudy({ rows: [{ question: '=1+1', a: '@SUM(A1)' }], variants: ['a'], scorer: judgedBy('') });
  const { journal } = await user.run();
  expect((await user.cli('label latest')).stdout).toContain('give the scorer good (labels "labels.csv")');
  expect(user.readLabels()).toMatchObject([{ question: "'=1+1", text: "'@SUM(A1)" }]);
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('(scale 0 1))', '$& (labels "mine/l.tsv")') });
  expect((await user.cli('label latest --json')).json().file).toBe('mine/l.tsv');
  const stranger = study();
  const env = {
    HOME: stranger.dir,
    XDG_CONFIG_HOME: stranger.dir,
    XDG_STATE_HOME: stranger.dir,
    XDG_DATA_HOME: stranger.dir,
  };
  expect((await stranger.cli(['label', journal, '--json'], { env })).json().file).toBe('labels.csv');
  expect((await user.cli('label latest --out d.jsonl')).stderr).toContain('is neither');
  expect((await user.cli(['label', 'latest', '--out', `${journal}/trials.csv`])).stderr).toContain(
    'would lie in a record',
  );
});

test('the study that a frontier writes has no labels, and its judge still never sees their column', async () => {
  const pool = `(system (params (column "")) (model default "test") (entry A) (agent A (role worker) (prompt "{{ input }}") (samples 3) (send-to V)) (agent V (role vote) (answer any)))`;
  const user = judgedStudy({
    rows: withColumn(favouredRows(12), () => true),
    variants: ['a'],
    scorer: '(scorer good (judge test "{{ input }} {{ output }}") (labels human))',
    more: '(curve a)',
    files: { 'plan.sexpr': pool },
  });
  const { journal } = await user.run();
  const frontier = await Experiment.frontier(journal);
  expect(frontier.warnings).toEqual([expect.stringContaining('by the scorer alone')]);
  expect((await Experiment.fork(journal, { file: frontier.study })).paid.calls).toBe(0);
});

/** The easy rows come first, and the judge passes everything. */
const SORTED = range(300, (n) => ({ question: `${n}?`, a: n < 120 ? 'right' : 'surely wrong' }));

test("a pilot's labels do not stand for the rows that a fork adds, and count again once they are drawn among all", async () => {
  const user = judgedStudy({ rows: SORTED, variants: ['a'], more: '(require good (at-least 0.6))' });
  const pilot = await user.run({ limitRows: 60 });
  await user.label(pilot.journal, 50);
  const fork = await Experiment.fork(pilot.journal);
  expect([summariesOf(fork)[0].corrected, fork.requirements[0], fork.warnings]).toMatchObject([
    undefined,
    { passed: false, needsLabels: true },
    [expect.stringContaining('50 of its labels were drawn among fewer rows')],
  ]);
  expect((await user.label(fork.journal, 50)).labelled, 'some are known already').toBeGreaterThan(0);
  const [{ corrected }] = summariesOf(await user.rescore(fork.journal));
  expect([corrected.labels, corrected.range, covers(corrected.interval, 0.4)]).toEqual([50, undefined, true]);
  expect(summariesOf(await user.rescore(pilot.journal))[0].corrected).toMatchObject({ mean: 1, labels: 50 });
});

test('outputs that were passed over count as missing labels, and those that were not reached do not', async () => {
  const user = judgedStudy({ rows: SORTED, variants: ['a'] });
  const { journal } = await user.run();
  await user.label(journal, 80);
  const lines = user.readLabels();
  const without = async (isBlank) => {
    user.writeLabels(lines.map((line, at) => (isBlank(line, at) ? { ...line, label: '' } : line)));
    const report = await user.rescore(journal);
    return { ...summariesOf(report)[0], warnings: report.warnings };
  };
  const whole = (await without(() => false)).corrected.mean;
  expect((await without((_, at) => at >= 30)).corrected).toEqual({
    mean: expect.any(Number),
    interval: expect.any(Array),
    labels: 30,
  });
  const few = await without((line, at) => line.label === '0' && at < 70 && at % 4 === 0);
  expect([few.droppedLabels, few.corrected.range[0], few.corrected.mean > whole]).toEqual([
    0,
    expect.closeTo(whole, 9),
    true,
  ]);
  const many = await without((line, at) => line.label === '0' && at % 4 > 0);
  expect([many.corrected, many.warnings]).toEqual([
    undefined,
    [expect.stringContaining('in the sample have no label')],
  ]);
});

test('a label is dropped when its gold changes, and a requirement does not fall back on the judge', async () => {
  const rows = SORTED.map((row) => ({ ...row, answer: 'old' }));
  const user = judgedStudy({ rows, variants: ['a'], more: '(require good (at-least 0.6))' });
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('"d.jsonl"', '$& (gold answer)') });
  const { journal } = await user.run();
  await user.label(journal, 30);
  user.write({ 'd.jsonl': jsonl(rows.map((row) => ({ ...row, answer: 'new' }))) });
  const { code, stderr, json } = await user.cli('fork latest --json');
  expect([code, summariesOf(json())[0].droppedLabels]).toEqual([1, 30]);
  expect(stderr).toContain('cannot be told, since its labels cannot be used. The scorer alone gives 1.000');
});

test('an optimisation says that it goes by the judge alone, and its test can be swept', async () => {
  const user = judgedStudy({
    rows: withColumn(favouredRows(12), () => true),
    variants: ['a'],
    scorer: judgedBy('(labels human)'),
    more: '(optimize good (vary column a b) (generations 1) (children 1))',
  });
  const { warnings, journal } = await Experiment.optimize({
    file: user.path('study.sexpr'),
    journalDir: user.path('journal'),
  });
  expect(warnings).toEqual([expect.stringContaining('go by good alone')]);
  expect((await user.cli(['sweep', `${journal}/test.sexpr`])).code).toBe(0);
});

test("the example's labels are for its answers, and label has nothing to add", async () => {
  const user = study();
  cpSync(`${ROOT}examples/judged-answers`, user.dir, { recursive: true });
  const labels = user.read('labels.csv');
  const { variants, warnings } = (await user.cli('sweep study.sexpr --json')).json();
  await user.cli('label latest');
  expect([variants[0].scores.right.corrected.labels, warnings, user.read('labels.csv')]).toEqual([
    50,
    undefined,
    labels,
  ]);
});

test("an earlier release's sweep can be labelled, and its rescoring finds the labels' outputs", async () => {
  const user = study();
  cpSync(`${ROOT}test/fixtures/stored/format-2-studies`, user.dir, { recursive: true });
  const { file, outputs } = (await user.cli('label journal/judged --scorer good --json')).json();
  user.write({
    [file]: user.read(file).replace(/^(\w+,\w+,\d+),,h/gm, '$1,1,h'),
    'labelled.sexpr': `(experiment (scorer good (judge test "{{ output }}" (scale 1 5)) (labels "${file}")))`,
  });
  const summaries = summariesOf((await user.cli('report journal/judged --rescore labelled.sexpr --json')).json());
  expect(summaries.map(({ droppedLabels }) => droppedLabels)).toEqual([0, 0]);
  expect(summaries[0].labelled + summaries[1].labelled).toBeGreaterThanOrEqual(Math.max(2, outputs));
});

test('label says so if the sweep is unfinished, before anybody labels', async () => {
  const user = judgedStudy({ rows: favouredRows(40) });
  const control = new AbortController();
  const { journal } = await user.run({
    signal: control.signal,
    onProgress: ({ done }) => done === 50 && control.abort(),
  });
  const draw = async () => (await user.cli('label latest --count 20')).stdout;
  expect(await draw()).toContain('among 25 of its 40 rows');
  await Experiment.resume(journal);
  expect(await draw()).not.toContain('unfinished');
});

const rubricFor = (name, more = '') => `(scorer ${name} (rubric test (criterion "It names the mayor.")) ${more})`;
/** A study whose scorer `good` has filled labels.csv. `change` gives it another scorer, and sweeps it. */
async function labelledOnce(more) {
  const user = judgedStudy({ rows: favouredRows(20), variants: ['a'], scorer: judgedBy(more) });
  await user.label((await user.run()).journal, 20);
  const first = user.read('study.sexpr');
  const change = (scorer) => {
    user.write({ 'study.sexpr': first.replace(judgedBy(more), scorer) });
    return user.run();
  };
  return { user, change, labels: user.read('labels.csv') };
}

test("label neither takes up nor rewrites another scorer's file, even under the same name", async () => {
  const { user, change, labels } = await labelledOnce('');
  const draw = async () => (await user.cli('label latest --json')).json();
  for (const [scorer, file] of [
    [rubricFor('mayor'), /^labels-mayor\.csv$/],
    [rubricFor('good'), /^labels-good\.csv$/],
    [rubricFor('good').replace('mayor', 'town'), /^labels-good-\w{8}\.csv$/],
  ]) {
    await change(scorer);
    const drawn = await draw();
    expect([drawn.file, drawn.labelled, await draw()]).toEqual([expect.stringMatching(file), 0, drawn]);
    expect((await user.cli('label latest --out labels.csv')).stderr).toContain('made for a scorer good that asks');
  }
  const { warnings } = await change(rubricFor('mayor', '(labels "labels.csv")'));
  expect(warnings).toEqual([expect.stringContaining('made for a scorer good with another prompt')]);
  expect((await user.cli('label latest')).stderr).toContain('Name another file in the (labels …) of mayor');
  expect(user.read('labels.csv')).toBe(labels);
  await change(judgedBy('').replace('"function:judge.mjs"', 'test'));
  expect(await draw(), 'another model is asked the same').toMatchObject({ file: 'labels.csv', labelled: 20 });
});

test('a file that names no scorer is taken up only if the user names it', async () => {
  const user = judgedStudy({ rows: favouredRows(5), variants: ['a'], scorer: judgedBy('') });
  await user.run();
  user.writeLabels(byHand(favouredRows(5), 'a'));
  expect((await user.cli('label latest --json')).json()).toMatchObject({ file: 'labels-good.csv', labelled: 0 });
  expect((await user.cli('label latest --out labels.csv --json')).json().labelled).toBe(5);
});

test.each([
  ['renamed', judgedBy().replace('good', 'fine'), 0],
  ['revised', judgedBy().replace('{{ output }}', 'Well? $&'), 1],
])('a named file stays usable for a judge that was %s', async (_, scorer, warned) => {
  const { user, change, labels } = await labelledOnce();
  const { variants, warnings = [] } = await change(scorer);
  expect([Object.values(variants[0].scores)[0].corrected.mean, warnings.length]).toEqual([0.4, warned]);
  expect([(await user.cli('label latest --json')).json().labelled, user.read('labels.csv')]).toEqual([20, labels]);
});

test("label takes a rescoring's own file and study", async () => {
  const user = judgedStudy({ rows: favouredRows(5) });
  const { journal } = await user.run();
  user.write({
    'lr.csv': 'variant,row,label\na,1,1\n',
    'again.sexpr': `(experiment ${judgedBy('(labels "lr.csv")')})`,
  });
  const rescored = await Experiment.report(journal, { rescore: user.path('again.sexpr') });
  expect((await user.cli(['label', rescored.journal])).stdout).toMatch(
    /lr.csv has labels for 1 .*--rescore again.sexpr/s,
  );
});

test('after refusals, label advises a mended judge, and then draws among the rows of that rescoring', async () => {
  const user = judgedStudy({ rows: favouredRows(40), variants: ['a'] });
  const lenient = user.read('judge.mjs');
  user.write({
    'judge.mjs': lenient.replace(
      'appendFileSync(new',
      "if (/7/.test(messages[0].content)) return { refusal: 'No.' }; $&",
    ),
  });
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('{{ output }}', '{{ input.question }} $&') });
  const { journal } = await user.run();
  expect((await user.cli('label latest --count 30')).stdout).toMatch(
    /among 36 of its 40 .* a resume would not ask again.*--rescore/,
  );
  await user.label(journal, 30);
  user.write({ 'judge.mjs': lenient });
  const mended = await user.rescore(journal);
  expect(mended.warnings).toEqual([expect.stringMatching(/among fewer rows.*label SWEEP/)]);
  expect((await user.cli('label latest --count 30')).stdout).toMatch(/This draw is from \S+rescore_/);
  await user.label(journal, 30);
  expect(summariesOf(await user.rescore(journal))[0].corrected.labels).toBe(30);
});

test('a saved report points to its rescoring, and a corrected one names its labels', async () => {
  const { user } = await labelledOnce();
  const { journal } = (await user.cli('report latest --rescore study.sexpr --json')).json();
  for (const command of ['report latest', 'report latest --format markdown', 'export latest'])
    expect((await user.cli(command)).stdout.replaceAll('\\', '')).toContain(`latest rescoring, name ${journal}.`);
  const { stdout, stderr } = await user.cli('report latest --json');
  expect([stdout, stderr].map((text) => text.includes('latest rescoring'))).toEqual([false, true]);
  expect((await user.cli(['report', journal])).stdout).toContain('go by the labels in labels.csv.');
  for (const record of ['latest', journal]) expect((await user.cli(['verify', record])).code).toBe(0);
});
