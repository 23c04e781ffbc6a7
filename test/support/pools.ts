// Studies of votes on scripted models, and what their figures have to be by brute force.

import { hook } from './study.ts';
import { jsonl, range } from './sweeps.ts';

export const votePlan = (samples, reading = '(answer number)', more = '') =>
  `(system (params (samples ${samples})) (model default "test") (entry Solver)
     (agent Solver (role worker) (samples $samples) ${more} (prompt "{{ input.question }}") (send-to Majority))
     (agent Majority (role vote) ${reading}))`;

export const SINGLE =
  '(system (model default "test") (entry Solver) (agent Solver (role worker) (prompt "{{ input.question }}")))';

export const doublingRows = (count) => jsonl(range(count, (n) => ({ n, question: `Twice ${n}?`, answer: 2 * n })));

/** The text of a function model that is right with a chance that depends on the row, and words its answers in several ways. */
export const solverModule = (skill) => `import { createHash } from 'node:crypto';
  const draw = (...parts) => createHash('sha256').update(JSON.stringify(parts)).digest().readUInt32BE() / 2 ** 32;
  ${hook(`({ input: { n }, seed, schema, messages }) => {
    if (schema) return { text: JSON.stringify({ reason: 'r', score: Math.round(draw(seed, messages)) }), inputTokens: 9, outputTokens: 9 };
    const isRight = draw(${skill}, seed) < ${skill} + 0.5 * draw(n);
    const answer = 2 * n + (isRight ? 0 : 1 + Math.floor(3 * draw('wrong', seed)));
    const forms = ['Answer: #', 'So:\\nAnswer: #.0', 'There are # left', 'There are # left', 'Who knows', 'Hard to say. Ask me later.', ''];
    const text = forms[Math.floor(forms.length * draw('form', n % 3 ? seed % 4 : 0, seed) ** (n % 3 ? 2 : 0.6))].replace('#', answer);
    const truncated = draw('cut', seed) < 0.05;
    return { text: truncated ? text + ', and so' : text, inputTokens: 20 + n, outputTokens: 10 + Math.floor(50 * draw('tokens', seed)), truncated };
  }`)}`;

export const average = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export function listSubsets(items, size) {
  if (size === 0) return [[]];
  return items.flatMap((item, at) => listSubsets(items.slice(at + 1), size - 1).map((rest) => [item, ...rest]));
}

/** The expected score of one vote, with ties shared. A null answer abstains. */
export function shareVote(answers, scoreOf) {
  const counts = new Map(answers.map((answer) => [answer, answers.filter((other) => other === answer)]));
  counts.delete(null);
  const most = Math.max(...[...counts.values()].map(({ length }) => length));
  const leaders = [...counts].filter(([, { length }]) => length === most);
  return leaders.length > 0 ? average(leaders.map(([answer]) => scoreOf(answer))) : 0;
}
