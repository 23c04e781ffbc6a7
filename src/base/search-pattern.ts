import { escapePattern } from './text.js';

/** Within JSON, such as a verdict or a tool's arguments, a line break is written as \n. */
const GAP = String.raw`(?:\s|\\[nrt])+`;
/** Turkish pairs İ with i and I with ı, which case folding does not know. */
const ANY_I = String.raw`(?:[iıİ]\u0307?)`;

const EXCERPT_MARGIN = 40;

/** Finds a text in any letter case, with any white space between its words, and with accents composed or not. */
export function makeSearchPattern(text: string): RegExp {
  const pieces = text.normalize().match(/\s+|[iI]\u0307|./gsu) ?? [];
  const source = pieces.map((piece, at) => {
    if (piece.trim() === '') return at === 0 || at === pieces.length - 1 ? '\\s' : GAP;
    if (/^[iIıİ]/.test(piece)) return ANY_I;
    const decomposed = piece.normalize('NFD');
    return decomposed === piece ? escapePattern(piece) : `(?:${piece}|${escapePattern(decomposed)})`;
  });
  return new RegExp(source.join(''), 'iu');
}

/** The first match with a few words around it, on one line. */
export function findExcerpt(text: string, pattern: RegExp): string | undefined {
  const flat = text.normalize().replace(/\s{2,}|[^\S ]/g, ' ');
  const match = pattern.exec(flat);
  if (!match) return undefined;
  const [from, to] = [Math.max(0, match.index - EXCERPT_MARGIN), match.index + match[0].length + EXCERPT_MARGIN];
  // A slice would keep its whole text in memory, and may end in half a character.
  const excerpt = [...flat.slice(from, to).replace(/\p{Cs}/gu, '')].join('').trim();
  return `${from > 0 ? '...' : ''}${excerpt}${to < flat.length ? '...' : ''}`;
}
