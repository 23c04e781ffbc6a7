// How often a real model, as (reader …), agrees with the verdicts. SIM_AGENT_READER names it, like "ollama:NAME".
import { join } from 'node:path';
import { gradeRows, loadGraded, measureAgreement } from '../test/support/graded.mjs';
import { inScratch, note } from './measure.mjs';

const SETS = ['gsm8k-free', 'math-free', 'mmlu-pro'];
const ROWS_EACH = 24;

const withReader = (model) => ({
  declarations: `(model second "${model}" (temperature 0) (max-tokens 100))`,
  options: '(reader second)',
});

export default function measure() {
  const model = process.env.SIM_AGENT_READER;
  if (!model) throw new Error('Set SIM_AGENT_READER to a model, like ollama:smollm2-1.7b.');
  return inScratch(async (dir) => {
    const all = { rules: [], reader: [] };
    for (const name of SETS) {
      // The test model shows which rows go to a reader, since just those get a reason.
      const probed = await gradeRows(loadGraded(name), join(dir, name, 'probe'), withReader('test'));
      const sent = probed.rows.filter(({ mark }) => mark?.reason);
      const rows = Array.from({ length: ROWS_EACH }, (_, at) => sent[Math.floor((at * sent.length) / ROWS_EACH)]);
      const rules = (await gradeRows(rows, join(dir, name, 'rules'))).rows;
      const reader = (await gradeRows(rows, join(dir, name, 'reader'), withReader(model))).rows;
      for (const { id, gold, right, mark } of reader)
        console.log(`     ${id}: ${JSON.stringify({ gold, right, ...mark })}`);
      show(`${name}, ${rows.length} of the ${sent.length} rows that go to a reader`, rules, reader);
      all.rules.push(...rules);
      all.reader.push(...reader);
    }
    show(`all ${all.reader.length} rows`, all.rules, all.reader);
  });
}

function show(what, rules, reader) {
  const count = (holds) => reader.filter(holds).length;
  const unused = count(({ mark }) => mark.reason?.endsWith('stands.'));
  const errs = ({ mark, right }) => mark.score !== Number(right);
  const errors = `${count((row) => errs(row) && row.mark.other !== null)} of its ${count(errs)} errors are doubtful`;
  const detail = `the rules alone ${measureAgreement(rules).toFixed(2)}; ${unused} quotes could not be used; ${errors}`;
  note(what, measureAgreement(reader), detail);
}
