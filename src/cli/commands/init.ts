import { writeStarter } from '../../api/starter.js';
import { type CommonFlags, Output, paint, shellWord } from '../output.js';

export default function init(dir: string, flags: CommonFlags & { from?: string }): undefined {
  const output = new Output(flags);
  const files = writeStarter(dir, flags.from);
  output.result({ files }, () => paint(files.join('\n')));
  const steps = [
    ...(dir === '.' ? [] : [`cd ${shellWord(dir)}`]),
    'npx sim-agent run plan.sexpr --input "Why are there tides?"',
    'npx sim-agent replay latest',
    'npx sim-agent sweep study.sexpr',
  ];
  output.note(`\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
}
