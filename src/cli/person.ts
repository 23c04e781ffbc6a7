import { createInterface } from 'node:readline';
import { printable } from '../base/text.js';
import type { Person } from '../runner/setup.js';

/** The person at the terminal. Where there is no terminal, there is nobody to wait for. */
export function personAtTerminal(beforeAsking: () => void): Person | undefined {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  return (question, choices, signal) => {
    beforeAsking();
    const lines = printable(question).split('\n');
    const prompt = `${lines.pop()} ${choices ? `[${choices.join('/')}] ` : ''}`;
    process.stderr.write(lines.map((line) => `${line}\n`).join(''));
    const reader = createInterface({ input: process.stdin, output: process.stderr, prompt, signal });
    return new Promise((resolve) => {
      reader.on('SIGINT', () => process.stderr.write('\n', () => process.kill(process.pid, 'SIGINT')));
      reader.on('close', () => resolve(null));
      reader.on('line', (line) => {
        const typed = line.trim();
        const answer = choices
          ? choices.find((choice) => typed !== '' && choice.toLowerCase().startsWith(typed.toLowerCase()))
          : line;
        if (answer === undefined) return reader.prompt();
        resolve(answer);
        reader.close();
      });
      reader.prompt();
    });
  };
}
