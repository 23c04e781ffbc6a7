// In a sweep's store, each line of a trial's journal starts with the trial's number.

import { damageError } from '../../base/errors.js';
import type { JournalLine } from '../source.js';

/** Lines by their trials, each in the order of its journal. */
export type LinesByTrial = Map<number, JournalLine[]>;

const PREFIX = /^\{"trial":(\d+),/;

export function markLine(trial: number, line: string): string {
  return `{"trial":${trial},${line.slice(1)}`;
}

export function unmarkLine(text: string): string {
  return text.replace(PREFIX, '{');
}

export function fileByTrial(lines: LinesByTrial, line: JournalLine): void {
  const trial = Number(PREFIX.exec(line.text)?.[1]);
  if (Number.isNaN(trial)) throw damageError(`${line.file}:${line.number}`, 'this line belongs to no trial');
  if (!lines.get(trial)?.push(line)) lines.set(trial, [line]);
}
