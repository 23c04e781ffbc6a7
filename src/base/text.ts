import { distance } from 'fastest-levenshtein';

/** The valid name that a misspelt one is nearest to, if any is near. */
export function nearest(name: string, valid: Iterable<string>, maxEdits?: number): string | undefined {
  const typed = name.slice(0, 100).toLowerCase();
  let found: string | undefined;
  let least = (maxEdits ?? Math.max(2, Math.floor(typed.length / 3))) + 1;
  for (const candidate of valid) {
    const edits = distance(typed, candidate.toLowerCase());
    if (edits < least && edits < Math.max(candidate.length, 2)) [found, least] = [candidate, edits];
  }
  return found;
}

/** " Did you mean X?" for a misspelt name, or else a list of the valid ones. */
export function suggest(name: string, valid: Iterable<string>): string {
  const names = [...new Set(valid)];
  const meant = nearest(name, names);
  if (meant !== undefined) return ` Did you mean "${meant}"?`;
  return names.length > 0 ? ` Choose from: ${clip(names.join(', '), 400)}.` : '';
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 3)}...` : text;
}

/** Escapes the characters with which text could move a terminal's cursor or reorder what it shows. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escapeCharacter);
}

export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

export function oneLine(text: string, length: number): string {
  const start = text.slice(0, length + 1);
  return clip(/[^ -~]/.test(start) ? printable(text.slice(0, length * 2).replace(/\s+/g, ' ')) : start, length);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function contains(text: string | null, part: string | number = ''): boolean {
  return (text ?? '').toLowerCase().includes(String(part).toLowerCase());
}

/** For a regular expression that finds this text as it is. */
export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
