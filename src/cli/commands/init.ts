import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeStarter } from '../../library/starter.js';
import { type CommonFlags, Output, paint, shellWord } from '../output.js';

export default function init(dir: string, flags: CommonFlags & { from?: string }): undefined {
  const output = new Output(flags);
  const files = writeStarter(dir, flags.from);
  output.result({ files }, () => paint(files.join('\n')));
  const plan = readFileSync(join(dir, 'plan.sexpr'), 'utf8');
  const input =
    /--input "[^"]*"/.exec(plan)?.[0] ?? (plan.includes('(workspace') ? '' : '--input "Why are there tides?"');
  const steps = [
    ...(dir === '.' ? [] : [`cd ${shellWord(dir)}`]),
    // A plan that needs tests with its question takes them from the study's rows.
    ...(plan.includes('input.tests')
      ? []
      : [`npx sim-agent run plan.sexpr ${input}`.trim(), 'npx sim-agent replay latest']),
    'npx sim-agent sweep study.sexpr',
  ];
  output.note(`\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
}
