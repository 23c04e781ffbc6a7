import { readFileSync } from 'node:fs';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { hook, study } from '../support/study.ts';
import { jsonl, planAsking } from '../support/sweeps.ts';

const MISREAD = 'Ben can miss 2 lessons. With 3 missed, each would cost $15.';

/** The reader answers each call with the next of `quotes`, and logs its prompt. */
function makeStudy(rows, quotes, scorer = '(match number) (reader second)') {
  const folder = study({
    'rows.jsonl': jsonl(
      rows.map(({ gold, choices }, at) => ({
        question: `Question ${'abcdef'[at]}?`,
        solution: 'SECRET',
        gold,
        choices,
      })),
    ),
    'plan.sexpr': planAsking('{{ input.question }}').replace('"test"', '"function:solver.mjs"'),
    'solver.mjs': hook(
      `({ input }) => ${JSON.stringify(rows.map(({ reply }) => reply))}['abcdef'.indexOf(input.question[9])]`,
    ),
    'reader.mjs': `import { appendFileSync } from 'node:fs';
      const quotes = ${JSON.stringify(quotes)};
      export default ({ messages }) => {
        appendFileSync('asked.jsonl', JSON.stringify(messages) + '\\n');
        return quotes.shift();
      };`,
    'asked.jsonl': '',
    ...Object.fromEntries(
      Object.entries({ study: scorer, rules: '(match number)' }).map(([name, each]) => [
        `${name}.sexpr`,
        `(experiment (dataset "rows.jsonl" (gold gold)) (model second "function:reader.mjs") (variant one (plan "plan.sexpr")) (scorer s ${each}))`,
      ]),
    ),
  });
  const run = async (command = 'sweep study.sexpr --jobs 1') => {
    const report = (await folder.cli(`${command} --json`)).json();
    const asked = readFileSync(folder.path('asked.jsonl'), 'utf8').split('\n').filter(Boolean);
    return { report, asked, trials: [...Experiment.trials(folder.path(report.journal))] };
  };
  return { ...folder, run };
}

const quote = (text) => `Sure! \`\`\`json\n${JSON.stringify({ final_answer: text })}\n\`\`\``;

test('only an output that is unparsed, inferred or disputed goes to the reader, right or wrong', async () => {
  const replies = ['Answer: 7', 'Answer: 8', 'So there are 7 in all.', 'Answer: 7 or 8', 'Answer: 6\nAnswer: 7', ''];
  const { asked, report } = await makeStudy(
    replies.map((reply) => ({ reply, gold: 7 })),
    Array(3).fill(quote('7')),
  ).run();
  expect(asked.map((prompt) => /Question (.)\?/.exec(prompt)[1]).sort()).toEqual(['c', 'd', 'e']);
  expect([report.scoring.calls, report.variants[0].usage.calls]).toEqual([3, 6]);
});

test('markers that differ only in their spelling do not disagree', async () => {
  const rows = [{ reply: 'Answer: 0.5\n\\boxed{\\frac{1}{2}}', gold: '3' }];
  expect((await makeStudy(rows, [], '(match math) (reader second)').run()).asked).toEqual([]);
});

test('the reader sees the question and the reply, and neither the gold nor another column', async () => {
  const { asked } = await makeStudy([{ reply: MISREAD, gold: 98765 }], [quote('2')]).run();
  expect([asked[0].includes('Question a?'), asked[0].includes(MISREAD)]).toEqual([true, true]);
  expect(asked[0]).not.toMatch(/98765|SECRET/);
});

test('its quote is compared by the rules, and settles their doubt', async () => {
  const { trials, report } = await makeStudy([{ reply: MISREAD, gold: '2.0' }], [quote('**2 lessons**')]).run();
  expect(trials).toMatchObject([{ 'score.s': 1, 'answer.s': '2', 'reason.s': 'The reader quoted "**2 lessons**".' }]);
  expect(report.variants[0].scores.s).toMatchObject({ doubtful: 0, range: [1, 1] });
});

