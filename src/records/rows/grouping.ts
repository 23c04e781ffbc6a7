import type { SweepEvent } from '../../journal/schemas/sweep-events.js';

/** The columns by which rows are put into groups. */
export function groupingColumns({ by = [], cluster }: Pick<SweepEvent, 'by' | 'cluster'>): string[] {
  return [...new Set([...by, ...(cluster === undefined ? [] : [cluster])])];
}
