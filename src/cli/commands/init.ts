import { writeStarter } from '../../api/starter.js';
import { type CommonFlags, Output, paint, shellWord } from '../output.js';

export default function init(dir: string, flags: CommonFlags): undefined {
  const output = new Output(flags);
  const files = writeStarter(dir);
  output.result({ files }, () => paint(files.join('\n')));
  const steps = [
    ...(dir === '.' ? [] : [`cd ${shellWord(dir)}`]),
    'npx sim-agent run plan.sexpr',
    'npx sim-agent replay latest',
  ];
  output.note(`\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
}
