import { readAnswer, type Source, textOf } from './answer.js';
import { lastSentenceWithNumber, numberKind } from './number.js';
import { placesIn } from './places.js';
import { sentencesOf } from './prose.js';
import { normalised } from './text.js';

/** An answer as it is shown, and what it has in common with those that are equal to it. */
type Ballot = { answer: string; key: string };

/** A number in a name or a date, like "Apollo 11" or "4 July", is no quantity. */
const NAMES_SOMETHING =
  /(?<![\p{L}'])(?!(?:The|About|Only|Exactly|Approximately|Around|So|After|Therefore|Thus|With|All)\b)\p{Lu}\p{L}{0,20}[ -]\d|\d(?:st|nd|rd|th)?(?: of)? (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|BC|AD)|\d ?[ap]\.?m\b/u;

/**
 * Reads answers of any kind: as numbers where they are numbers, and else as text.
 * "There are 45 left" counts as 45 only where most answers are quantities, since any sentence may hold a number.
 */
export function readAnyKind(sources: Source[]): (Ballot | undefined)[] {
  const quantities = sources.map(quantityIn);
  const given = sources.filter(({ output, extracted }) => (extracted ?? textOf(output)).trim() !== '');
  const isAboutNumbers = 2 * quantities.filter(Boolean).length >= given.length;
  return sources.map((source, at) => {
    const text = shortTextIn(source);
    const number = (isAboutNumbers ? quantities[at] : undefined) ?? (text && bareQuantity(text));
    if (number) return { answer: number, key: `number ${number}` };
    return text === undefined ? undefined : { answer: text, key: `text ${normalised(text)}` };
  });
}

function bareQuantity(text: string): string | undefined {
  return NAMES_SOMETHING.test(text) ? undefined : numberKind.bare(text);
}

function quantityIn(source: Source): string | undefined {
  const text = source.extracted ?? textOf(source.output);
  const [place] = placesIn(text);
  const sentence = place?.text ?? lastSentenceWithNumber(text) ?? '';
  return /\d/.test(sentence) && !NAMES_SOMETHING.test(sentence) ? readAnswer('number', source)?.text : undefined;
}

/** A whole essay that marks no answer is not one that others could agree with. */
function shortTextIn(source: Source): string | undefined {
  const whole = textOf(source.output).trim();
  const isMarked = typeof source.extracted === 'string' || (source.extracted !== null && placesIn(whole).length > 0);
  return isMarked || (!source.isCutOff && sentencesOf(whole).length === 1)
    ? readAnswer('text', source)?.text
    : undefined;
}
