import { Experiment } from 'sim-agent';
import { expect } from 'vitest';
import { eventsOf, study } from './study.ts';

export const CODE_THEN_TESTS = String.raw`"{{ output | code }}\n{{ input.test }}"`;

export const UNTESTED = { missing: 'scorer_error', error: expect.stringContaining('has no tests') };

/** A study in which a model gives `reply`, and `(tests …)` with these words scores it. */
export function makeCodeStudy(words, reply, row, files = {}) {
  const folder = study({
    'rows.jsonl': JSON.stringify({ question: '?', ...row }),
    'plan.sexpr': '(system (model default "test") (entry S) (agent S (role worker) (prompt "{{ input.question }}")))',
    'study.sexpr': `(experiment (dataset "rows.jsonl") (variant one (plan "plan.sexpr")) (scorer passes (tests ${words})))`,
    ...files,
  });
  const options = { file: folder.path('study.sexpr'), journalDir: folder.path('journal'), model: () => reply };
  return { folder, run: (more = {}) => new Experiment({ ...options, ...more }).run() };
}

/** Gives `true` for a pass, the reason for a failure, and the gap if there is no score. */
export async function scoreCode(...given) {
  const { journal } = await makeCodeStudy(...given).run();
  const { scores, partial } = eventsOf(journal).find(({ type }) => type === 'trial');
  return scores ? scores[0].score === 1 || scores[0].reason : partial.scores[0];
}
