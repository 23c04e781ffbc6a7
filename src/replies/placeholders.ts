import { isObject, type Json } from '../base/json.js';

/** What our own instructions put where a model's words belong. Small models copy these. */
const PLACEHOLDERS = [
  'the step',
  'one possible next step',
  'another',
  'what it does',
  'a file',
  'all of its new text, or null to delete it',
  'what happened',
  'what went wrong',
  'what to change',
  'what the narrator should do',
  'short_name',
  '…',
];

/** These fields may echo a placeholder: the verdict still stands, and a name can be replaced. */
const EXEMPT_FIELDS = ['critique', 'name'];

export function isCopiedName(name: string): boolean {
  return isPlaceholder(name, '"short_name" "…"');
}

function isPlaceholder(text: string, instruction: string): boolean {
  const plain = text
    .trim()
    .toLowerCase()
    .replace('...', '…')
    .replace(/^\[ ?|\]$|\.$/g, '');
  return PLACEHOLDERS.includes(plain) && instruction.includes(`"${plain}"`);
}

/** Drops the items of lists that copy a placeholder of the instruction. If nothing usable is left, gives the copy. */
export function withoutCopies(value: Json, instruction: string): { value: Json } | { copied: string } {
  if (typeof value === 'string') return isPlaceholder(value, instruction) ? { copied: value } : { value };
  if (Array.isArray(value)) {
    const items = value.map((item) => withoutCopies(item, instruction));
    const kept = items.flatMap((item) => ('value' in item ? [item.value] : []));
    return kept.length === 0 && items[0] ? items[0] : { value: kept };
  }
  if (!isObject(value)) return { value };
  const fields: [string, Json][] = [];
  for (const [name, field] of Object.entries(value)) {
    const read = EXEMPT_FIELDS.includes(name) ? { value: field } : withoutCopies(field, instruction);
    if ('copied' in read) return read;
    fields.push([name, read.value]);
  }
  return { value: Object.fromEntries(fields) };
}
