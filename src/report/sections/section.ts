import type { VariantReport } from '../../records/reports/report-types.js';
import type { Comparison } from '../../records/scores/doubts.js';

/** A part of a report, before it is laid out as text, Markdown or a page. */
export type Section =
  | Notice
  | { kind: 'heading'; text: string; scorer?: string }
  | { kind: 'text'; text: string; comparison?: Comparison }
  | Table;

/** `links` has a place for each cell, with the trials that it is about. */
export type Table = { kind: 'table'; head: string[]; rows: (string | number)[][]; links?: (TrialLink | undefined)[][] };

/** A filter of a page's table of trials, by the keys of its address. */
export type TrialLink = Record<string, string>;

/** In such an address, the key that keeps the rows with one value in this column. */
export function groupKey(column: string): string {
  return `in:${column}`;
}

/** `marks` picks out the trials that it is about, like `reason:model_error`, and `scorer` the scores. */
export type Notice = { kind: 'alert'; text: string; marks?: string; scorer?: string };

export function makeText(text: string): Section {
  return { kind: 'text', text };
}

export function labelOf({ name, oracle }: Pick<VariantReport, 'name' | 'oracle'>): string {
  return oracle ? `${name} (oracle)` : name;
}

export function mapTexts(section: Section, change: (text: string) => string): Section {
  if (section.kind !== 'table') return { ...section, text: change(section.text) };
  const rows = section.rows.map((cells) => cells.map((cell) => (typeof cell === 'string' ? change(cell) : cell)));
  return { ...section, head: section.head.map(change), rows };
}

/** What picks out the trials to which a scorer gave a class. */
export function markClass(scorer: string, name: string): string {
  return `class:${name} (${scorer})`;
}
