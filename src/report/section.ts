import type { Comparison } from '../records/doubts.js';
import type { VariantReport } from '../records/report-types.js';

/** A part of a report, before it is laid out as text, Markdown or a page. */
export type Section =
  | Notice
  | { kind: 'heading'; text: string; scorer?: string }
  | { kind: 'text'; text: string; comparison?: Comparison }
  | Table;

export type Table = { kind: 'table'; head: string[]; rows: (string | number)[][] };

/** `marks` picks out the trials that it is about, like `reason:model_error`. */
export type Notice = { kind: 'alert'; text: string; marks?: string };

export function labelOf({ name, oracle }: Pick<VariantReport, 'name' | 'oracle'>): string {
  return oracle ? `${name} (oracle)` : name;
}

export function mapTexts(section: Section, change: (text: string) => string): Section {
  if (section.kind !== 'table') return { ...section, text: change(section.text) };
  const rows = section.rows.map((cells) => cells.map((cell) => (typeof cell === 'string' ? change(cell) : cell)));
  return { ...section, head: section.head.map(change), rows };
}
