import { createInterface } from 'node:readline';
import { printable } from '../../base/text.js';
import type { Person } from '../../effects/services.js';

/** The person at the terminal. Where there is no terminal, there is nobody to wait for. */
export function personAtTerminal(beforeAsking: () => void): Person['ask'] {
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
        const answer = choices ? choiceIn(line, choices) : line;
        if (answer === undefined) return reader.prompt();
        resolve(answer);
        reader.close();
      });
      reader.prompt();
    });
  };
}

/** The choice that a line is, or else the first that it starts. */
export function choiceIn(line: string, choices: string[]): string | undefined {
  const typed = line.trim().toLowerCase();
  const plain = choices.map((choice) => choice.toLowerCase().replace(/^\(/, ''));
  return typed === ''
    ? undefined
    : choices[plain.includes(typed) ? plain.indexOf(typed) : plain.findIndex((choice) => choice.startsWith(typed))];
}
