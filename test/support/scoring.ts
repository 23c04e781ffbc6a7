import { join } from 'node:path';
import { Experiment } from 'sim-agent';
import { jsonLines } from './papers.ts';
import { ROOT, study, trialEventsOf } from './study.ts';

export const replyCases = (name) => jsonLines(join(ROOT, 'test/fixtures/replies', `${name}.jsonl`));

/** Sweeps a model that gives each row's `reply`. `marks` has what the first scorer made of each. */
export async function scoreReplies(rows, scorers) {
  // A row's key is in letters, since a number in the input would sway which number of a reply is read.
  const keyOf = (at) => String(at).replace(/\d/g, (digit) => 'abcdefghij'[digit]);
  const byKey = new Map(rows.map((row, at) => [keyOf(at), row]));
  const folder = study({
    'rows.jsonl': [...byKey]
      .map(([key, { question = '?', gold }]) => JSON.stringify({ key, question, gold }))
      .join('\n'),
    'plan.sexpr': '(system (entry S) (agent S (role worker) (prompt "{{ input.question }}")))',
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold gold)) (variant one (plan "plan.sexpr")) ${scorers})`,
  });
  const report = await new Experiment({
    file: folder.path('study.sexpr'),
    journalDir: folder.path('journal'),
    model: ({ input }) => ({ text: byKey.get(input.key).reply, truncated: byKey.get(input.key).truncated }),
  }).run();
  const marks = trialEventsOf(report.journal).map(({ scores }) => scores[0]);
  return { report, marks, scores: report.variants[0].scores };
}
