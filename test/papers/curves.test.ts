import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { dataFile, jsonLines } from '../support/papers.ts';
import { hook } from '../support/study.ts';
import { experiment, jsonl } from '../support/sweeps.ts';

const sampling = (fields) =>
  `(system (entry S) (agent S (role worker) ${fields} (prompt "{{ input.question }}") (send-to V)) (agent V (role vote)))`;
/** A row's gold has the replies that the data's authors accept. */
const SCORER = { 'right.mjs': hook('({ output, gold }) => Number(gold.right.includes(output))') };
const listRight = (replies, verdicts) => ({
  right: replies.filter((_, at) => verdicts[at]).map((reply) => reply.trim()),
});

test("CodeLlama's samples on CRUXEval give the published pass@k, and the known votes", async () => {
  const samples = new Map(jsonLines(dataFile('cruxeval/codellama-7b-samples.jsonl.gz')).map((row) => [row.id, row]));
  const rows = jsonLines(dataFile('cruxeval/cruxeval.jsonl')).map(({ id, code, input }) => ({
    id,
    question: `${code}\nf(${input})`,
    verdicts: listRight(samples.get(id).replies, samples.get(id).right),
  }));
  const user = experiment(
    `(dataset "d.jsonl" (id id) (gold verdicts)) (variant vote (plan "vote.sexpr")) (variant adaptive (plan "adaptive.sexpr"))
     (curve vote) (scorer right (score-file "right.mjs"))`,
    {
      ...SCORER,
      'd.jsonl': jsonl(rows),
      'vote.sexpr': sampling('(samples 10)'),
      'adaptive.sexpr': sampling('(samples 10) (stop-when-agreed exact 0.95)'),
    },
  );
  const { curves, variants, paid } = await user.sweep(({ input, sample }) => samples.get(input.id).replies[sample], {
    jobs: 4,
  });
  const shown = (kind) => [1, 3, 5, 10].map((k) => curves.vote.right[k - 1][kind].mean);
  const near = (figures) => figures.map((figure) => expect.toSatisfy((mean) => Math.abs(mean - figure) < 5.01e-6));
  expect(shown('vote')).toEqual(near([0.34213, 0.34353, 0.34389, 0.34292]));
  expect(shown('any')).toEqual(near([0.342125, 0.38654, 0.402867, 0.41875]));
  expect(variants.map(({ scores, usage }) => [Math.round(800 * scores.right.mean), usage.calls])).toEqual([
    [277, 8000],
    [279, 3812],
  ]);
  expect([paid.calls, variants[1].scores.right.atEqualCost.k]).toEqual([8000, 3812 / 800]);
});

test('Mixtral and GPT-4 on GSM8K get 842 and 1,130, and the better of the two 1,225', async () => {
  const replies = jsonLines(dataFile('gsm8k/two-models.jsonl.gz'));
  const rows = jsonLines(dataFile('gsm8k/test.jsonl')).map(({ question }, n) => {
    const { mixtral, gpt4, mixtralRight, gpt4Right } = replies[n];
    return { n, question, verdicts: listRight([mixtral, gpt4], [mixtralRight, gpt4Right]) };
  });
  const user = experiment(
    `(dataset "d.jsonl" (gold verdicts)) (variant mixtral (plan "mixtral.sexpr")) (variant gpt4 (plan "gpt4.sexpr")) (variant both (plan "both.sexpr"))
     (curve mixtral) (curve gpt4) (curve both) (scorer right (score-file "right.mjs"))`,
    {
      ...SCORER,
      'd.jsonl': jsonl(rows),
      'mixtral.sexpr': sampling('(system "mixtral")'),
      'gpt4.sexpr': sampling('(system "gpt4")'),
      'both.sexpr': sampling('(samples 2)'),
    },
  );
  const model = ({ input, messages, sample }) =>
    replies[input.n][messages.length > 1 ? messages[0].content : ['mixtral', 'gpt4'][sample]];
  const { curves, journal } = await user.sweep(model);
  const count = ({ mean }) => Math.round(1319 * mean);
  expect([curves.mixtral.right[0].vote, curves.gpt4.right[0].vote, curves.both.right[1].any].map(count)).toEqual([
    842, 1130, 1225,
  ]);
  expect(count(curves.both.right[0].any)).toBe((842 + 1130) / 2);

  const { designs, rows: halves } = await Experiment.frontier(journal);
  const [low, high] = designs.at(-1).interval;
  expect([designs.at(-1).name, halves.choosing + halves.heldOut, low < 1130 / 1319 && 1130 / 1319 < high]).toEqual([
    expect.stringMatching(/^gpt4:1/),
    1319,
    true,
  ]);
});
