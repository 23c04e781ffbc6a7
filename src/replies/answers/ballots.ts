import { type AnswerSource, readAnswer, textOf } from './answer.js';
import { latexOf } from './latex.js';
import { mathKind } from './math.js';
import { lastSentenceWithNumber, numberKind } from './number.js';
import { withPlainNumbers } from './numerals.js';
import { placesIn } from './places.js';
import { sentencesOf } from './prose.js';
import { normalised } from './text.js';

/** `answer` is what is shown. Ballots with the same `key` count together. */
type TextBallot = { answer: string; key: string };

/** A number in a name or a date, like "Apollo 11" or "4 July", is no quantity. */
const NAMES_SOMETHING =
  /(?<![\p{L}'])(?!(?:The|About|Only|Exactly|Approximately|Around|So|After|Therefore|Thus|With|All)\b)\p{Lu}\p{L}{0,20}[ -]\d|\d(?:st|nd|rd|th)?(?: of)? (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|BC|AD)|\d ?[ap]\.?m\b/u;

/** Nor is one in a formula, a title or a word, like "x-1", "12 Angry Men" or "1990s", or one that only backs a yes. */
const IS_PART = /\d\p{L}|\d \p{Lu}\p{Ll}|(?<!\p{L})\p{L} ?[-+^] ?\d|^\W{0,4}(?:[Yy]es|[Nn]o|[Tt]rue|[Ff]alse)[,.]/u;
/** An option's label, before its text. */
const LABEL = /^\W{0,4}([A-H])(?:\) |\. (?!\p{Lu}\.))[^\n]*\s*$/u;

/**
 * Reads answers of any kind: as numbers where they are numbers, and else as text.
 * "There are 45 left" counts as 45 only where most answers are quantities, since any sentence may hold a number.
 */
export function readAnyKind(sources: AnswerSource[]): (TextBallot | undefined)[] {
  const quantities = sources.map(quantityIn);
  const given = sources.filter(({ output, extracted }) => (extracted ?? textOf(output)).trim() !== '');
  const isAboutNumbers = 2 * quantities.filter(Boolean).length >= given.length;
  return sources.map((source, at) => {
    const text = shortTextIn(source);
    const label = LABEL.exec(text ?? textOf(source.output))?.[1];
    if (label) return { answer: label, key: `text ${normalised(label)}` };
    const number = (isAboutNumbers ? quantities[at] : undefined) ?? (text && bareQuantity(text));
    // A decimal would not be the third that was voted for.
    const fraction = /^-?\d+\/\d+$/.exec(withPlainNumbers(text ?? ''))?.[0];
    if (number) return { answer: fraction ?? number, key: `number ${number}` };
    return text === undefined ? undefined : { answer: text, key: keyOf(text) };
  });
}

/** The normalisation of text drops signs, which would make `x+1` and `x-1` one answer. */
function keyOf(text: string): string {
  const isFormula = /[\d\\+=<>^]|^\W*\p{L} ?- ?\p{L}\W*$/u.test(text) && mathKind.bare(text) !== undefined;
  const hasWord = /(?<![\\\p{L}])(?!sqrt|sin|cos|tan|log|exp)\p{L}{3}/u.test(text);
  return isFormula && !hasWord ? `formula ${latexOf(text).replace(/\s/g, '')}` : `text ${normalised(text)}`;
}

function bareQuantity(text: string): string | undefined {
  return hasQuantity(text) ? numberKind.bare(text) : undefined;
}

function hasQuantity(text: string): boolean {
  return /\d/.test(text) && !NAMES_SOMETHING.test(text) && !IS_PART.test(text);
}

function quantityIn(source: AnswerSource): string | undefined {
  const text = source.extracted ?? textOf(source.output);
  const [place] = placesIn(text);
  const sentence = place?.text ?? lastSentenceWithNumber(text) ?? '';
  return hasQuantity(sentence) ? readAnswer('number', source)?.text : undefined;
}

/** A whole essay that marks no answer is not one that others could agree with. */
function shortTextIn(source: AnswerSource): string | undefined {
  const whole = textOf(source.output).trim();
  const isMarked = typeof source.extracted === 'string' || (source.extracted !== null && placesIn(whole).length > 0);
  return isMarked || (!source.isCutOff && sentencesOf(whole).length === 1)
    ? readAnswer('text', source)?.text
    : undefined;
}
