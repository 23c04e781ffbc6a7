// Which scorer a line of labels was made for. An output's hash is the same under every scorer, so it cannot tell.

import { existsSync } from 'node:fs';
import { SimAgentError } from '../base/errors.js';
import { readText } from '../base/files.js';
import { hashJson } from '../base/hash.js';
import type { Scorer } from '../scoring/scorer.js';

/** A scorer's name, and a hash of what it asks. */
export type Mark = { name: string; task: string };

const MARK = /([\p{L}\p{M}\p{N}_.@-]{1,64}) #([\da-f]{8})\b/giu;

export function makeMark({ name, task = '' }: Scorer): Mark {
  return { name, task: hashJson(task).slice(0, 8) };
}

export function showMark({ name, task }: Mark): string {
  return `${name} #${task}`;
}

export function parseMarks(text: string): Mark[] {
  return [...text.matchAll(MARK)].map(([, name = '', task = '']) => ({ name, task: task.toLowerCase() }));
}

export function isSameMark(one: Mark, other: Mark): boolean {
  return one.name === other.name && one.task === other.task;
}

/** Goes by the text alone, so that a scorer's own file with a faulty line is reported, and not passed over. */
export function isMarkedFor(path: string, own: Mark): boolean {
  try {
    return (
      existsSync(path) && parseMarks(readText(path, Number.POSITIVE_INFINITY)).some((mark) => isSameMark(mark, own))
    );
  } catch (error) {
    if (error instanceof SimAgentError) return false;
    throw error;
  }
}

/** Refuses another scorer's file. One that the study names may be from before a new name, or before a new prompt. */
export function requireOwnFile(path: string, marks: Mark[], own: Mark, isDeclared: boolean): void {
  const isOwn = (mark: Mark): boolean => mark.task === own.task || (isDeclared && mark.name === own.name);
  const [first] = marks;
  if (first && !marks.some(isOwn))
    throw new SimAgentError(
      `${path} was made for a scorer ${first.name} that asks something else, so it was left as it is. Name another file ${isDeclared ? `in the (labels …) of ${own.name}` : 'with --out'}. If both judge the same thing, blank its column scorer.`,
    );
}

/** Only the user can tell a revised prompt from another question, so such labels are used, with this warning. */
export function describeOtherTask(
  file: string,
  labels: { label?: number; mark?: Mark }[],
  own: Mark,
): string | undefined {
  const other = labels.find(({ label, mark }) => label !== undefined && mark && mark.task !== own.task)?.mark;
  return (
    other &&
    `${file} has labels that were made for a scorer ${other.name} with another prompt or rule than ${own.name} has here. If both judge the same thing, blank its column scorer. If not, these labels give wrong figures, so name another file.`
  );
}
