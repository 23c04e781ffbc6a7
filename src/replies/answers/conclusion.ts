// Which sentence of a reply that marks no answer gives one.
import { spell } from './languages.js';
import { CALCULATION, CONCLUDES, listBold, splitSentences } from './prose.js';

/** A sentence that only adds to an answer starts so, or is a question or a counterfactual. */
const ASIDE = new RegExp(
  [
    String.raw`^\W{0,6}(?:for (?:comparison|reference|context)|(?:by|in) (?:comparison|contrast)|(?:please )?note\b|confidence|source)`,
    String.raw`^\W{0,6}(?:let me know|if you (?:need|want|have|would|meant)|i hope|a common (?:mistake|error)|differentiating)`,
    String.raw`^\W{0,6}(?:this|that) (?:makes sense|(?:is|was) (?:\w+ly )?(?:close|consistent|within|reasonable))`,
    String.raw`^\W{0,6}if\b.*\bwould\b.*\binstead\b|[?？]\W{0,4}$`,
  ].join('|'),
  'iu',
);

/** What follows these words only checks or explains what stands before them. */
const REVIEW = new RegExp(
  String.raw`^[^\p{L}\p{N}]{0,8}(?:(?:let(?:'s| us| me)|to) (?:double-?)?(?:check|verify|confirm|make sure)|${spell('review')}[*_ ]{0,3}(?:[:：]|$))`,
  'iu',
);

/** A sentence with these words gives no answer, whatever numbers it has. */
export const DECLINES =
  /\b(?:(?:not enough|insufficient|(?:need|require)s? more) (?:information|data)|(?:cannot|can't|can not|impossible to|unable to)(?: be)? (?:determine|answer|calculate|solve|tell)|(?:do not|don't) (?:know|have enough))/i;

type Holds = (sentence: string) => boolean;

/** The last sentence that `holds` an answer, but for asides. Nothing, if the reply declines to give one there or later. */
export function findConclusion(reply: string, holds: Holds): string | undefined {
  const numbering = /^ ?\d{1,2}[.)] (?=\S)/gm;
  const isList = (reply.match(numbering)?.length ?? 0) > 1;
  const all = splitSentences((isList ? reply.replace(numbering, '') : reply).replace(/\bstep \d+\b/gi, 'step'));
  const sentences = dropReview(all, holds);
  const counts: Holds = (sentence) => DECLINES.test(sentence) || holds(sentence);
  const last = sentences.findLast((each) => !ASIDE.test(each) && counts(each)) ?? all.findLast(counts);
  return last === undefined || DECLINES.test(last) ? undefined : (findStressed(sentences, holds) ?? last);
}

/** A check at the end is dropped, unless the reply concludes something after it. */
function dropReview(sentences: string[], holds: Holds): string[] {
  const start = sentences.findLastIndex((sentence) => REVIEW.test(sentence));
  if (start < 0 || !sentences.slice(0, start).some(holds)) return sentences;
  const concludes = sentences
    .slice(start + 1)
    .some((each) => holds(each) && (CONCLUDES.test(each) || isStressed(each, holds)));
  return concludes ? sentences : sentences.slice(0, start);
}

/** The one sentence with an answer in bold, unless the working goes on after it. */
function findStressed(sentences: string[], holds: Holds): string | undefined {
  const [only, another] = sentences.filter((sentence) => isStressed(sentence, holds));
  if (only === undefined || another !== undefined) return undefined;
  const later = sentences.slice(sentences.lastIndexOf(only) + 1);
  const standsAlone = /^\*\*[^*]+\*\*\.?\s*$/.test(only) && only === sentences[0];
  const goesOn = later.some(
    (each) => holds(each) && (CONCLUDES.test(each) || (!standsAlone && CALCULATION.test(each))),
  );
  return goesOn ? undefined : only;
}

/** Bold words that end in a colon, or that start a line before one, are a heading. */
function isStressed(sentence: string, holds: Holds): boolean {
  const unheaded = sentence.replace(/^[^\p{L}*]{0,8}\*\*[^*]*(?:[:：]\*\*|\*\*[:：])/u, '');
  return !/[:：]\s*$/.test(sentence) && listBold(unheaded).some(holds);
}
