import { escapePattern } from '../../base/text.js';
import { type AnswerSource, prepare } from './answer.js';
import { type AnswerPlace, findPlaces } from './places.js';
import { before, splitSentences } from './prose.js';

const ARTICLE = /^(?:an?|the)(?: |$)/;
const IN_WORDS = 'two three four five six seven eight nine ten eleven twelve'.split(' ');
const RULES_OUT = /(?:^| )(?:not|isnt|wasnt|never|rather than|instead of|neither|nor)(?: an?| the)?$/;
/** A number keeps its sign, its point and its denominator, and a name like C++ its signs. In a script without spaces, each character is a word. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?<![\d/])\d{1,3}\/\d{1,3}(?![\d/])|(?<![\p{L}\p{N}])-?\d+(?:\.\d+)+(?!\p{L})|(?<![\p{L}\p{N}-])-\d+|[\p{sc=Latin}\p{N}]+(?:\+\+|#)?|[^\P{L}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}][\p{L}\p{M}]*/gu;
/** Words that start alike for so many letters may be forms of one word. */
const STEM_LETTERS = 5;
const MOST_BARE_WORDS = 4;
/** A `####` with less than this after it marks an answer, and starts no section. */
const LEAST_SECTION_CHARACTERS = 60;

/** A text as words in lower case, without accents, punctuation and a possessive's ending. */
function splitWords(text: string): string[] {
  const plain = text
    .replace(/(?<=\d{4})[¹²³⁴-⁹]/g, '')
    .normalize('NFKD')
    .replace(/(?<=\p{sc=Latin})\p{M}+/gu, '')
    .toLowerCase()
    .replace(/−/g, '-')
    .replace(/&/g, ' and ')
    .replace(/['’]s\b|['’]|(?<=\d),(?=\d{3}(?!\d))|(?<=(?<!\p{L})\p{L})\.(?=\p{L}(?!\p{L}))/gu, '');
  return (plain.match(WORD) ?? []).map((word) => (IN_WORDS.includes(word) ? String(IN_WORDS.indexOf(word) + 2) : word));
}

/** Some words of a reply, ready to be searched for golds. */
export class Passage {
  private readonly words: string[];
  private readonly joined: string;

  constructor(private readonly text: string) {
    this.words = splitWords(text);
    this.joined = ` ${this.words.join(' ')} `;
  }

  /** Whether it has the gold as whole words, and whether it says "not" before each of them. */
  find(gold: string): 'stated' | 'denied' | undefined {
    const phrase = splitWords(gold).join(' ').replace(ARTICLE, '');
    // A gold like "A" or "?" has no word left, and would be in almost any text.
    if (phrase === '') return this.text.split(/[\s*"(),.]+/).includes(gold.trim()) ? 'stated' : undefined;
    const places = [...this.joined.matchAll(new RegExp(` ${escapePattern(phrase)}(?= )`, 'g'))];
    if (places.length === 0) return undefined;
    return places.every(({ index }) => RULES_OUT.test(before(this.joined, index))) ? 'denied' : 'stated';
  }

  /** A gold of which it has some word, or a form of that word, that the question does not have. */
  findPart(golds: string[], question: string): string | undefined {
    const stem = (word: string): string => word.replace(/(?<=...)s$/, '').slice(0, STEM_LETTERS);
    const own = new Set(this.words.map(stem));
    for (const word of splitWords(question)) own.delete(stem(word));
    const isTelling = (word: string): boolean => word.length > 3 || /\d/.test(word);
    return golds.find((gold) => splitWords(gold).some((word) => isTelling(word) && own.has(stem(word))));
  }
}

/** A reply that marks its answer is held to that. A long one may go on after its line. The `rest` is only its working. */
export function splitAtAnswer(source: AnswerSource): { answer: string; rest: string } {
  const reply = prepare(source);
  const isMarker = ({ at, text, mayBeHeading }: AnswerPlace): boolean =>
    text !== '' && (!mayBeHeading || reply.length - at < LEAST_SECTION_CHARACTERS);
  const { at, text } = findPlaces(reply).find(isMarker) ?? { at: 0, text: undefined };
  // The answer may stand before its marker, as in "Paris is it, and my final answer".
  const lead = splitSentences(reply.slice(Math.max(0, at - 300), at)).at(-1) ?? '';
  if (text !== undefined && text.split(' ').length <= MOST_BARE_WORDS)
    return { answer: `${lead} ${text}`, rest: reply };
  return { answer: reply.slice(at - lead.length), rest: reply.slice(0, at) };
}
