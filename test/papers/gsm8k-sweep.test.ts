import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { dataFile, GSM8K_SOLVERS, jsonLines } from '../support/papers.ts';
import { study } from '../support/study.ts';

const view = useViewer();

test("a sweep of GSM8K's recorded solutions gets the data set's own figures, on its page too", async () => {
  const solutions = new Map(jsonLines(dataFile('gsm8k/model-solutions.jsonl')).map((row) => [row.question, row]));
  const folder = study({
    'one.sexpr':
      '(system (params (solver "")) (entry S) (agent S (role worker) (system "{{ params.solver }}") (prompt "{{ input.question }}")))',
    'vote.sexpr':
      '(system (entry S) (agent S (role worker) (samples 4) (prompt "{{ input.question }}") (send-to V)) (agent V (role vote) (extract "A: *(.*)")))',
    'study.sexpr': `(experiment (dataset ${JSON.stringify(dataFile('gsm8k/test.jsonl'))} (gold answer))
      (variant one (plan "one.sexpr") (grid (solver ${GSM8K_SOLVERS.join(' ')})))
      (variant vote (plan "vote.sexpr"))
      (compare "one[solver=175b_finetuning]" "one[solver=6b_verification]")
      (scorer correct (match number) (extract "A: *(.*)") (gold-extract "#### *(.*)")))`,
  });
  const model = ({ input, messages, sample }) =>
    solutions.get(input.question)[messages.length > 1 ? messages[0].content : GSM8K_SOLVERS[sample]].solution;
  const { variants, comparisons } = await new Experiment({
    file: folder.path('study.sexpr'),
    journalDir: folder.path('journal'),
    model,
  }).run();
  const scores = variants.map((variant) => variant.scores.correct);
  expect(scores.map(({ mean }) => Math.round(mean * 1319))).toEqual([286, 515, 458, 742, 583]);
  expect(scores[2].interval.map((end) => end.toFixed(4))).toEqual(['0.3220', '0.3733']);
  expect(scores.slice(0, 4).reduce((sum, { unextracted }) => sum + unextracted, 0)).toBe(11);
  expect(comparisons).toMatchObject([{ rows: 1319, wins: 209, losses: 152, p: expect.closeTo(0.00315, 5) }]);

  const { page, texts } = await view(folder, 'latest');
  await page.getByRole('searchbox').fill('how many');
  const asking = [...solutions].filter(([question, row]) =>
    [question, ...GSM8K_SOLVERS.map((solver) => row[solver].solution)].some((text) => /how\s+many/i.test(text)),
  );
  await texts('#count').toEqual([`${asking.length} of 1319 rows`]);
  for (const count of [209, 152]) {
    await page.getByText(`See the ${count} rows`).click();
    await texts('#count').toEqual([`${count} of 1319 rows`]);
  }
});
