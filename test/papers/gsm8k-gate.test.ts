import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { dataFile, GSM8K_SOLVERS, jsonLines } from '../support/papers.ts';
import { study } from '../support/study.ts';

test('four recorded solutions, tried in turn behind a gate, solve 887 of GSM8K in 3,713 calls', async () => {
  const solutions = jsonLines(dataFile('gsm8k/model-solutions.jsonl'));
  const folder = study({
    'plan.sexpr': `(system (limits (max_pingpong 4)) (entry Solver)
      (agent Solver (role worker) (prompt "{{ input.question }} {{ critique }}") (send-to Grader))
      (agent Grader (role critic) (parse-file "grade.ts") (on-fail Solver)))`,
    'grade.ts': String.raw`const number = (text?: string): number => Number.parseFloat(text?.replaceAll(',', '') ?? '');
      export default ({ draft, input }: { draft: string; input: { answer: string } }) =>
        ({ status: number(/A: *(.*)\s*$/.exec(draft)?.[1]) === number(input.answer.split('####')[1]) ? 'ok' : 'fail', critique: 'Wrong.' });`,
  });
  const totals = { questions: 0, untainted: 0, calls: 0, replayed: 0 };
  for (const [row, input] of jsonLines(dataFile('gsm8k/test.jsonl')).entries()) {
    const result = await folder.run({
      input,
      model: ({ activation }) => solutions[row][GSM8K_SOLVERS[activation - 1]].solution,
    });
    totals.questions += Number(result.status === 'completed');
    totals.untainted += Number(result.taints.length === 0);
    totals.calls += result.usage.calls;
    totals.replayed += Number((await SimAgent.replay(result.journal)).digest === result.digest);
  }
  expect(totals).toEqual({ questions: 1319, untainted: 887, calls: 3713, replayed: 1319 });
});
