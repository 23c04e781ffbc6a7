import { type Kind, type Sighting, UNCLEAR } from './kind.js';
import { type Numeral, numeralsIn, withPlainNumbers } from './numerals.js';
import { before, NOT, OR, sentencesOf } from './prose.js';

const AROUND_BARE = /^[\s"'“([\p{Sc}]*$/u;
/** A unit is up to three words, like "km per hour". */
const AFTER_BARE = /^[\s%°\p{Sc}]*(?:[\p{L}/²³°]+(?:\^\d)? ?){0,3}[\s"'”)\]\p{Sc}.!]*$/u;
const NO_UNIT = /\b(?:or|not|no|is|was|isn|wrong|pi|plus|minus|squared|cubed|hundred|dozen)\b|π/i;

const ROUNDED_TO = /\bround(?:s|ed|ing)? (?:down|up) to $/i;

export const numberKind: Kind = {
  bare(text) {
    // Most golds are such, and each is read twice.
    if (/^(?:0|[1-9]\d{0,14})$/.test(text)) return text;
    const plain = withPlainNumbers(text).replace(/^([+-]) /, '$1');
    const [numeral, other] = plain.length < 500 ? numeralsIn(plain) : [];
    if (!numeral || other) return undefined;
    const [lead, unit] = [plain.slice(0, numeral.start), plain.slice(numeral.end)];
    return AROUND_BARE.test(lead) && isUnit(unit) ? numeral.value : undefined;
  },

  marked(text, given) {
    // If the first sentence has no number, the marker only opens the working.
    const [sentence = ''] = sentencesOf(withPlainNumbers(text));
    return (
      numberKind.bare(text) ?? (hasNumber(sentence) ? choose(withoutRemarks(sentence), given, 'first') : undefined)
    );
  },

  inferred(reply, given) {
    const sentence = lastSentenceWithNumber(reply);
    return sentence && choose(withoutRemarks(sentence), given, 'last');
  },
};

export function lastSentenceWithNumber(reply: string): string | undefined {
  const numbering = /^ ?\d{1,2}[.)] (?=\S)/gm;
  const plain = withPlainNumbers(reply).replace(/\bstep \d+\b/gi, 'step');
  const isList = (plain.match(numbering)?.length ?? 0) > 1;
  return sentencesOf(isList ? plain.replace(numbering, '') : plain).findLast(hasNumber);
}

/** What stands in brackets, or after "because", only explains a number that the sentence has already. */
function withoutRemarks(sentence: string): string {
  const [claim = ''] = sentence.split(/ (?:since|because) /i);
  const main = hasNumber(claim) ? claim : sentence;
  const outsideBrackets = main.replace(/ \((?!or |round\w* (?:down|up) )[^()]{1,200}\)/g, '');
  return hasNumber(outsideBrackets) ? outsideBrackets : main;
}

function isUnit(text: string): boolean {
  return text.length < 40 && text.split(/\p{L}+/u).length < 6 && AFTER_BARE.test(text) && !NO_UNIT.test(text);
}

function hasNumber(sentence: string): boolean {
  return /\d/.test(sentence) && numeralsIn(sentence).length > 0;
}

/** The one after the last `=`; else the last that the input does not hold; else the first or the last. */
function choose(sentence: string, given: string, otherwise: 'first' | 'last'): Sighting {
  const numerals = numeralsIn(sentence);
  const gapBefore = (at: number): string => {
    const [left, right] = [numerals[at - 1], numerals[at]];
    return left && right ? sentence.slice(left.end, right.start) : '\n';
  };
  const differs = (at: number): boolean => numerals[at]?.value !== numerals[at - 1]?.value;
  if (numerals.some((_, at) => differs(at) && isAlternative(gapBefore(at)))) return UNCLEAR;

  const stated = numerals.filter(
    (numeral) => !isOperand(sentence, numeral) && !NOT.test(before(sentence, numeral.start)),
  );
  const equals = sentence.lastIndexOf('=');
  const result = equals < 0 ? undefined : numerals.find(({ start }) => start > equals);
  const rounded = stated.findLast(({ start }) => ROUNDED_TO.test(before(sentence, start)));
  const held = new Set(stated.length > 1 ? numeralsIn(withPlainNumbers(given)).map(({ value }) => value) : []);
  const chosen =
    rounded ??
    stated.find((numeral) => numeral === result) ??
    stated.findLast(({ value }) => !held.has(value)) ??
    stated.at(otherwise === 'first' ? 0 : -1);
  if (!chosen) return UNCLEAR;

  const at = numerals.indexOf(chosen);
  const isOneOfSeveral = [at, at + 1].some((each) => differs(each) && isListOrRange(gapBefore(each)));
  return isOneOfSeveral && chosen !== result ? UNCLEAR : (chosen.value ?? UNCLEAR);
}

function isAlternative(gap: string): boolean {
  return gap.length < 40 && OR.test(gap.replace(/[(\p{Sc}]+$/u, '')) && gap.trim().split(' ').length < 6;
}

/** Also holds between the parts of "2 hours 30 minutes". */
function isListOrRange(gap: string): boolean {
  return gap.length < 16 && /^(?:[%$]| (?:hours?|minutes?|feet|foot))? ?(?:,|,? ?and|to|;)? ?$/i.test(gap);
}

/** A part of a sum, a power, a root, a time of day or a range is not itself an answer. */
function isOperand(sentence: string, { start, end }: Numeral): boolean {
  const [left, right] = [before(sentence, start), sentence.slice(end, end + 12)];
  return (
    /(?:[\d)%] ?[-x/]|[+×÷^√]|\d:|\\sqrt ?\{?|sqrt ?\(|\\[dt]?frac\{|\}\{) ?\(?$/.test(left) ||
    /^(?:%? ?[-x/] ?[(\p{Sc}]?\d| ?[+×÷^]|[²³]|:\d| ?(?:π|√|\\pi|\\sqrt|pi\b))/u.test(right)
  );
}
