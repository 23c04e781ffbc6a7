// Agreement with the verdicts on published replies, beside that of Math-Verify from PyPI.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { gradeRows, loadGraded, measureAgreement } from '../test/support/graded.mjs';
import { here, inScratch, report } from './measure.mjs';
import { installedFromPypi } from './python.mjs';

const SETS = ['zeroeval', 'math-free', 'qwen-math', 'gsm8k-free', 'reasoning-gym'];

export default function measure() {
  const python = join(installedFromPypi('math-verify==0.9.0'), 'python');
  return inScratch(async (dir) => {
    for (const name of SETS) {
      const rows = loadGraded(name).filter(({ kind }) => kind === 'number' || kind === 'math');
      const ours = measureAgreement((await gradeRows(rows, join(dir, name))).rows);
      const input = JSON.stringify(rows.map(({ reply, gold }) => [reply, gold]));
      const options = { input, encoding: 'utf8', stdio: ['pipe', 'pipe', 'ignore'] };
      const verdicts = JSON.parse(execFileSync(python, [here('peers/verify_math.py')], options));
      // It may be given a gold as it stands or as a formula, and gets the better of the two on each set.
      const theirs = Math.max(
        ...verdicts.map((scores) => measureAgreement(rows.map((row, at) => ({ ...row, mark: { score: scores[at] } })))),
      );
      const detail = `${ours.toFixed(2)}% against ${theirs.toFixed(2)}% of ${rows.length} rows`;
      report(`${name}: points of agreement above Math-Verify`, ours - theirs, { atLeast: 0.01 }, detail);
    }
  });
}
