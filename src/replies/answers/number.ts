import { type Claim, chooseClaim } from './claims.js';
import { findConclusion } from './conclusion.js';
import type { Clues, Kind, Sighting } from './kind.js';
import { hasDecimalComma, spell } from './languages.js';
import { findNumerals, type Numeral, plainNumbers, SCALE, toDigits } from './numerals.js';
import { before, CONCLUDES, NOT, splitSentences } from './prose.js';

const AROUND_BARE = /^[\s"'“([\p{Sc}]*$/u;
/** A unit is up to three words, like "km per hour". */
const AFTER_BARE = /^[\s%°\p{Sc}]*(?:[\p{L}\p{M}/²³°]+(?:\^\d)? ?){0,3}[\s"'”)\]\p{Sc}.!]*$/u;
const NO_UNIT = new RegExp(
  `(?<!\\p{L})(?:${spell('or')}|not|no|is|was|isn|wrong|pi|plus|minus|squared|cubed|hundred|dozen)(?!\\p{L})|π`,
  'iu',
);
const MAX_BARE_CHARACTERS = 500;
/** No answer stands in a longer sentence. */
const MAX_SENTENCE_CHARACTERS = 2000;

const SCALE_WORD = new RegExp(`(?<=\\d) ?${SCALE}`, 'giu');
/** Each is a way in which a number's spelling may have been meant. */
const OTHER_MEANINGS: ((text: string) => string)[] = [
  (text) => plainNumbers(text),
  (text) => plainNumbers(text, true),
  (text) => plainNumbers(text).replace(/(?<![\d.,])(\d+),(\d{3})(?![.,]?\d)/g, '$1.$2'),
  (text) => plainNumbers(text).replace(SCALE_WORD, ''),
  (text) => plainNumbers(text).replace(/(?<=\d) ?(?:%|percent\b|cents\b)/g, 'e-2'),
];

export const numberKind: Kind = {
  bare(text, clues) {
    // Most golds are such, and each is read twice.
    if (/^(?:0|[1-9]\d{0,14})$/.test(text)) return text;
    if (text.trim().length > MAX_BARE_CHARACTERS) return undefined;
    const plain = respell(text, clues).replace(/^([+-]) /, '$1');
    const [numeral, other] = findNumerals(plain);
    if (!numeral || other) return undefined;
    const [lead, unit] = [plain.slice(0, numeral.start), plain.slice(numeral.end)];
    return AROUND_BARE.test(lead) && isUnit(unit) ? numeral.value : undefined;
  },

  marked(text, clues) {
    const [sentence = ''] = splitSentences(text.slice(0, MAX_SENTENCE_CHARACTERS));
    // If the first sentence has no number, the marker only opens the working.
    const choose = (): Sighting => (hasNumber(sentence) ? chooseNumber(sentence, clues, true) : undefined);
    return numberKind.bare(text, clues) ?? choose() ?? numberKind.bare(toDigits(sentence), clues);
  },

  inferred(_, clues) {
    const sentence = findNumberSentence(clues.ending);
    return sentence && chooseNumber(hasNumber(sentence) ? sentence : toDigits(sentence), clues, false);
  },

  list(text, clues) {
    const plain = respell(toDigits(text), clues);
    const claims = findClaims(plain).filter(({ isOperand, start }) => !isOperand && !NOT.test(before(plain, start)));
    return listValues(claims);
  },

  respell: (text) => OTHER_MEANINGS.flatMap((mean) => listValues(findClaims(mean(text)).filter(isStated))),
};

/** A number in words counts only in a conclusion, since "one" has so many other uses. */
export function findNumberSentence(reply: string): string | undefined {
  const isAll = splitSentences(reply.trim()).length === 1;
  return findConclusion(
    reply,
    (sentence) => hasNumber(sentence) || ((isAll || CONCLUDES.test(sentence)) && hasNumber(toDigits(sentence))),
  );
}

function respell(text: string, { given, ending }: Clues): string {
  const mayDiffer = /\d(?:[.,]|\{,\})\d/.test(text);
  const plain = plainNumbers(text, mayDiffer && hasDecimalComma(`${given.slice(-300)} ${ending.slice(-600)}`));
  // A full hour on the clock is its number.
  return plain.replace(/(?<![\d:])(\d{1,2}):00(?![\d:])/g, '$1');
}

function chooseNumber(sentence: string, clues: Clues, isMarked: boolean): Sighting {
  const plain = respell(sentence, clues);
  return chooseClaim(plain, findClaims(plain), clues, isMarked);
}

function findClaims(plain: string): Claim[] {
  const numerals = findNumerals(plain);
  const equals = Math.max(...['=', '≈', '→'].map((sign) => plain.lastIndexOf(sign)));
  const result = equals < 0 ? undefined : numerals.find(({ start }) => start > equals);
  return numerals.map((numeral) => ({
    ...numeral,
    isResult: numeral === result,
    isOperand: isOperand(plain, numeral),
  }));
}

function isStated({ isOperand }: Claim): boolean {
  return !isOperand;
}

function listValues(claims: Claim[]): string[] {
  return claims.flatMap(({ value }) => value ?? []).reverse();
}

function isUnit(text: string): boolean {
  return text.length < 40 && text.split(/[\p{L}\p{M}]+/u).length < 6 && AFTER_BARE.test(text) && !NO_UNIT.test(text);
}

function hasNumber(sentence: string): boolean {
  return /\p{N}/u.test(sentence) && findNumerals(plainNumbers(sentence)).length > 0;
}

/** A part of a sum, a power, a root, a time of day, a range or a function's argument is not itself an answer. */
function isOperand(sentence: string, { start, end }: Numeral): boolean {
  const [left, right] = [before(sentence, start), sentence.slice(end, end + 12)];
  return (
    /(?:[\d)%] ?[-x/]|[+×÷^√]|\d:|\\sqrt ?\{?|sqrt ?\(|\\[dt]?frac\{|\}\{) ?\(?$|(?<!\p{L})[a-z]\($/u.test(left) ||
    /^(?:%? ?[-x/] ?[(\p{Sc}]?\d| ?[+×÷^]|[²³]|:\d| ?\/? ?(?:π|√|\\pi|\\sqrt|pi\b))/u.test(right)
  );
}
