// What it takes to work out the curves of a large pool, beside the sweep that made it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment } from '../dist/index.js';
import { computeSweepReport } from '../dist/records/reports/sweep-report.js';
import { readSweep } from '../dist/records/sweeps/read-sweep.js';
import { inScratch, note, report, timeMs } from './measure.mjs';

const [ROWS, SAMPLES] = [1000, 100];

/** A row's share of right answers is anything from 0 to 1, and its wrong ones are of up to 40 kinds. */
const MODEL = `export default ({ input: { n }, seed }) => {
  const luck = (seed % 9973) / 9973;
  const answer = (seed % 1000) / 1000 < (n % 100) / 100 ? n : n + 1 + Math.floor(40 * luck ** 3);
  return { text: 'Answer: ' + answer, inputTokens: 100, outputTokens: seed % 200 };
};`;

export default function measure() {
  return inScratch(async (dir) => {
    const files = {
      'rows.jsonl': Array.from({ length: ROWS }, (_, n) => `{"n": ${n}, "answer": ${n}}\n`).join(''),
      'model.mjs': MODEL,
      'plan.sexpr': `(system (model default "function:model.mjs") (entry S)
        (agent S (role worker) (samples ${SAMPLES}) (prompt "{{ input.n }}") (send-to V)) (agent V (role vote) (answer number)))`,
      'study.sexpr':
        '(experiment (dataset "rows.jsonl" (gold answer)) (variant vote (plan "plan.sexpr")) (scorer correct (match number)))',
      'curve.sexpr': '(experiment (curve vote) (scorer correct (match number)))',
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
    let last;
    const sweepMs = await timeMs(async () => {
      last = await new Experiment({ file: join(dir, 'study.sexpr'), journalDir: join(dir, 'journal') }).run();
    });
    const rescoreMs = await timeMs(async () => {
      last = await Experiment.report(last.journal, { rescore: join(dir, 'curve.sexpr') });
    });
    if (last.curves.vote.correct.length !== SAMPLES) throw new Error('The rescoring gave no whole curve.');
    const curvesMs = await timeMs(() => computeSweepReport(readSweep(last.journal)));
    const frontierMs = await timeMs(() => Experiment.frontier(last.journal));

    const times = (ms) => `${(ms / 1000).toFixed(1)} s and ${(sweepMs / 1000).toFixed(1)} s`;
    report(
      'the curves of 1,000 rows with 100 samples, against their sweep',
      curvesMs / sweepMs,
      { atMost: 1 },
      times(curvesMs),
    );
    report(
      'the same with reading every trial and scoring its answers',
      rescoreMs / sweepMs,
      { atMost: 1 },
      times(rescoreMs),
    );
    note('their frontier, against their sweep', frontierMs / sweepMs, times(frontierMs));
  });
}
