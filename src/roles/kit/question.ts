import { asText, isObject } from '../../base/json.js';

const COLUMNS = ['question', 'problem', 'prompt', 'input', 'query', 'text'];

export const NO_QUESTION = `the input has no field that is named ${COLUMNS.join(', ').replace(/, (?=\w+$)/, ' or ')}`;

/** Text as it is, or the one column of a row that asks something. The others may hold the solution. */
export function questionIn(input: unknown): string | undefined {
  if (!isObject(input)) return asText(input);
  const names = Object.keys(input);
  const named = COLUMNS.flatMap((column) => names.filter((name) => name.trim().toLowerCase() === column));
  const name = named[0] ?? (names.length === 1 ? names[0] : undefined);
  return name === undefined ? undefined : asText(input[name]);
}
