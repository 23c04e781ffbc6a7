import type { Form } from './form.js';
import { ESCAPES } from './parse.js';

const SPELLINGS = new Map(Object.entries(ESCAPES).map(([spelling, character]) => [character, spelling]));

/** A string on one line, which the parser reads back as it is. */
export function quoted(text: string): string {
  return `"${text.replace(/[\n\t"\\\r\0]/g, (character) => `\\${SPELLINGS.get(character)}`)}"`;
}

export function printForm({ kind, text, items }: Form): string {
  if (kind === 'list') return `(${items.map(printForm).join(' ')})`;
  return kind === 'string' ? quoted(text) : text;
}
