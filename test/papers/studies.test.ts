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

test("BIG-Bench-Hard's 27 files, as they are shipped, give the paper's figures", async () => {
  const tasks = dataFile('bbh/tasks');
  const replaying = `
    import { readFileSync } from 'node:fs';
    import { gunzipSync } from 'node:zlib';
    const lines = gunzipSync(readFileSync(${JSON.stringify(dataFile('bbh/codex-replies.jsonl.gz'))})).toString().trim().split('\\n');
    const replies = Object.create(null);
    for (const { task, reply } of lines.map((line) => JSON.parse(line))) (replies[task] ??= []).push(reply);
    export default ({ input }) => replies[input.file].shift();`;
  const user = experiment(
    `(dataset "${tasks}/*.json" (gold target)) (variant codex (plan "plan.sexpr") (model "function:codex.mjs"))
     (scorer right (match exact) (extract "^[\\\\s\\\\S]*the answer is ([\\\\s\\\\S]*?)\\\\.?\\\\s*$")) (by file)`,
    { 'codex.mjs': replaying, 'plan.sexpr': planAsking('{{ input.input }}') },
  );
  const { rows, mean, groups, macro } = (await user.sweep(null)).variants[0].scores.right;
  expect([rows, Math.round(mean * rows), Object.keys(groups.file).length, macro.file.toFixed(4)]).toEqual([
    6511,
    4816,
    27,
    '0.7371',
  ]);
  const named = [
    'hyperbaton',
    'logical_deduction_five_objects',
    'temporal_sequences',
    'object_counting',
    'navigate',
    'web_of_lies',
  ];
  expect(named.map((task) => Math.round(250 * groups.file[task].mean))).toEqual([166, 137, 242, 233, 241, 238]);
});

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
