import type { Json } from '../../base/json.js';
import { asText, isObject } from '../../base/json.js';
import type { Text } from '../texts.js';

const printed = new WeakMap<object, string>();

const LABELS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';

/** Has an input's choices, and those of its shots, print as lines, wherever the input came from. */
export function withChoiceLines(input: Json, line: Text): Json {
  if (!isObject(input)) return input;
  const { choices, shots } = input;
  if (!Array.isArray(choices) || choices.length === 0 || choices.length > LABELS.length) return input;
  if (!choices.every(isLabelled) && choices.some((choice) => typeof choice === 'object')) return input;
  const copies = choices.map((choice) => (isObject(choice) ? { ...choice } : choice));
  const lines = copies.map((choice, at) => line(isObject(choice) ? choice : { label: LABELS[at], text: choice }));
  for (const [at, choice] of copies.entries()) if (isObject(choice)) printed.set(choice, lines[at] as string);
  printed.set(copies, lines.join('\n'));
  return {
    ...input,
    choices: copies,
    ...(Array.isArray(shots) && { shots: shots.map((shot) => withChoiceLines(shot, line)) }),
  };
}

function isLabelled(choice: Json): boolean {
  return isObject(choice) && typeof choice.label === 'string' && typeof choice.text === 'string';
}

/** Nothing, unless these are choices that print as lines. */
export function choiceLines(value: unknown): string | undefined {
  return printed.get(value as object);
}

/** A value as a template prints it. */
export function printedText(value: unknown): string {
  return choiceLines(value) ?? asText(value);
}

/** The labels of an input's choices, as those are printed. */
export function listLabels(input: Json): string[] {
  const choices = isObject(input) && Array.isArray(input.choices) ? input.choices : [];
  return choices.map((choice, at) => asText(isObject(choice) ? choice.label : LABELS[at])).filter(Boolean);
}
