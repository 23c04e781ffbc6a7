import type { Form } from './form.js';

const ESCAPES: Record<string, string> = { '\n': '\\n', '\t': '\\t', '"': '\\"', '\\': '\\\\' };

/** A string on one line, which the parser reads back as it is. */
export function quoted(text: string): string {
  return `"${text.replace(/[\n\t"\\]/g, (character) => ESCAPES[character] as string)}"`;
}

export function printForm({ kind, text, items }: Form): string {
  if (kind === 'list') return `(${items.map(printForm).join(' ')})`;
  return kind === 'string' ? quoted(text) : text;
}