test.each([
  ['an answer of its own', 'It comes to 40 in all.', '42', 42],
  ['the end of a number', 'It comes to 3.5 in all.', '5', 5],
  ['the start of a number', 'It comes to 1,500 in all.', '1', 1],
  ['a number without its sign', 'It comes to -5 in all.', '5', 5],
  ['a denominator', 'It comes to 1/5 in all.', '5', 5],
])('%s is no quote, and gains nothing', async (_, reply, quoted, gold) => {
  const { trials } = await makeStudy([{ reply, gold }], [quote(quoted)]).run();
  expect(trials).toMatchObject([{ 'score.s': 0, 'reason.s': expect.stringContaining('not in the output') }]);
});

test("after two invalid replies, the rules' score and doubt stand", async () => {
  const { trials, report } = await makeStudy([{ reply: MISREAD, gold: 2 }], ['Two.', 'I said two.']).run();
  expect(trials).toMatchObject([{ 'score.s': 0, 'doubt.s': 'unmarked', 'otherScore.s': 1 }]);
  expect([report.status, report.scoring.calls]).toEqual(['completed', 2]);
});

test.each([
  ['quotes another number', '3', '3'],
  ['finds no answer', 'None.', null],
])('a reader that %s against rules that had no doubt raises one', async (_, quoted, answer) => {
  const { trials } = await makeStudy([{ reply: 'She had 3.\nSo she has 7 now.', gold: 7 }], [quote(quoted)]).run();
  expect(trials).toMatchObject([{ 'score.s': 0, 'answer.s': answer, 'doubt.s': 'readers', 'otherScore.s': 1 }]);
});

test.each([
  ['7', { mean: 1, doubtful: 0 }],
  ['6', { mean: 0, doubtful: 1, range: [0, 1] }],
])('of markers that disagree, only a reader that sides with the rules ends the doubt: %s', async (quoted, summary) => {
  const { report } = await makeStudy([{ reply: 'Answer: 6\nAnswer: 7', gold: 7 }], [quote(quoted)]).run();
  expect(report.variants[0].scores.s).toMatchObject(summary);
});

test.each([
  [['Lisbon', 'Porto'], 'Question a?\nA. Lisbon\nB. Porto\n\n'],
  [[{ label: 'A', text: 'Lisbon' }], 'Question a?\nA. Lisbon\n\n'],
  [[{ city: 'Lisbon', isRight: true }], 'Question a?\n\n'],
])('the reader sees the choices %j as the filter question prints them', async (choices, shown) => {
  const rows = [{ reply: 'Surely the capital.', gold: 'A', choices }];
  const { asked } = await makeStudy(rows, [quote('none')], '(match choice) (reader second)').run();
  expect(JSON.parse(asked[0]).at(-1).content).toContain(`${shown}This is their reply`);
});

test('a quote with several numbers decides nothing, and the report warns of it', async () => {
  const reply = 'She had 3 and then 7 and then 9 of them';
  const { trials, report } = await makeStudy([{ reply, gold: 9 }], [quote(reply)]).run();
  expect(trials[0]['reason.s']).toContain('not one clear answer');
  expect(report.warnings).toEqual([expect.stringContaining('In 1 trial, the reader of s gave no quote')]);
});

test('a reader that picks the gold out of a hedge leaves it doubtful', async () => {
  const { report } = await makeStudy([{ reply: 'Answer: 7 or 8', gold: 7 }], [quote('7')]).run();
  expect(report.variants[0].scores.s).toMatchObject({ doubtful: 1, range: [0, 1] });
});

test("check bounds the reader's calls, repairs included", async () => {
  const rows = Array(3).fill({ reply: '', gold: 1 });
  const { bound } = (await makeStudy(rows, []).cli('check study.sexpr --json')).json();
  expect([bound.calls, bound.scoringCalls]).toEqual([9, 6]);
});

test('a rescoring adds it, and neither that again nor a replay asks it twice', async () => {
  const user = makeStudy([{ reply: MISREAD, gold: 2 }], [quote('2')]);
  const first = await user.run('sweep rules.sexpr');
  expect(first.report.variants[0].scores.s).toMatchObject({ mean: 0, doubtful: 1 });
  const rescore = `report ${first.report.journal} --rescore study.sexpr`;
  await user.run(rescore);
  const { report, asked } = await user.run(rescore);
  expect([report.variants[0].scores.s.mean, asked.length]).toEqual([1, 1]);
  expect((await Experiment.replay(user.path(report.journal))).digest).toBe(report.digest);
});
