import type { Comparison, VariantReport } from '../records/report-types.js';

/** A part of a report, before it is laid out as text, Markdown or a page. */
export type Section =
  | Notice
  | { kind: 'heading'; text: string; scorer?: string }
  | { kind: 'text'; text: string; comparison?: Comparison }
  | { kind: 'table'; head: string[]; rows: (string | number)[][] };

/** `marks` picks out the trials that it is about, like `reason:model_error`. */
export type Notice = { kind: 'alert'; text: string; marks?: string };

export function labelOf({ name, oracle }: Pick<VariantReport, 'name' | 'oracle'>): string {
  return oracle ? `${name} (oracle)` : name;
}
