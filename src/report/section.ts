import type { VariantReport } from '../experiment/report-types.js';

/** A part of a report, before it is laid out as text, Markdown or a page. */
export type Section =
  { kind: 'alert' | 'heading' | 'text'; text: string } | { kind: 'table'; head: string[]; rows: (string | number)[][] };

export function labelOf({ name, oracle }: Pick<VariantReport, 'name' | 'oracle'>): string {
  return oracle ? `${name} (oracle)` : name;
}
