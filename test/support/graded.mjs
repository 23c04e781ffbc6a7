// Published replies with their verdicts, for the test of the papers and for the benchmark.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { Experiment } from 'sim-agent';

const DATA = process.env.SIM_AGENT_DATA ?? fileURLToPath(new URL('../../../shared/data', import.meta.url));

/** Each row's `id` is its line, from 1. */
export function loadGraded(name) {
  const text = gunzipSync(readFileSync(join(DATA, `graded/${name}.jsonl.gz`))).toString();
  return text
    .trimEnd()
    .split('\n')
    .map((line, at) => ({ ...JSON.parse(line), id: at + 1, set: name }));
}

/** The scorer that a row's task calls for. */
export function chooseScorer({ set, kind, question, gold }) {
  if (set === 'evouna') return 'mentions';
  if (kind === 'choice' && gold.length > 1) return 'choices';
  if (set !== 'reasoning-gym' || kind !== 'math') return kind;
  if (question.includes('∫')) return 'math (up-to constant)';
  // The task of multiplying out polynomials is worded both as "Simplify" and as "Calculate the following".
  return /simplif|reduced|^Calculate the following/i.test(question) ? 'math (form simplest)' : 'math';
}

/** Gives each row with its `mark`, which a row whose gold is refused lacks, and the report of each scorer's sweep. */
export async function gradeRows(rows, folder, { options = '', declarations = '' } = {}) {
  const marks = new Map();
  const reports = [];
  for (const [at, scorer] of [...new Set(rows.map(chooseScorer))].entries()) {
    const own = rows.filter((row) => chooseScorer(row) === scorer);
    const dir = join(folder, String(at));
    const files = {
      // The key is in letters, since a number in the input would sway which number of a reply is read.
      'rows.jsonl': own
        .map(({ id, question, gold }) => JSON.stringify({ id, key: toLetters(id), question, gold }))
        .join('\n'),
      'plan.sexpr': '(system (entry S) (agent S (role worker) (prompt "{{ input.key }}")))',
      'study.sexpr': `(experiment (dataset "rows.jsonl" (gold gold) (id id) (hide id) (unreadable skip)) ${declarations}
        (variant one (plan "plan.sexpr")) (scorer s (match ${scorer}) ${options}))`,
    };
    mkdirSync(dir, { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
    const replies = new Map(own.map(({ id, reply }) => [toLetters(id), reply]));
    const report = await new Experiment({
      file: join(dir, 'study.sexpr'),
      journalDir: join(dir, 'journal'),
      model: ({ input }) => replies.get(input.key),
    }).run();
    reports.push(report);
    for (const trial of Experiment.trials(report.journal))
      marks.set(trial.row, {
        score: trial['score.s'],
        other: trial['otherScore.s'] ?? null,
        reason: trial['reason.s'],
      });
  }
  return { rows: rows.map((row) => ({ ...row, mark: marks.get(row.id) })), reports };
}

function toLetters(id) {
  return String(id).replace(/\d/g, (digit) => 'abcdefghij'[digit]);
}

/** The share of rows, in per cent, whose score is their verdict. A row without a mark counts against it. */
export function measureAgreement(rows) {
  return (100 * rows.filter(({ mark, right }) => mark?.score === Number(right)).length) / rows.length;
}
