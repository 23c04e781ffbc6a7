import type { Json } from '../../base/json.js';
import { toLatex } from '../algebra/latex.js';
import { type AnswerSource, type KindName, readAnswer } from './answer.js';
import { DECLINES } from './conclusion.js';
import { findAnswerText } from './fields.js';
import { ENDING_CHARACTERS, NO_CLUES } from './kind.js';
import { mathKind } from './math.js';
import { findNumberSentence, numberKind } from './number.js';
import { plainNumbers } from './numerals.js';
import { findPlaces } from './places.js';
import { splitSentences } from './prose.js';
import { normalised } from './text.js';

/** `answer` is what the vote would output. Ballots with the same `key` count together. */
export type Ballot = { answer: Json; key: string };

/** How one output counts in a vote. */
export interface BallotReadings {
  /** Null is an abstention. */
  ballot: Ballot | null;
  /** "There are 45 left" counts as 45 only where most answers are quantities, since any sentence may hold a number. */
  amidNumbers?: Ballot;
  isQuantity?: boolean;
  isGiven?: boolean;
}

/** A number in a name or a date, like "Apollo 11" or "4 July", is no quantity. */
const NAMES_SOMETHING =
  /(?<![\p{L}'])(?!(?:The|About|Only|Exactly|Approximately|Around|So|After|Therefore|Thus|With|All)\b)\p{Lu}\p{L}{0,20}[ -]\d|\d(?:st|nd|rd|th)?(?: of)? (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|BC|AD)|\d ?[ap]\.?m\b/u;

/** Nor is one in a formula, a title or a word, like "x-1", "12 Angry Men" or "1990s", or one that only backs a yes. */
const IS_PART = /\d\p{L}|\d \p{Lu}\p{Ll}|(?<!\p{L})\p{L} ?[-+^] ?\d|^\W{0,4}(?:[Yy]es|[Nn]o|[Tt]rue|[Ff]alse)[,.]/u;
/** An option's label, before its text. */
const LABEL = /^\W{0,4}([A-H])(?:\) |\. (?!\p{Lu}\.))[^\n]*\s*$/u;

export function readBallot(kind: KindName | 'any', source: AnswerSource): BallotReadings {
  if (kind === 'any') return readAnyKind(source);
  const answer = readAnswer(kind, source).answer?.text;
  return { ballot: answer === undefined ? null : { answer, key: kind === 'text' ? normalised(answer) : answer } };
}

/** Reads an answer of any kind: as a number where it is one, and else as text. */
export function readAnyKind(source: AnswerSource): BallotReadings {
  const quantity = quantityIn(source);
  const isGiven = (source.extracted ?? findAnswerText(source.output)).trim() !== '';
  const traits = { isGiven, isQuantity: Boolean(quantity) };
  const text = shortTextIn(source);
  const label = LABEL.exec(text ?? findAnswerText(source.output))?.[1];
  if (label) return { ...traits, ballot: { answer: label, key: `text ${normalised(label)}` } };
  // A decimal would not be the third that was voted for.
  const fraction = /^-?\d+\/\d+$/.exec(plainNumbers(text ?? ''))?.[0];
  const asNumber = (number: string): Ballot => ({ answer: fraction ?? number, key: `number ${number}` });
  const bare = text && bareQuantity(text);
  const ballot = bare ? asNumber(bare) : text === undefined ? null : { answer: text, key: keyOf(text) };
  return { ...traits, ballot, ...(quantity && quantity !== bare && { amidNumbers: asNumber(quantity) }) };
}

/** The normalisation of text drops signs, which would make `x+1` and `x-1` one answer. */
function keyOf(text: string): string {
  const isFormula = /[\d\\+=<>^]|^\W*\p{L} ?- ?\p{L}\W*$/u.test(text) && mathKind.bare(text, NO_CLUES) !== undefined;
  const hasWord = /(?<![\\\p{L}])(?!sqrt|sin|cos|tan|log|exp)\p{L}{3}/u.test(text);
  return isFormula && !hasWord ? `formula ${toLatex(text).replace(/\s/g, '')}` : `text ${normalised(text)}`;
}

function bareQuantity(text: string): string | undefined {
  return hasQuantity(text) ? numberKind.bare(text, NO_CLUES) : undefined;
}

function hasQuantity(text: string): boolean {
  return /\d/.test(text) && !NAMES_SOMETHING.test(text) && !IS_PART.test(text);
}

function quantityIn(source: AnswerSource): string | undefined {
  const text = source.extracted ?? findAnswerText(source.output);
  const [place] = findPlaces(text);
  const sentence = place?.text ?? findNumberSentence(text.slice(-ENDING_CHARACTERS)) ?? '';
  return hasQuantity(sentence) ? readAnswer('number', source).answer?.text : undefined;
}

/** A whole essay that marks no answer is not one that others could agree with. Nor is "I cannot tell". */
function shortTextIn(source: AnswerSource): string | undefined {
  const whole = findAnswerText(source.output).trim();
  const isMarked = typeof source.extracted === 'string' || (source.extracted !== null && findPlaces(whole).length > 0);
  return isMarked || (!source.isCutOff && splitSentences(whole).length === 1 && !DECLINES.test(whole))
    ? readAnswer('text', source).answer?.text
    : undefined;
}
