import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { checkEntry, initOnOwnRows } from '../support/catalogue.ts';
import { LAYOUTS, makeGpqaRow } from '../support/catalogue-rows.ts';
import { ROOT, study } from '../support/study.ts';
import { range } from '../support/sweeps.ts';

const NAMES = readdirSync(`${ROOT}benchmarks`, { withFileTypes: true }).flatMap((entry) =>
  entry.isDirectory() ? [entry.name] : [],
);
const readStudy = (name) => readFileSync(`${ROOT}benchmarks/${name}/study.sexpr`, 'utf8');

// test/integration/catalogue.test.ts has those that run code.
test.each(NAMES.filter((name) => !readStudy(name).includes('(tests ')))(
  '%s runs on the test model, tells right from wrong, and shows no gold',
  checkEntry,
);

describe('benchmarks', () => {
  test('lists every entry with the fields of its header, as the docs do', async () => {
    const { cli } = study();
    const entries = (await cli('benchmarks --json')).json();
    expect(entries.map(({ name }) => name).sort()).toEqual(Object.keys(LAYOUTS).sort());
    expect(entries.find(({ name }) => name === 'mbpp')).toMatchObject({
      title: 'MBPP',
      kind: 'code',
      rows: 500,
      licence: 'CC BY 4.0',
      differs: expect.stringMatching(/^The paper .* set are not comparable\.$/),
      needs: expect.stringContaining('sandbox'),
    });
    const { stdout } = await cli('benchmarks');
    const page = readFileSync(`${ROOT}docs/benchmarks.md`, 'utf8');
    for (const { name, kind, rows, licence } of entries) {
      expect(stdout).toMatch(new RegExp(`^${name} +${kind} +${rows}  ${licence} `, 'm'));
      expect(page).toMatch(new RegExp(`^\\| \`${name}\` +\\| ${rows.toLocaleString('en')} `, 'm'));
      // A smaller sample would leave rows out unasked.
      expect(readStudy(name)).toContain(`(sample ${rows})`);
    }
  });

  test.each(NAMES)('%s is pinned to a hash or a commit', (name) => {
    expect(readStudy(name)).toMatch(/\(dataset "(https:\S+"\s+\(sha256\s|hf:\S+@[\da-f]{40}\/)/);
  });
});

describe('init --benchmark', () => {
  test('takes any letter case, copies the entry as it is, and says what it needs', async () => {
    const folder = study();
    const { stderr, json } = await folder.cli('init qa --benchmark SimpleQA --json');
    expect(json().files).toEqual(['qa/grade.ts', 'qa/plan.sexpr', 'qa/row.ts', 'qa/study.sexpr', 'qa/.gitignore']);
    expect(folder.read('qa/study.sexpr')).toBe(readStudy('simpleqa'));
    expect(stderr).toMatch(/SimpleQA needs a judge[\s\S]*cd qa[\s\S]*sweep study.sexpr/);
  });

  test.each([
    ['--benchmark gms8k', 'There is no benchmark "gms8k". Did you mean "gsm8k"?'],
    ['--benchmark ../plans', 'Choose from: bbh, cruxeval'],
    ['--benchmark gsm8k --from debat', 'Did you mean "debate"?'],
    [
      '--benchmark gsm8k --from map-reduce',
      'that plan is made for another task. Choose from: adaptive-vote, best-of-n',
    ],
    ['--benchmark humaneval --from self-consistency', 'whose rows need a prompt of their own'],
    ['--benchmark gsm8k', 'study.sexpr exists already'],
  ])('refuses %s, and writes nothing', async (flags, message) => {
    const folder = study({ 'study.sexpr': 'mine' });
    expect(await folder.cli(`init ${flags}`)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect([readdirSync(folder.dir), folder.read('study.sexpr')]).toEqual([['study.sexpr'], 'mine']);
  });

  test.each([
    'best-of-n',
    'debate',
    'mixture-of-agents',
    'reflexion',
    'routing',
    'self-consistency',
    'self-refine',
    'single',
  ])('with --from %s, compares that plan with the baseline, and gives it as many tokens', async (from) => {
    const entry = await initOnOwnRows('gpqa', { flags: ['--from', from] });
    const limits = (file) => new Set(entry.read(file).match(/max-tokens \d+/g));
    expect(limits(`${from}.sexpr`)).toEqual(limits('plan.sexpr'));
    const judging = JSON.stringify({ status: 'ok', score: 1, route: 'hard' });
    entry.write({
      'argon.mjs': `export default ({ schema, input }) =>
          schema ? '${judging}' : 'Answer: ' + input.choices.find(({ text }) => ['argon', '0'].includes(text)).label;`,
    });
    const { variants, comparisons } = await entry.sweep('--model function:argon.mjs');
    expect(variants.map(({ name, scores }) => [name, scores.correct.mean])).toEqual([
      ['baseline', 0.5],
      [from, 0.5],
    ]);
    expect(comparisons).toHaveLength(1);
  });
});

test('--limit-rows draws from all the languages of MGSM, and not from the first', async () => {
  const entry = await initOnOwnRows('mgsm', { rows: range(20, (n) => [`What is ${n} and 1?`, n + 1]) });
  const { variants } = await entry.sweep('--limit-rows 20');
  expect(Object.keys(variants[0].scores.correct.groups.file).length).toBeGreaterThan(5);
});

test("GPQA's right choice, which its file has first, gets every letter", async () => {
  const rows = range(40, (n) => makeGpqaRow(`rec${n}`, `Question ${n}?`, ['right', 'x', 'y', 'z']));
  const { trials } = await (await initOnOwnRows('gpqa', { rows })).sweep();
  expect([...new Set(trials.map(({ gold }) => gold))].sort()).toEqual(['A', 'B', 'C', 'D']);
});

test("MMMU's prompt has all the images of its row", async () => {
  const entry = await initOnOwnRows('mmmu');
  await entry.answer(LAYOUTS.mmmu.replies);
  const requests = entry.readRequests().sort((left, right) => left.input.id.localeCompare(right.input.id));
  expect(requests.map(({ messages }) => messages[0].parts.length)).toEqual([1, 2]);
});

test("BIG-Bench-Hard's scorer reads each kind of answer as chat models write it", async () => {
  const choice = ['Options:\n(A) A red pear\n(B) Two nails.', '(B)'];
  const brackets = ['Close these. Input: < [ {', '} ] >'];
  const cases = [
    [
      choice,
      [
        '**Answer:** B',
        'Answer: (B) Two nails',
        '### Final Answer:\n**(B)**',
        'Answer: two nails',
        'The answer is option (B).\nAnswer: ...',
        'Answer: Two nails (B)',
        '(B)',
      ],
      1,
    ],
    [choice, ['The answer is not plain, so my answer is B.', 'So:\n\\[\n\\boxed{\\text{B}}\n\\]'], 1],
    [
      choice,
      ['Final Answer:\nAnswer: b) Two nails', 'Answer: (A)\nWait.\nAnswer: (B)', 'Answer:\n\\[\n\\boxed{B}\n\\]'],
      1,
    ],
    [
      choice,
      ['Answer: (A) or (B)', 'Answer: A red pear', 'First look at (B).\nIt has', 'Answer: Both', 'Take (B), which'],
      0,
    ],
    [['Sum?', '-1200'], ['Answer: -1,200', 'The final answer is $\\boxed{-1200}$.', 'Answer: 3 - 1203 = −1200'], 1],
    [['Sum?', '-1200'], ['Answer: 1200', 'Answer: -1200 or 5', 'Answer: -1200.5'], 0],
    [['Plausible?', 'no'], ['Answer: No, it is not.', 'Answer: implausible', 'Answer: **False**'], 1],
    [['Plausible?', 'no'], ['Answer: Yes', 'Answer: no or yes', 'Answer: nobody knows'], 0],
    [['Valid?', 'valid'], ['Answer: invalid', 'Answer: not valid'], 0],
    [brackets, ['Answer: } ] >', 'Answer: `}]>`', 'Answer: < [ { } ] >', 'Answer:\n```\n} ] >\n```'], 1],
    [brackets, ['Answer: ] } >', 'Answer: } ]', 'Answer: < [ {'], 0],
    [['Sort.', "it&t o'er pear"], ["Answer: it&t, o'er, pear", `Answer: ["it&t", "o'er", "pear"]`], 1],
    [['Sort.', "it&t o'er pear"], ["Answer: o'er it&t pear", "Answer: it&t o'er"], 0],
  ].flatMap(([[input, target], replies, score]) => replies.map((reply) => ({ input, target, reply, score })));
  const rows = cases.map(({ input, target }, at) => ({ input: `Case ${at}.\n${input}`, target }));
  const entry = await initOnOwnRows('bbh', { rows });
  entry.edit('(sample', '(where file snarks) (sample');
  const { trials } = await entry.answer(cases.map(({ reply }, at) => [`Case ${at}.`, reply]));
  expect(trials.map((trial, at) => [cases[at].reply, trial['score.correct']])).toEqual(
    cases.map(({ reply, score }) => [reply, score]),
  );
});

describe("SimpleQA's judge", () => {
  const REPLIES = [
    ['Portugal', 'It is Porto.'],
    ['planet', 'I do not know.'],
  ];

  test('tells a wrong answer from none', async () => {
    const entry = await initOnOwnRows('simpleqa');
    entry.setJudge();
    const { trials } = await entry.answer(REPLIES);
    expect(trials.map((trial) => trial['answer.correct'])).toEqual(['incorrect', 'unattempted']);
  });

  test('stops the sweep after a few rows if it is not named', async () => {
    const rows = range(30, (n) => ({ metadata: "{'topic': 'Art'}", problem: `Who is number ${n}?`, answer: 'Ida' }));
    const entry = await initOnOwnRows('simpleqa', { rows });
    entry.write({ 'replies.json': JSON.stringify([['Who', 'Ida']]) });
    const { code } = await entry.cli('sweep study.sexpr --model function:model.mjs');
    expect([code === 0, entry.readRequests().length]).toEqual([false, 3]);
  });

  test.each([
    ['test', 'Name a real one in study.sexpr'],
    ['function:vague.mjs', 'The judge gave no grade in 2 tries'],
  ])('gives no score if it is %s, and names the cure', async (judge, cure) => {
    const entry = await initOnOwnRows('simpleqa');
    entry.write({ 'replies.json': JSON.stringify(REPLIES), 'vague.mjs': "export default () => 'It is not correct.';" });
    entry.setJudge(judge);
    const { code, stdout, stderr } = await entry.cli('sweep study.sexpr --model function:model.mjs');
    expect([code === 0, stdout + stderr]).toEqual([false, expect.stringContaining(cure)]);
    const { variants } = (await entry.cli('report latest --json')).json();
    expect(variants[0].scores.correct).toMatchObject({ mean: null, missing: 2 });
  });
});
