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
export const range = (count, make = (at) => at) => Array.from({ length: count }, (_, at) => make(at));

/** A race of the columns of a table, each of which holds one variant's scores. */
export const raceFiles = (columns) => ({
  'plan.sexpr': '(system (params (column "")) (entry A) (agent A (role worker) (compute-file "cell.mjs")))',
  'cell.mjs': hook('({ input, params }) => Number(input[params.column])'),
  'score.mjs': hook('({ output }) => output'),
  variants: `(variant v (plan "plan.sexpr") (grid (column ${columns.map((name) => `"${name}"`).join(' ')}))) (scorer right (score-file "score.mjs")) (race right)`,
});
