import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeStarter } from '../../library/starter.js';
import { type CommonFlags, Output, paint, shellWord } from '../output.js';

export default function init(dir: string, flags: CommonFlags & { from?: string }): undefined {
  const output = new Output(flags);
  const files = writeStarter(dir, flags.from);
  output.result({ files }, () => paint(files.join('\n')));
  // A search is for one kind of task, which the starter's questions are not.
  const plan = readFileSync(join(dir, 'plan.sexpr'), 'utf8');
  const input =
    /--input "[^"]*"/.exec(plan)?.[0] ?? (plan.includes('(workspace') ? '' : '--input "Why are there tides?"');
  const steps = [
    ...(dir === '.' ? [] : [`cd ${shellWord(dir)}`]),
    `npx sim-agent run plan.sexpr ${input}`.trim(),
    'npx sim-agent replay latest',
    `npx sim-agent sweep study.sexpr${/\((goal|workspace)/.test(plan) ? '    # once questions.jsonl has tasks for this plan' : ''}`,
  ];
  output.note(`\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
}
