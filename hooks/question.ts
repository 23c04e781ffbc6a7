import type { Json } from 'sim-agent';

const COLUMNS = ['question', 'problem', 'prompt', 'input', 'query', 'text'];

/** What a template's `{{ input | question }}` gives. A row's other columns may hold the solution, so they stay out. */
export function questionIn(input: Json): string {
  if (typeof input !== 'object' || input === null) return String(input ?? '');
  const fields = Object.entries(input).map(([name, value]) => ({
    name: name.trim().toLowerCase(),
    text: typeof value === 'string' || value === null ? (value ?? '') : JSON.stringify(value),
  }));
  const named = (column: string): string[] =>
    fields.flatMap(({ name, text }) => (name === column && text.trim() !== '' ? [text] : []));
  const parts = [...named('instruction'), ...COLUMNS.flatMap(named).slice(0, 1)];
  const question = parts.join('\n\n') || (fields.length === 1 && fields[0]?.text);
  if (!question) throw new Error(`the input has no text in the fields ${COLUMNS.join(', ')}. Rename one.`);
  return [question, ...choiceLines(input)].join('\n\n');
}

/** The choices that a dataset's `(choices …)` adds, as one block of lines. */
function choiceLines(input: object): string[] {
  const { choices } = input as { choices?: { label?: string; text?: string }[] };
  if (!Array.isArray(choices) || !choices.every((choice) => choice?.label && choice.text)) return [];
  return [choices.map(({ label, text }) => `${label}. ${text}`).join('\n')];
}
