// Which of a sentence's numbers or formulas is its answer.
import { type Clues, type Sighting, UNCLEAR } from './kind.js';
import { spell } from './languages.js';
import { findNumerals, type Numeral, plainNumbers } from './numerals.js';
import { before, listBold, NOT, OR, splitSentences } from './prose.js';

/** A number or a formula in a sentence. An operand is only a part of a sum. */
export type Claim = Numeral & { isResult: boolean; isOperand: boolean };

/** `left` stands just before it, `lead` is all of the sentence so far, and `clause` the part since the last claim. */
type Weighed = Claim & { left: string; lead: string; clause: string; unit: string };

/** What the question and the rest of the reply say of numbers. */
type Background = {
  given: Set<string | undefined>;
  asked: string[];
  /** Whom the question asks about, if the sentence gives others' numbers too. */
  names: string[];
  bold: Set<string | undefined>;
  computed?: string;
};

const CORRECTION =
  /\b(?:more (?:precisely|exactly|accurately)|to be (?:precise|exact)|or rather|i mean|actually|correction|sorry|no wait|make that|round(?:s|ed|ing)?(?: (?:down|up|off))? to)[,:]?(?: (?:it is|it's|about))? ?$/i;
/** A phrase that says when, how or what for holds a circumstance, and not the answer. */
const CIRCUMSTANCE =
  /\b(?:out of|(?:goal|target|budget|rate|half|form) of|to (?:reach|make|buy|get|cover|fill)|after|before|over|during|within|with|from|by|in|for|per|every|each|all|if|when|than)(?: (?:the|his|her|their|its|all|those|these|first|next|last|remaining|\p{L}+ing))* ?$/iu;
const REMARK =
  /^\W{0,4}(?:since|because|given that|if) .*?, | (?:since|because|regardless|given that|assuming|(?<=, )as|which is (?:\w+ly )?(?:close|consistent|within)) (?:[^()]|\([^()]*\))*?(?=\)|, (?:so|\p{L}+ (?:is|are|has|will)) |$)|(?<=^| )\((?:[^()]|\([^()]*\)){1,200}\)/giu;
/** What leads up to the outcome of a sentence's earlier part. */
const OUTCOME = /\d.*(?:, (?:so|thus|leaving)\b[^=]*|\b(?:total of|gives(?: \p{L}+){0,4}) ?)$/iu;
/** The same amount in other units. */
const RESTATES = /(?:\bor|i\.e\.,?|that is,?|which is|equivalent to)(?: (?:about|exactly|approximately|roughly))? ?$/i;
const LIST_GAP = new RegExp(`^(?:[%$]| (?:hours?|minutes?|feet|foot))? ?(?:,|,? ?${spell('and')}|to|;)? ?$`, 'iu');

/** The claim with the most weight is the answer. */
const SIGNS: [weight: number, holds: (claim: Weighed, background: Background) => boolean][] = [
  [12, ({ left }) => CORRECTION.test(left)],
  [6, ({ left, unit }, { asked }) => RESTATES.test(left) && asked.includes(unit)],
  [-6, ({ left, unit }, { asked }) => /\(|\bor /.test(left) && RESTATES.test(left) && !asked.includes(unit)],
  [5, ({ value }, { bold }) => bold.has(value)],
  [4, ({ clause }, { names }) => names.some((name) => clause.includes(name))],
  [3, ({ value }, { given }) => !given.has(value)],
  [3, ({ unit }, { asked }) => asked.includes(unit)],
  [3, ({ value }, { computed }) => value === computed],
  [3, ({ lead }) => OUTCOME.test(lead.slice(-200))],
  [2, ({ isResult }) => isResult],
  [-2, ({ left }) => CIRCUMSTANCE.test(left)],
];

/** Of several with the same weight the last counts, or the first if a marker leads straight to it. */
export function chooseClaim(sentence: string, all: Claim[], clues: Clues, isMarked: boolean): Sighting {
  const claims = dropRemarks(sentence, all).map(
    (claim, at, kept): Weighed => ({
      ...claim,
      left: before(sentence, claim.start),
      lead: sentence.slice(0, claim.start),
      clause: sentence.slice(kept[at - 1]?.end ?? 0, claim.start),
      unit: readUnit(sentence, claim.end),
    }),
  );
  const readGap = (at: number): string | undefined => {
    const [left, right] = [claims[at - 1], claims[at]];
    return left && right && left.value !== right.value ? sentence.slice(left.end, right.start) : undefined;
  };
  if (claims.some((claim, at) => isAlternative(readGap(at), claims[at - 1], claim))) return UNCLEAR;

  const stated = claims.filter(({ isOperand, left }) => !isOperand && !NOT.test(left));
  const leads = isMarked && !/\p{L}/u.test(claims[0]?.lead.replace(/about|approximately|exactly|\\\w+/g, '') ?? '');
  const chosen = stated.length > 1 ? findHeaviest(leads ? stated : stated.toReversed(), clues) : stated[0];
  if (!chosen) return UNCLEAR;
  const at = claims.indexOf(chosen);
  // This also holds between the parts of "2 hours 30 minutes".
  const isListed = [readGap(at), readGap(at + 1)].some((gap) => gap !== undefined && LIST_GAP.test(gap));
  return isListed && !chosen.isResult ? UNCLEAR : (chosen.value ?? UNCLEAR);
}

/** What stands in brackets, or after "because", only explains a claim that the sentence has already. */
function dropRemarks(sentence: string, claims: Claim[]): Claim[] {
  const remarks = [...sentence.matchAll(REMARK)];
  const main = claims.filter(({ start }) => {
    const left = before(sentence, start);
    const isInside = remarks.some(({ 0: remark, index }) => start > index && start < index + remark.length);
    return !isInside || CORRECTION.test(left) || (RESTATES.test(left) && /\([^()]*$/.test(left));
  });
  return main.length > 0 ? main : claims;
}

function isAlternative(gap: string | undefined, left: Weighed | undefined, right: Weighed): boolean {
  if (gap === undefined || !left || right.isOperand || gap.length > 40 || gap.trim().split(' ').length > 5)
    return false;
  const [one, other] = [left, right].map(({ value = '' }) => computeQuotient(value)) as [number, number];
  const isInHundredths =
    [left, right].some(({ unit, value }) => unit === '%' || unit === 'cent' || value?.endsWith('%')) &&
    [one / other, other / one].some(isHundred);
  const hasOtherUnit = left.unit !== right.unit && [left, right].every(({ unit }) => /^\p{L}/u.test(unit));
  const isRounded = /\bor (?:about|approximately|roughly) /.test(gap);
  return OR.test(gap.replace(/[(\p{Sc}]+$/u, '')) && one !== other && !isInHundredths && !hasOtherUnit && !isRounded;
}

function computeQuotient(value: string): number {
  const [numerator, denominator = '1'] = value
    .replace(/\\[dt]?frac\{(\d+)\}\{(\d+)\}/, '$1/$2')
    .replace(/\\?%$/, '')
    .split('/');
  return Number(numerator) / Number(denominator);
}

function isHundred(ratio: number): boolean {
  return Math.abs(ratio - 100) < 0.5;
}

function findHeaviest(claims: Weighed[], clues: Clues): Weighed | undefined {
  const background = readBackground(clues, claims);
  const weights = claims.map((claim) =>
    SIGNS.reduce((sum, [weight, holds]) => sum + (holds(claim, background) ? weight : 0), 0),
  );
  return claims[weights.indexOf(Math.max(...weights))];
}

function readBackground({ given, ending }: Clues, claims: Weighed[]): Background {
  const isByName = claims.every(({ clause }) =>
    /\p{Lu}\p{Ll}+(?::| (?:has|had|is|gets|got|\p{Ll}+[sd])) \P{L}*$/u.test(clause),
  );
  const ask = splitSentences(given.trim().slice(-300)).at(-1) ?? '';
  const listValues = (text: string): (string | undefined)[] =>
    findNumerals(plainNumbers(text)).map(({ value }) => value);
  const bold = listBold(ending.slice(-300)).map(listValues);
  const lastSide = ending.slice(ending.lastIndexOf('=') + 1).slice(0, 40);
  return {
    given: new Set(listValues(given)),
    asked: listAskedUnits(given),
    names: isByName ? (ask.match(/(?<= )\p{Lu}\p{Ll}+/gu) ?? []) : [],
    bold: new Set(bold.filter((values) => values.length === 1).flat()),
    computed: ending.includes('=') ? listValues(lastSide)[0] : undefined,
  };
}

/** What "how many more red apples" or "in hours" asks for. */
function listAskedUnits(question: string): string[] {
  const asks = [
    ...question.slice(-400).matchAll(/\bhow many ((?:\p{L}+ ){0,2}\p{L}+)|\bin (\p{L}+s)\b(?=[,?.)])|\b(percent)/giu),
  ];
  const [, counted, unit, percent] = asks.at(-1) ?? [];
  const phrase = (counted ?? unit ?? '').replace(
    /\b(?:do|does|did|is|are|was|were|will|would|can|has|have|of|in)\b.*/i,
    '',
  );
  return percent ? ['%'] : (phrase.match(/\p{L}+/gu) ?? []).map(toSingular);
}

/** The word after a number, past one like "more". */
function readUnit(sentence: string, end: number): string {
  const [, word = ''] =
    /^ ?(?:(?:more|additional|extra|fewer|whole|full) )?(%|\p{L}+)/u.exec(sentence.slice(end, end + 40)) ?? [];
  return /^(?:or|and|to)$/.test(word) ? '' : word.startsWith('percent') ? '%' : toSingular(word);
}

function toSingular(word: string): string {
  return word.toLowerCase().replace(/(?<=..)e?s$|(?<=..)e$/, '');
}
