import { printable } from '../base/text.js';

export interface CommonFlags {
  json?: boolean;
  quiet?: boolean;
}

export interface JournalFlags extends CommonFlags {
  journalDir?: string;
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Style = keyof typeof STYLES;

/** Results go to standard output, and everything else to standard error. */
export class Output {
  constructor(private readonly flags: CommonFlags) {}

  /** The command's result: as JSON under `--json`, and otherwise as the lines that `text` gives. */
  result(value: unknown, text?: () => string): void {
    const { isTTY } = process.stdout;
    if (this.flags.json) {
      const json = JSON.stringify(value, null, 2);
      process.stdout.write(`${isTTY ? printable(json) : json}\n`);
      return;
    }
    const lines = text?.() ?? '';
    if (lines !== '') process.stdout.write(`${lines}\n`);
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
  return coloured ? `\x1b[${STYLES[style]}m${printable(text)}\x1b[0m` : printable(text);
}

/** Columns of text. Those that hold only numbers are aligned to the right. */
export function table(head: string[], rows: (string | number)[][]): string {
  const lines = [head, ...rows].map((row) => row.map((cell) => printable(String(cell))));
  const widths = head.map((_, column) => lines.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0));
  const isNumeric = head.map((_, column) => rows.every((row) => typeof row[column] === 'number'));
  const pad = (cell: string, column: number): string =>
    cell[isNumeric[column] ? 'padStart' : 'padEnd'](widths[column] ?? 0);
  return lines
    .map((row, index) => paint(row.map(pad).join('  ').trimEnd(), index === 0 ? 'bold' : undefined))
    .join('\n');
}

/** A word as a shell has to be given it. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
