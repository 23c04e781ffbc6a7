import picocolors from 'picocolors';
import { printable } from '../base/text.js';
import { writeOut } from './process.js';

export interface CommonFlags {
  json?: boolean;
  quiet?: boolean;
}

export interface JournalFlags extends CommonFlags {
  journalDir?: string;
}

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

// Whether to colour is decided for each stream.
const COLOURS = picocolors.createColors(true);

/** Results go to standard output, and everything else to standard error. */
export class Output {
  constructor(private readonly flags: CommonFlags) {}

  /** The command's result: as JSON under `--json`, and otherwise as the lines that `text` gives. */
  result(value: unknown, text?: () => string): void {
    const { isTTY } = process.stdout;
    if (this.flags.json) {
      const json = JSON.stringify(value, null, 2);
      writeOut(`${isTTY ? printable(json) : json}\n`);
      return;
    }
    const lines = text?.() ?? '';
    if (lines !== '') writeOut(`${lines}\n`);
  }

  note(text: string, style?: Style): void {
    if (!this.flags.quiet) process.stderr.write(`${paint(text, style, process.stderr)}\n`);
  }

  /** Shown even under `--quiet`. */
  problem(text: string): void {
    process.stderr.write(`${printable(text)}\n`);
  }
}

/** Text from a plan or a model, made safe for a terminal, and in colour if that is wanted. */
export function paint(text: string, style?: Style, stream: NodeJS.WriteStream = process.stdout): string {
  const coloured = style && stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return coloured ? COLOURS[style](printable(text)) : printable(text);
}
