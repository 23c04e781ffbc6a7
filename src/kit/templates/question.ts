import { asText, isObject } from '../../base/json.js';
import { listFiles } from '../../journal/files/file-ref.js';

const COLUMNS = ['question', 'problem', 'prompt', 'input', 'query', 'text'];

export const NO_QUESTION = `the input has no text in a field named ${COLUMNS.join(', ')} or instruction`;

/** Text as it is, or the column of a row that asks something, after its instruction. The others may hold the solution. */
export function findQuestion(input: unknown): string | undefined {
  if (!isObject(input)) return asText(input);
  const fields = Object.entries(input).flatMap(([name, value]) =>
    listFiles(value).length > 0 ? [] : { name, text: asText(value) },
  );
  const filled = fields.filter(({ text }) => text.trim() !== '');
  const named = (column: string): string[] =>
    filled.flatMap(({ name, text }) => (name.trim().toLowerCase() === column ? [text] : []));
  const parts = [...named('instruction'), ...COLUMNS.flatMap(named).slice(0, 1)];
  return parts.join('\n\n') || (fields.length === 1 ? filled[0]?.text : undefined);
}
