import { expect, test } from 'vitest';
import { checkEntry, initOnOwnRows } from '../support/catalogue.ts';

test.each(['cruxeval', 'humaneval', 'mbpp'])(
  '%s runs on the test model, tells right from wrong, and shows no gold',
  checkEntry,
);

test("CRUXEval's scorer takes a literal as chat models write it, and nothing that has to be run", async () => {
  const cases = [
    ["{'a': 1, 'b': 2}", ['Answer: {"b":2,"a":1}', "### Final Answer:\n```python\n{'a': 1, 'b': 2}\n```"], 1],
    ["'*é.\\n`'", ["The answer is `'*é.\\n`'`.", "**Answer: '*é.\\n`'**\n\nThat is all."], 1],
    ["'answer: 1'", ["Answer: 'answer: 1'"], 1],
    ["''", ["Answer: 'x'\nNo, wait.\nFinal Answer:\nAnswer: ''", "''"], 1],
    ['(1, 2)', ['Answer: 1, 2'], 1],
    ['(1, 2)', ['Answer: [1, 2]', 'Answer: f()', 'Answer: 0 or True', 'Answer: (1, 1 + 1)', 'It may be (1, 2) or'], 0],
    ["'12'", ['Answer: 12', 'Answer: "); exit(0) #'], 0],
  ].flatMap(([output, replies, score]) => replies.map((reply) => ({ output, reply, score })));
  const rows = cases.map(({ output }, id) => ({
    code: `def f(): # Case ${id}.\n    return ${output}`,
    input: '',
    output,
    id,
  }));
  const entry = await initOnOwnRows('cruxeval', { rows });
  const { trials } = await entry.answer(cases.map(({ reply }, at) => [`Case ${at}.`, reply]));
  expect(trials.map((trial, at) => [cases[at].reply, trial['score.correct']])).toEqual(
    cases.map(({ reply, score }) => [reply, score]),
  );
});
