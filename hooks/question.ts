import type { Json } from 'sim-agent';

const COLUMNS = ['question', 'problem', 'prompt', 'input', 'query', 'text'];

/** What a template's `{{ input | question }}` gives. A row's other columns may hold the solution, so they stay out. */
export function questionIn(input: Json): string {
  if (typeof input !== 'object' || input === null) return String(input ?? '');
  const fields = Object.entries(input);
  const [named] = COLUMNS.flatMap((column) => fields.filter(([name]) => name.trim().toLowerCase() === column));
  const field = named ?? (fields.length === 1 ? fields[0] : undefined);
  if (!field) throw new Error(`the input has none of the fields ${COLUMNS.join(', ')}. Rename one.`);
  return typeof field[1] === 'string' ? field[1] : JSON.stringify(field[1]);
}
