// The peak memory of `export --format calls` for a million calls, in each format.
import { spawnSync } from 'node:child_process';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment } from '../dist/index.js';
import { BIN, inScratch, report } from './measure.mjs';

const [ROWS, SAMPLES] = [10_000, 100];
const PRINT_PEAK = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

/** Each prompt and each reply has about 200 characters, and no two replies are the same. */
export async function runStudy(dir) {
  const filler = 'All work and no play. '.repeat(9);
  const files = {
    'rows.jsonl': Array.from({ length: ROWS }, (_, n) => `{"question": "${n} ${filler}", "answer": "1"}\n`).join(''),
    'model.mjs': `export default ({ seed }) => \`\${seed} ${filler} Answer: 1\`;`,
    'plan.sexpr': `(system (model default "function:model.mjs") (entry S)
      (agent S (role worker) (samples ${SAMPLES}) (prompt "{{ input.question }}") (send-to V)) (agent V (role vote)))`,
    'study.sexpr':
      '(experiment (dataset "rows.jsonl" (gold answer)) (variant one (plan "plan.sexpr")) (scorer correct (match contains)))',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  const { journal, variants } = await new Experiment({ file: join(dir, 'study.sexpr'), journalDir: dir }).run();
  if (variants[0].usage.calls !== ROWS * SAMPLES) throw new Error(`The sweep made ${variants[0].usage.calls} calls.`);
  return journal;
}

export function measureExport(journal, out) {
  const start = performance.now();
  const args = ['--import', PRINT_PEAK, BIN, 'export', journal, '--format', 'calls', '--out', out];
  const { status, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr);
  const detail = `${((performance.now() - start) / 1000).toFixed(0)} s, a file of ${(statSync(out).size / 2 ** 20).toFixed(0)} MB`;
  rmSync(out);
  return { megabytes: Number(stderr) / 1024, detail };
}

export default function measure() {
  return inScratch(async (dir) => {
    const journal = await runStudy(dir);
    for (const format of ['jsonl', 'csv', 'parquet']) {
      const { megabytes, detail } = measureExport(journal, join(dir, `calls.${format}`));
      report(`peak MB for a million calls as ${format}`, megabytes, { atMost: 400 }, detail);
    }
  });
}
