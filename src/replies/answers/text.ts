import type { Kind } from './kind.js';
import { undressed } from './prose.js';

export const textKind: Kind = {
  bare: (text) => text.trim() || undefined,
  marked(text) {
    // A stop after a short word may be an abbreviation's, as in "St. Louis".
    const [sentence = ''] = undressed(text).split(/(?<=\p{Ll}{4})\. (?=\p{Lu})/u);
    return sentence.replace(/(?<!\.\p{L})\.$/u, '') || undefined;
  },
  inferred: () => undefined,
};

/** SQuAD's normalisation, with Unicode's punctuation too. A text of which it leaves nothing, like "A" or "?", stays. */
export function normalised(text: string): string {
  const lower = text.normalize().toLowerCase();
  const unpunctuated = lower.replace(/[\p{P}$+<=>^`|~]/gu, '');
  const withoutArticles = unpunctuated.replace(/(?<![\p{L}\p{M}\p{N}])(?:an?|the)(?![\p{L}\p{M}\p{N}])/gu, ' ');
  return ([withoutArticles, unpunctuated].find((each) => each.trim() !== '') ?? lower).trim().replace(/\s+/g, ' ');
}

/** SQuAD's F1 over the words of two texts. */
export function tokenF1(answer: string, gold: string): number {
  const [words, goldWords] = [normalised(answer).split(' '), normalised(gold).split(' ')];
  const left = new Map<string, number>();
  for (const word of goldWords) left.set(word, (left.get(word) ?? 0) + 1);
  let shared = 0;
  for (const word of words) {
    const count = left.get(word) ?? 0;
    if (count > 0) shared += 1;
    left.set(word, count - 1);
  }
  return (2 * shared) / (words.length + goldWords.length);
}
