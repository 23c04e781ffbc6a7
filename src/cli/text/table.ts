import stringWidth from 'string-width';
import { printable } from '../../base/text.js';
import { paint } from '../output.js';

/** Columns of text. Those that hold only numbers are aligned to the right. */
export function table(head: string[], rows: (string | number)[][]): string {
  const lines = [head, ...rows].map((row) => row.map((cell) => printable(String(cell))));
  const widths = head.map((_, column) =>
    lines.reduce((width, row) => Math.max(width, stringWidth(row[column] ?? '')), 0),
  );
  const isNumeric = head.map((_, column) => rows.every((row) => typeof row[column] === 'number'));
  const pad = (cell: string, column: number): string => {
    const spaces = ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
    return isNumeric[column] ? spaces + cell : cell + spaces;
  };
  return lines
    .map((row, index) => paint(row.map(pad).join('  ').trimEnd(), index === 0 ? 'bold' : undefined))
    .join('\n');
}
