import { type Claim, chooseClaim } from './claims.js';
import { findConclusion } from './conclusion.js';
import { type Formula, findFormulas, hasProse, unwrap } from './formulas.js';
import type { Clues, Kind, Sighting } from './kind.js';
import { toLatinLayout } from './languages.js';
import { numberKind } from './number.js';
import { toDigits } from './numerals.js';
import { before, CONCLUDES, listBold, NOT, splitSentences } from './prose.js';

/** No answer is longer, and a computer-algebra system would be slow on one that is. */
const MAX_CHARACTERS = 1000;
/** Each one that is listed costs a comparison. */
const MAX_LISTED = 4;

const NAME = /^(?:\\?\p{L}+|\p{L}_\{?\w+\}?|\p{L}[₀-₉]+)(?:\(\p{L}\))?$/u;
const PLAIN_NUMBER = /^[-−]?\\?\$?[\d.,]+\\?%?$/;

export const mathKind: Kind = {
  bare: (text, clues) => readBare(text, clues),

  marked(text, clues) {
    const [sentence = ''] = splitSentences(text.slice(0, 2 * MAX_CHARACTERS));
    return (
      readBare(text, clues) ??
      readBare(sentence, clues) ??
      chooseFormula(sentence, clues, true) ??
      numberKind.marked(text, clues)
    );
  },

  inferred(_, clues) {
    const readWord = (sentence: string): string | undefined =>
      listBold(sentence).find((bold) => /^\p{L}+$/u.test(bold)) ?? /^\([A-E]\)(?=\.?$)/.exec(sentence.trim())?.[0];
    const sentence = findConclusion(
      clues.ending,
      (each) =>
        listClaims(toLatinLayout(each), clues).length > 0 ||
        /^\([A-E]\)\.?$/.test(each.trim()) ||
        (CONCLUDES.test(each) && (readWord(each) !== undefined || toDigits(each) !== each)),
    );
    if (sentence === undefined) return undefined;
    const word = listBold(sentence).length > 1 ? undefined : readWord(sentence);
    return (
      (word !== undefined && toDigits(word) === word ? word : undefined) ??
      chooseFormula(sentence, clues, false) ??
      numberKind.inferred(sentence, { ...clues, ending: sentence })
    );
  },

  list(text, clues) {
    if (readBare(text, clues) !== undefined) return [];
    const stated = splitSentences(toLatinLayout(text)).flatMap((sentence) =>
      listClaims(sentence, clues).filter(({ start }) => !NOT.test(before(sentence, start))),
    );
    const values = stated.flatMap(({ value }) => value ?? []).reverse();
    return [...new Set([...values, ...numberKind.list(text, clues).slice(0, 1)])].slice(0, MAX_LISTED);
  },
};

function readBare(text: string, { given }: Clues): string | undefined {
  if (text.length > MAX_CHARACTERS) return undefined;
  const formula = unwrap(text);
  const isOne = /[\p{L}\p{N}∞∅{[]/u.test(formula) && !/(?<!\\)\$|\\[()]|\\boxed|\n/.test(formula) && !hasProse(formula);
  return isOne ? dropAskedSide(formula, given) : undefined;
}

/** In `a + b = 5`, the left side only repeats the question, if that asks for a + b. */
function dropAskedSide(formula: string, given: string): string {
  const [left = '', right, another] = formula.split('=');
  if (right === undefined || another !== undefined || !/[-+*/^]|\p{L}{2}/u.test(left)) return formula;
  const spell = (text: string): string =>
    text
      .normalize('NFKC')
      .replace(/[\s^{}]/g, '')
      .replaceAll('−', '-');
  const asked = spell(given.slice(-300));
  const at = asked.lastIndexOf(spell(left));
  return at >= 0 && /^(?:[$.?]|\\[)\]]|$)/.test(asked.slice(at + spell(left).length)) ? right.trim() : formula;
}

/** Gives nothing where the sentence has only plain numbers, whose units and scales the reader of numbers knows. */
function chooseFormula(raw: string, clues: Clues, isMarked: boolean): Sighting {
  const sentence = toLatinLayout(raw.slice(-2 * MAX_CHARACTERS));
  const claims = listClaims(sentence, clues);
  const isPlain = ({ value = '', isResult }: Claim): boolean => PLAIN_NUMBER.test(value) && !isResult;
  const listed = joinListed(sentence, claims);
  return listed ?? (claims.every(isPlain) ? undefined : chooseClaim(sentence, claims, clues, isMarked));
}

/** Formulas with only commas or "and" between them are one list. */
function joinListed(sentence: string, claims: Claim[]): string | undefined {
  const gaps = claims.slice(1).map(({ start }, at) => sentence.slice(claims[at]?.end, start));
  const isList = gaps.length > 0 && gaps.every((gap) => /^,? ?(?:and )?$/.test(gap));
  return isList ? claims.map(({ value }) => value).join(', ') : undefined;
}

/** In "the value of $x$ is $5$", the first formula only names what was asked for. */
function listClaims(sentence: string, { given }: Clues): Claim[] {
  const formulas = findFormulas(sentence.slice(-2 * MAX_CHARACTERS));
  const isSubject = ({ text, start, end }: Formula, at: number): boolean =>
    NAME.test(text.replace(/\\(?:pi|infty)|π/, '0')) ||
    (at < formulas.length - 1 &&
      (hasVariable(text) || /\bof $/.test(before(sentence, start))) &&
      /^ (?:is|equals)\b/.test(sentence.slice(end)));
  return formulas
    .filter((formula, at) => !isSubject(formula, at))
    .map(({ text, start, end }) => ({
      value: findValue(dropAskedSide(text, given), before(sentence, start)),
      start,
      end,
      isResult: text.includes('='),
      isOperand: false,
    }));
}

/** The last side of a calculation. An equation stays whole. */
function findValue(formula: string, left: string): string {
  const [first = '', ...others] = formula.split(/(?<![<>!])=/);
  const last = others.at(-1)?.trim();
  if (!last) return formula;
  const isOneTerm = /\bis $/.test(left) && !/.[-+−]/.test(first);
  const isValue =
    others.length > 1 || !hasVariable(first) || (!hasVariable(last) && (isOneTerm || NAME.test(first.trim())));
  return isValue && !formula.includes(', ') ? last : formula;
}

function hasVariable(formula: string): boolean {
  return /[a-z]/i.test(formula.replace(/\\text\s?\{[^}]*\}|\\[a-z]+/gi, ''));
}
