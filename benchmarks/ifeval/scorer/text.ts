const WORD_CHARACTER = '[\\p{L}\\p{M}\\p{N}]';
const WORDS = new RegExp(`${WORD_CHARACTER}+`, 'gu');

/** Their full stop seldom ends a sentence. */
const ABBREVIATIONS = new Set('mr mrs ms dr prof st jr sr vs inc ltd co mt'.split(' '));

/** Evens out what a reader takes for the same text: letter case, composed accents, curly quotes and spacing. */
export function foldText(text: string): string {
  return text.normalize('NFC').toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, ' ');
}

/** "Don't" and "well-known" are two words each, which is what the published verdicts on length imply. */
export function listWords(text: string): string[] {
  return text.match(WORDS) ?? [];
}

export function countMatches(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Counts a text in any letter case, inside longer words too. */
export function countOccurrences(text: string, sought: string): number {
  return foldText(text).split(foldText(sought)).length - 1;
}

export function hasWholeWord(text: string, word: string): boolean {
  const pattern = `(?<!${WORD_CHARACTER})${escapePattern(foldText(word))}(?!${WORD_CHARACTER})`;
  return new RegExp(pattern, 'u').test(foldText(text));
}

/** A word with a hyphen or an apostrophe, such as "WELL-KNOWN", counts once. */
export function countCapitalWords(text: string): number {
  const words = text.match(/[\p{L}\p{M}\p{N}'’.-]+/gu) ?? [];
  return words.filter((word) => /\p{Lu}/u.test(word) && !/\p{Ll}/u.test(word)).length;
}

/** Intl.Segmenter would end a sentence at every line break and after "Mr.", so the stops are counted here. */
export function countSentences(text: string): number {
  let count = 0;
  let open = false;
  // A list's number is no sentence, but it ends the one before it.
  const prose = text.replace(/^[ \t#*]*\d+\.(?=[\s*])/gm, '.');
  // Chinese and Japanese put no space after a stop.
  for (const token of prose.split(/\s+|(?<=[。！？])/)) {
    open ||= /[\p{L}\p{N}]/u.test(token);
    if (open && endsSentence(token)) {
      count += 1;
      open = false;
    }
  }
  return open ? count + 1 : count;
}

function endsSentence(token: string): boolean {
  if (!/\p{Sentence_Terminal}["'*_\p{Pe}\p{Pf}]{0,6}$/u.test(token)) return false;
  if (!token.endsWith('.')) return true;
  const stem = token.replace(/^\p{P}+/u, '').slice(0, -1);
  const isInitials = /^(?:\p{L}\.){1,5}\p{L}$|^(?!I)\p{Lu}$/u.test(stem);
  return !isInitials && !ABBREVIATIONS.has(stem.toLowerCase());
}
