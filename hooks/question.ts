import type { FileRef, Json } from 'sim-agent';

const COLUMNS = ['question', 'problem', 'prompt', 'input', 'query', 'text'];

/** What a template's `{{ input | question }}` gives. A row's other columns may hold the solution, so they stay out. */
export function questionIn(input: Json): string {
  if (typeof input !== 'object' || input === null) return String(input ?? '');
  const texts = Object.entries(input).filter(([, value]) => listFiles(value).length === 0);
  const fields = texts.map(([name, value]) => ({
    name: name.trim().toLowerCase(),
    text: typeof value === 'string' || value === null ? (value ?? '') : JSON.stringify(value),
  }));
  const named = (column: string): string[] =>
    fields.flatMap(({ name, text }) => (name === column && text.trim() !== '' ? [text] : []));
  const parts = [...named('instruction'), ...COLUMNS.flatMap(named).slice(0, 1)];
  const question = parts.join('\n\n') || (fields.length === 1 && fields[0]?.text);
  if (!question)
    throw new Error(`the input has no text in the fields ${COLUMNS.join(', ')} or instruction. Rename one.`);
  return [question, ...choiceLines(input)].join('\n\n');
}

/** The images and other files that the filter `question` would attach. */
export function listFiles(input: Json | undefined): FileRef[] {
  if (typeof input !== 'object' || input === null) return [];
  if ('$file' in input) return [input as FileRef];
  return Object.entries(input).flatMap(([name, value]) => (name === 'shots' ? [] : listFiles(value)));
}

/** The choices that a dataset's `(choices …)` adds, as one block of lines. */
function choiceLines(input: object): string[] {
  const { choices } = input as { choices?: { label?: string; text?: string }[] };
  if (!Array.isArray(choices) || !choices.every((choice) => choice?.label && choice.text)) return [];
  return [choices.map(({ label, text }) => `${label}. ${text}`).join('\n')];
}
