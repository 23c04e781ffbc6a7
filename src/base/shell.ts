import { printable } from './text.js';

/** One word of a command that is shown to be pasted. It stays on one line, and cannot drive the terminal. */
export function shellWord(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (printable(word) === word && !/[\n\t]/.test(word)) return quoteForShell(word);
  return `$'${printable(word.replace(/[\\']/g, '\\$&')).replaceAll('\n', '\\n').replaceAll('\t', '\\t')}'`;
}

/** Any shell reads this back as it is. */
export function quoteForShell(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
