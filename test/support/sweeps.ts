import { Experiment } from 'sim-agent';
import { hook, promptOf, study } from './study.ts';

export const planAsking = (prompt, more = '') =>
  `(system (model default "test") (entry A) (agent A (role worker) (prompt "${prompt}") ${more}))`;

/** A study whose plan.sexpr shows its whole input. `sweep` gives the report, the trial table and every prompt. */
export function experiment(body, files = {}) {
  const user = study({ 'study.sexpr': `(experiment ${body})`, 'plan.sexpr': planAsking('{{ input }}'), ...files });
  const options = { file: user.path('study.sexpr'), journalDir: user.path('journal') };
  const sweep = async (model = promptOf, more = {}) => {
    const prompts = [];
    const recording = model && ((request) => prompts.push(promptOf(request)) && model(request));
    const report = await new Experiment({ ...options, model: recording || undefined, ...more }).run();
    return { ...report, report, prompts, lines: [...Experiment.trials(report.journal)] };
  };
  return { ...user, sweep };
}

export const ONE = '(variant one (plan "plan.sexpr"))';
export const jsonl = (rows) => rows.map((row) => JSON.stringify(row)).join('\n');

/** The simulations call this millions of times, and `Array.from` is several times slower. */
export function range(count, make = (at) => at) {
  const made = [];
  for (let at = 0; at + 1 <= count; at++) made.push(make(at));
  return made;
}

/** The positions of so many rows, in the order in which a sweep with this seed runs them. */
export async function findRunOrder(rows, seed = 0) {
  const user = experiment(`(dataset "rows.jsonl") ${ONE}`, { 'rows.jsonl': jsonl(range(rows, (n) => ({ n }))) });
  return (await user.sweep(promptOf, { jobs: 1, seed })).prompts.map((prompt) => JSON.parse(prompt).n);
}

/** A race of the columns of a table, each of which holds one variant's scores. */
export const raceFiles = (columns) => ({
  'plan.sexpr': '(system (params (column "")) (entry A) (agent A (role worker) (compute-file "cell.mjs")))',
  'cell.mjs': hook('({ input, params }) => Number(input[params.column])'),
  'score.mjs': hook('({ output }) => output'),
  variants: `(variant v (plan "plan.sexpr") (grid (column ${columns.map((name) => `"${name}"`).join(' ')}))) (scorer right (score-file "score.mjs")) (race right)`,
});
