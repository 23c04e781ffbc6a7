import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { dataFile } from '../support/papers.ts';
import { hook } from '../support/study.ts';
import { experiment, jsonl, planAsking, raceFiles } from '../support/sweeps.ts';

const tableOf = (name) =>
  readFileSync(dataFile(name), 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));

test("a pairwise judge that replays GPT-4's verdicts on LLMBar gives the paper's figures", async () => {
  const rows = tableOf('llmbar/natural-gpt4.csv')
    .slice(1)
    .map(([id, label, winner, swapped]) => ({ id, label: label - 1, winner, swapped }));
  const user = experiment(
    `(dataset "d.jsonl" (hide winner swapped)) (variant one (plan "one.sexpr")) (variant two (plan "two.sexpr"))
     (scorer better (pairwise "function:gpt4.mjs" "{{ first }} {{ second }}") (against one) (labels label))`,
    {
      'd.jsonl': jsonl(rows),
      'one.sexpr': planAsking('1'),
      'two.sexpr': planAsking('2'),
      'gpt4.mjs': hook(`({ input, messages }) => {
        const first = messages[0].content[0];
        return JSON.stringify({ reason: 'As recorded.', winner: (first === '1' ? input.winner : input.swapped) === first ? 'first' : 'second' });
      }`),
    },
  );
  expect((await user.sweep()).variants[1].scores.better).toMatchObject({
    mean: 0.575,
    orderAgreement: 0.95,
    agreement: 0.955,
  });
});

test("a race of MMLU-Pro's 28 models keeps the best, and runs at most 15% of the trials", async () => {
  const [[, ...models], ...rows] = tableOf('scores/mmlu-pro.csv');
  const totals = models.map((_, at) => rows.reduce((sum, row) => sum + Number(row[at + 1]), 0));
  const { variants, ...files } = raceFiles(models);
  const { race } = await experiment(
    `(dataset "${dataFile('scores/mmlu-pro.csv')}" (sample 2000)) ${variants}`,
    files,
  ).sweep(null);
  expect(race.survivors).toContain(`v[column=${models[totals.indexOf(Math.max(...totals))]}]`);
  expect(race.trialsWithout).toBe(56_000);
  expect(race.trials / race.trialsWithout).toBeLessThanOrEqual(0.15);
  console.log(race.survivors, race.trials);
});
