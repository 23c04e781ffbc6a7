import type { Kind } from './kind.js';
import { undress } from './prose.js';

/** Not the stop of an initial or an abbreviation, as in "St. Louis". */
const SENTENCE_END =
  /(?<!(?:^|\P{L})(?:\p{Lu}|St|Ste|Mt|Ft|Mrs?|Ms|Dr|Jr|Sr|Prof|Gen|Lt|Col|Capt|Sgt|Rev|Gov|Sen|Rep|Wm|vs?|Vol|Inc|Co|Bros))\. (?=\p{Lu})/u;

/** The group has what stays: a minus, a bound as in "<5", and a mark between two digits. */
const PUNCTUATION = /((?<![\p{L}\p{M}\p{N}%°)\]-])[-<>](?=\p{Sc}?-?\d)|(?<=\d)[-+./:^](?=-?\d))|[\p{P}$+<=>^`|~]/gu;
/** These may only group digits, as in "1.000" or "555-1234". */
const GROUPING = /(?<=\d)(?:\.(?=\d{3}(?!\d))|-(?=\d{3}))/g;

export const textKind: Kind = {
  bare: (text) => text.trim() || undefined,
  marked(text) {
    const [sentence = ''] = undress(text).split(SENTENCE_END);
    return sentence.replace(/(?<!\.\p{L})\.$/u, '') || undefined;
  },
  inferred: () => undefined,
  list: () => [],
};

/**
 * SQuAD's normalisation, with Unicode's punctuation too, but a number keeps what decides its value.
 * A text of which it leaves nothing, like "A" or "?", stays.
 */
export function normalised(text: string): string {
  const lower = text.normalize().toLowerCase();
  const unpunctuated = respellNumbers(lower).replace(PUNCTUATION, (_, kept = '') => kept);
  const withoutArticles = unpunctuated.replace(/(?<![\p{L}\p{M}\p{N}])(?:an?|the)(?![\p{L}\p{M}\p{N}])/gu, ' ');
  return ([withoutArticles, unpunctuated].find((each) => each.trim() !== '') ?? lower).trim().replace(/\s+/g, ' ');
}

/** Whether two texts are the same, if the marks that may only group digits do just that. */
export function differsByGrouping(answer: string, gold: string): boolean {
  return normalised(answer).replace(GROUPING, '') === normalised(gold).replace(GROUPING, '');
}

/** Gives one spelling to dashes, thousands, decimals, and the marks in a date like 1/2/2020. */
function respellNumbers(text: string): string {
  return text
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/(?<=\d),(?=(?:\d\d,)*\d{3}(?!\d))/g, '')
    .replace(/(?<=\d),(?=\d)/g, '.')
    .replace(/(?<![\p{L}\p{M}\p{N}.])\.(?=\d)/gu, '0.')
    .replace(/(?<!\d)(\d+)([./])(\d+)\2(?=\d)/g, '$1-$3-');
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
