import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { askingPlan, judgedStudy, summariesOf } from '../support/labels.ts';

/** A criterion like "Says WORD." is met if the reply has the word. */
const JUDGE = `import { appendFileSync } from 'node:fs';
  export default ({ messages: [{ content }] }) => {
    appendFileSync(new URL('calls', import.meta.url), '.');
    const [reply, word] = [content.split('"""')[1] ?? content.split('\\n')[0], /Says (\\w+)/.exec(content)[1]];
    if (word === 'nothing') return 'I would say so.';
    return '\`\`\`json\\n' + JSON.stringify({ reason: 'Looked for ' + word, met: reply.includes(word) ? 'Yes' : 'NO' }) + '\\n\`\`\`';
  };`;
const CRITERIA = '(criterion "Says rest." 3) (criterion "Says water.") (criterion "Says leeches." -2)';
const ROWS = ['rest and water', 'rest', 'rest and leeches', 'water and leeches', ''].map((a) => ({
  question: 'What helps?',
  a,
}));

const rubric = (inside, rows = ROWS, files = {}) =>
  judgedStudy({
    rows,
    variants: ['a'],
    scorer: `(scorer good (rubric "function:judge.mjs" ${inside}))`,
    files: { 'judge.mjs': JUDGE, ...files },
  });
const scoresOf = ({ lines }) => lines.map((line) => line['score.good']);
const boundOf = async (user) => (await Experiment.check({ file: user.path('study.sexpr') })).bound.scoringCalls;

test('a rubric scores the share of the positive weight, less the negative, and the tables have each criterion', async () => {
  const user = rubric(CRITERIA);
  const report = await user.run();
  expect([scoresOf(report), await boundOf(user)]).toEqual([[1, 0.75, 0.25, 0, 0], 30]);
  expect(report.lines[2]).toMatchObject({
    'criterion.good.1': 1,
    'criterion.good.2': 0,
    'criterion.good.3': 1,
    'criteria.good': [
      { text: 'Says rest.', weight: 3, met: true, reason: 'Looked for rest' },
      { met: false },
      { weight: -2 },
    ],
    'reason.good': expect.stringContaining('No (1): Says water.\n  Looked for water'),
  });
  expect(summariesOf(report)[0].criteria.map(({ mean }) => mean)).toEqual([0.6, 0.4, 0.4]);
  expect((await user.cli('report latest')).stdout).toMatch(/judge's own errors.*Says leeches\. +-2 +0\.400/s);
  expect((await Experiment.replay(report.journal)).reproduced).toBe(true);
});

test('a new criterion or weight pays only for the new criterion', async () => {
  const user = rubric(CRITERIA);
  const { journal } = await user.run();
  user.write({
    'study.sexpr': user
      .read('study.sexpr')
      .replace('(criterion "Says rest." 3)', '(criterion "Says and.") (criterion "Says rest." 2)'),
  });
  const report = await user.rescore(journal);
  expect([report.paid.calls, user.read('calls').length, summariesOf(report)[0].mean]).toEqual([4, 16, 0.35]);
});

test("each row's own criteria may be saved in several ways, no plan sees them, and the bound counts them", async () => {
  const rows = [
    ['Says rest.', 'Says water.'],
    [{ text: 'Says rest.', weight: 3 }, { text: 'Says water.' }],
    '[{"Criterion": "Says rest.", "points": "1"}, {"criterion": "Says water.", "points": 4}]',
    'Says rest.\r\n\r\nSays water.\nSays sleep.\nSays tea.',
  ].map((own) => ({ question: 'Is rest good?', own }));
  const user = rubric('(criteria own)', rows, { 'plan.sexpr': askingPlan('{{ input }}') });
  const report = await user.sweep();
  expect([scoresOf(report), await boundOf(user), report.prompts.join().includes('Says')]).toEqual([
    [0.5, 0.75, 0.2, 0.25],
    20,
    false,
  ]);
  expect(report.lines.map((line) => line['criteria.good'].length)).toEqual([2, 2, 2, 4]);
});

test("a criterion is a template, a row's own is text, and a template may replace what the judge is shown", async () => {
  const rows = [{ q: 'tea', a: 'tea {{ x }}', own: ['Says coffee {{ input.q }}'] }];
  const report = await rubric('"{{ output }}" (criterion "Says {{ input.q }}." 3) (criteria own)', rows).run();
  expect([scoresOf(report), report.lines[0]['criteria.good'].map(({ text }) => text)]).toEqual([
    [0.75],
    ['Says tea.', 'Says coffee {{ input.q }}'],
  ]);
});

test('a criterion with no verdict leaves the score missing', async () => {
  const report = await rubric('(criterion "Says rest.") (criterion "Says nothing.")', ROWS.slice(0, 2)).run();
  expect([scoresOf(report), summariesOf(report)[0].missing]).toEqual([[null, null], 2]);
});

test.each([
  ['', undefined, 'Write it as (rubric MODEL'],
  ['(criterion "Says x." -1)', undefined, 'No criterion has a weight above 0'],
  ['(criterion "Says x." much)', undefined, 'needs a number'],
  ['(criteria owm)', ['Says x.'], 'this row has no owm. Did you mean "own"?'],
  ['(criteria own)', [], 'd.jsonl:1: the criteria in own cannot be used. No criterion has a weight above 0'],
  ['(criteria own)', [{ text: 'Says x.', weight: 'much' }], 'is no criterion'],
  ['(criteria own)', "['Says x.', 'Says y.']", 'are not JSON'],
])('the rubric %j with the criteria %j is refused before any call', async (inside, own, message) => {
  const user = rubric(inside, [{ question: '?', a: 'x', own }]);
  await expect(user.run()).rejects.toThrow(message);
  expect(user.read('calls')).toBe('');
});
