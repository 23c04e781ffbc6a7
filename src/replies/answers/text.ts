import type { Kind } from './kind.js';
import { undress } from './prose.js';

/** Not the stop of an initial or an abbreviation, as in "St. Louis". */
const SENTENCE_END =
  /(?<!(?:^|\P{L})(?:\p{Lu}|St|Ste|Mt|Ft|Mrs?|Ms|Dr|Jr|Sr|Prof|Gen|Lt|Col|Capt|Sgt|Rev|Gov|Sen|Rep|Wm|vs?|Vol|Inc|Co|Bros))\. (?=\p{Lu})/u;

export const textKind: Kind = {
  bare: (text) => text.trim() || undefined,
  marked(text) {
    const [sentence = ''] = undress(text).split(SENTENCE_END);
    return sentence.replace(/(?<!\.\p{L})\.$/u, '') || undefined;
  },
  inferred: () => undefined,
  list: () => [],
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
