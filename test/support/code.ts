import { Experiment } from 'sim-agent';
import { eventsOf, study } from './study.ts';

export const CODE_THEN_TESTS = String.raw`"{{ output | code }}\n{{ input.test }}"`;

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

/** Gives `true` for a pass, and otherwise the reason. */
export async function scoreCode(...given) {
  const { journal } = await makeCodeStudy(...given).run();
  const [mark] = eventsOf(journal).find(({ type }) => type === 'trial').scores;
  return mark.score === 1 || (mark.reason ?? mark);
}
