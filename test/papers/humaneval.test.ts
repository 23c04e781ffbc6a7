import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { dataFile } from '../support/papers.ts';
import { hook, study } from '../support/study.ts';

test("under bubblewrap, all 164 of HumanEval's canonical solutions pass, and the body pass passes none", async () => {
  const folder = study({
    'plan.sexpr': '(system (entry S) (agent S (role worker) (compute-file "solve.mjs")))',
    'solve.mjs': hook(String.raw`({ gold }) => gold?.canonical_solution ?? '    pass\n'`),
    'study.sexpr': String.raw`(experiment (dataset ${JSON.stringify(dataFile('humaneval/HumanEval.jsonl.gz'))} (id task_id) (gold canonical_solution test))
      (variant canonical (plan "plan.sexpr") (oracle S))
      (variant empty (plan "plan.sexpr"))
      (scorer passes (command "python3" "test.py" (file "test.py" "{{ input.prompt }}{{ output }}\n{{ gold.test }}\ncheck({{ input.entry_point }})\n"))))`,
  });
  const report = await new Experiment({
    file: folder.path('study.sexpr'),
    journalDir: folder.path('journal'),
    sandbox: 'bubblewrap',
    jobs: 2,
  }).run();
  expect(report.variants.map(({ failed, scores: { passes } }) => [failed, passes.rows, passes.mean])).toEqual([
    [0, 164, 1],
    [0, 164, 0],
  ]);
  expect((await Experiment.replay(report.journal)).digest).toBe(report.digest);
});
