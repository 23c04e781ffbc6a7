// Studies whose outputs are stored in their rows, with a scripted judge and a scripted person.

import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { Experiment } from 'sim-agent';
import { hook } from './study.ts';
import { experiment, jsonl, planAsking, range } from './sweeps.ts';

const STORED = {
  'plan.sexpr': '(system (params (column "")) (entry A) (agent A (role worker) (compute-file "cell.mjs")))',
  'cell.mjs': hook('({ input, params }) => input[params.column]'),
};
/** In place of the stored outputs. */
export const askingPlan = (prompt) => planAsking(prompt).replace('(system', '$& (params (column ""))');
const storedVariants = (names) =>
  names.map((name) => `(variant ${name} (plan "plan.sexpr") (set (column ${name})))`).join(' ');

/** It passes what is right, and whatever sounds sure. It notes each call. */
const LENIENT = `import { appendFileSync } from 'node:fs';
  export default ({ messages }) => {
    appendFileSync(new URL('calls', import.meta.url), '.');
    return 'Well. ' + JSON.stringify({ reason: 'So.', score: Number(/right|surely/.test(messages[0].content)) });
  };`;

export const judgedBy = (more = '(labels "labels.csv")') =>
  `(scorer good (judge "function:judge.mjs" "{{ output }}" (scale 0 1)) ${more})`;

/** Both variants are right on 40% of the rows. Half of b's wrong answers sound sure, so the judge gives it 0.7. */
export const favouredRows = (count = 300) =>
  range(count, (n) => ({
    question: `Question ${n}?`,
    a: n % 5 < 2 ? 'right, says a' : 'wrong, says a',
    b: n % 5 === 1 || n % 5 === 2 ? 'right, says b' : n % 2 ? 'surely wrong' : 'wrong, says b',
  }));

export const truthOf = ({ text }) => Number(text.includes('right'));

export function judgedStudy({
  rows = favouredRows(),
  variants = ['a', 'b'],
  scorer = judgedBy(),
  more = '',
  files,
} = {}) {
  const user = experiment(`(dataset "d.jsonl") ${storedVariants(variants)} ${scorer} ${more}`, {
    ...STORED,
    'd.jsonl': jsonl(rows),
    'judge.mjs': LENIENT,
    calls: '',
    ...files,
  });
  const readLabels = () => parse(user.read('labels.csv'), { columns: true });
  const writeLabels = (lines) => user.write({ 'labels.csv': stringify(lines, { header: true }) });
  return {
    ...user,
    readLabels,
    writeLabels,
    run: (options) => user.sweep(null, options),
    rescore: (journal) => Experiment.report(journal, { rescore: user.path('study.sexpr') }),
    /** Draws with `label`, and fills in each blank line. */
    async label(journal, count, decide = truthOf) {
      const drawn = await user.cli(['label', journal, '--scorer', 'good', '--count', String(count), '--json']);
      if (drawn.code !== 0) throw new Error(drawn.stderr);
      writeLabels(readLabels().map((line, at) => ({ ...line, label: line.label || decide(line, at) })));
      return drawn.json();
    },
  };
}

export const summariesOf = ({ variants }) => variants.map(({ scores }) => scores.good);
export const covers = ([low, high], truth) => low <= truth && truth <= high;
export const widthOf = ([low, high]) => high - low;

/** A hook gives each row's `score` to its output, and `human` has the labels of these rows. */
export function labelledColumn(scores, labels, labelled) {
  const rows = scores.map((score, at) => ({
    question: `${at}?`,
    a: 'x',
    score,
    human: labelled.includes(at) ? labels[at] : '',
  }));
  const scorer = '(scorer good (score-file "score.mjs") (labels human))';
  return judgedStudy({ rows, variants: ['a'], scorer, files: { 'score.mjs': hook('({ input }) => input.score') } });
}
