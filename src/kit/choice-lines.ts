import type { Json } from '../base/json.js';
import { asText, isObject } from '../base/json.js';
import type { Text } from './texts.js';

const printed = new WeakMap<object, string>();

/** Has an input's choices, and those of its shots, print as lines. */
export function withChoiceLines(input: Json, line: Text): Json {
  if (!isObject(input) || !Array.isArray(input.choices)) return input;
  const choices = input.choices.filter(isObject).map((choice) => ({ ...choice }));
  for (const choice of choices) printed.set(choice, line(choice));
  printed.set(choices, choices.map(printedText).join('\n'));
  const { shots } = input;
  return {
    ...input,
    choices,
    ...(Array.isArray(shots) && { shots: shots.map((shot) => withChoiceLines(shot, line)) }),
  };
}

/** Nothing, unless these are choices that print as lines. */
export function choiceLines(value: unknown): string | undefined {
  return printed.get(value as object);
}

/** A value as a template prints it. */
export function printedText(value: unknown): string {
  return choiceLines(value) ?? asText(value);
}
