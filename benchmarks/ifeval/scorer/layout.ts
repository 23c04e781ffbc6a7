import { countMatches, escapePattern } from './text.js';

/** The parts between dividers that are not blank. */
export function splitParts(text: string, divider: string | RegExp): string[] {
  return text
    .split(divider)
    .map((part) => part.trim())
    .filter((part) => part !== '');
}

/** Counts Markdown's bullets at any depth. A marker needs a space after it, so "**bold**" and "---" are none. */
export function countBullets(text: string): number {
  return countMatches(text, /^[ \t]*[*+-][ \t]+[^\s*-]|^[ \t]*[*+-][ \t]+\*+[^\s*]/gm);
}

/** Counts spans of one line between asterisks, such as *this* or **this**. */
export function countHighlights(text: string): number {
  return countMatches(text, /\*[^\s*](?:[^*\n]*[^\s*])?\*+/g);
}

/** Empty brackets, as in a checklist, hold no place. */
export function countPlaceholders(text: string): number {
  return countMatches(text, /\[ *[^\s[\]][^[\]\n]*\]/g);
}

/** Counts labels such as "Section 2" and "SECTION IV". */
export function countSections(text: string, label: string): number {
  const pattern = `(?<!\\p{L})${escapePattern(label)}[ \\t]*(?:\\p{Nd}|[IVX]+(?!\\p{L}))`;
  return countMatches(text, new RegExp(pattern, 'gu'));
}

export function hasTitle(text: string): boolean {
  return text.split('\n').some((line) => {
    const [start, end] = [line.indexOf('<<'), line.lastIndexOf('>>')];
    return start >= 0 && end > start && /[^\s<>]/.test(line.slice(start, end));
  });
}

/** Takes the marker in any letter case, and with a space after a stop, as in "p. s.". */
export function hasPostscript(text: string, marker: string): boolean {
  const pattern = marker
    .split(/(?<=\.)/)
    .map(escapePattern)
    .join(' ?');
  return new RegExp(`(?<!\\p{L})${pattern}`, 'iu').test(text);
}

/** The instruction allows a Markdown fence around the JSON. */
export function isJson(text: string): boolean {
  try {
    JSON.parse(text.replace(/^```(?:json)?/i, '').replace(/```$/, ''));
    return true;
  } catch {
    return false;
  }
}
