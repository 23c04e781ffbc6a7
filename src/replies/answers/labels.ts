import { type Kind, type Sighting, UNCLEAR } from './kind.js';
import { before, NOT, OR, undressed } from './prose.js';

type Label = { value: string; start: number; end: number };

/** A label is told from prose by what stands near it, so the start of a long line is enough. */
const MAX_CHARACTERS = 1000;

const LETTER = /\(([A-Za-z])\)|\[([A-Z])\]|(?<![\p{L}\p{N}'’.-])([A-Za-z])(?![\p{L}\p{N}'’]|[.-]\p{L})/gu;
const LEADS_TO_LETTER =
  /(?:^|[,:;/&]|\b(?:option|choice|letter|is|be|it's|think|say|choose|pick|likely|probably|clearly|definitely|therefore|thus|either|both|or|and|but|not|maybe|perhaps|possibly))[ "'“]{0,2}$/i;
/** These follow a label, but never the article "a", the pronoun "I" or the "no" of "no idea". */
const FOLLOWS_LABEL = /^ ?(?:$|[^\p{L}\p{N} ]|(?:or|and|because|since|as|is|but|which|given)\b)/iu;
/** Nor do these follow the article. */
const FOLLOWS_A =
  /^ (?:according|at|although|are|based|by|considering|due|fits|for|from|has|here|if|in|of|on|over|rather|seems|so|that|the|then|though|to|was|whereas|with|would)(?![\p{L}-])/iu;

const YES_OR_NO = /(?<![\p{L}\p{N}-])(?:yes|no|true|false)(?![\p{L}\p{N}]|-\p{L})/giu;
/** After one of these, "true" is not being asserted. */
const DOUBT = /\b(?:not?|cannot|never|unlikely|unclear|hardly|whether|if)\b|n['’]t\b/i;
const FOLLOWS_NO = /^ (?:it|the|this|that|there|he|she|they|we|you|i)\b/i;

export const choiceKind: Kind = {
  bare: (text) => /^(?:(?:option|choice) )?["'([]{0,2}([a-z])["')\]]{0,2}[.:]?$/i.exec(plain(text))?.[1]?.toUpperCase(),
  marked(text, given) {
    const line = withOpeningLabelled(plain(text), given);
    const found = choiceKind.bare(text) ?? firstOf(line, lettersIn);
    // That "A" may be the article, or it may be the answer.
    return found !== undefined && found !== 'A' && /^A \p{L}/u.test(line) ? UNCLEAR : found;
  },
  inferred(reply) {
    const [first = '', ...rest] = plain(reply).split('\n');
    const opensWithLabel = (line: string): boolean => /^ ?(?:Option )?\(?[A-Z](?:[).:,](?!\p{L})| -| ?$)/u.test(line);
    // A reply that goes through the options in turn has picked none by starting with the first.
    return opensWithLabel(first) && !rest.some(opensWithLabel) ? firstOf(first, lettersIn) : undefined;
  },
};

export const yesNoKind: Kind = {
  bare(text) {
    const word = /^["'(]?(yes|no|true|false)[.!]?["')]?[.!]?$/i.exec(plain(text))?.[1];
    return word && yesOrNo(word);
  },
  marked(text) {
    const line = plain(text);
    const lead = line.slice(0, yesesAndNoesIn(line)[0]?.start ?? 0);
    return DOUBT.test(lead) ? UNCLEAR : firstOf(line, yesesAndNoesIn);
  },
  inferred(reply) {
    const [first = ''] = plain(reply).split('\n');
    return yesesAndNoesIn(first)[0]?.start === 0 ? firstOf(first, yesesAndNoesIn) : undefined;
  },
};

function plain(text: string): string {
  return undressed(text.trim().slice(0, MAX_CHARACTERS).replaceAll('$', ''));
}

/** "A Paris" starts with a label if the question offers Paris as A. */
function withOpeningLabelled(line: string, given: string): string {
  const word = /^[AI] [\p{L}\p{N}]+/u.exec(line)?.[0].slice(2);
  const isOffered = word !== undefined && new RegExp(`\\b${line[0]}[).:\\n] ?${word}`, 'u').test(given);
  return isOffered ? `(${line[0]})${line.slice(1)}` : line;
}

/** The first label counts, unless it is ruled out or the next one is offered beside it. */
function firstOf(text: string, labelsIn: (text: string) => Label[]): Sighting {
  const labels = labelsIn(text);
  const [first, ...later] = labels.filter(({ start }) => !NOT.test(before(text, start)));
  if (!first) return labels.length > 0 ? UNCLEAR : undefined;
  const next = later[0];
  if (!next || next.value === first.value) return first.value;
  const gap = text.slice(first.end, next.start);
  const isListed =
    /^\)?[ ,]*(?:and|&|\/|,) ?$/i.test(gap) && !/^\)? (?:is|are|was|would|does)\b/.test(text.slice(next.end));
  return isListed || (OR.test(gap) && !/\. |\b(?:not|than|unlike)\b/.test(gap)) ? UNCLEAR : first.value;
}

function lettersIn(text: string): Label[] {
  return [...text.matchAll(LETTER)].flatMap(({ 0: all, 1: round, 2: square, 3: alone = '', index: start }) => {
    const end = start + all.length;
    const [left, right] = [before(text, start), text.slice(end)];
    const mayBeWord = /[AIa-z]/.test(alone);
    // In the middle of a sentence, the article has no capital.
    const isNoArticle = alone === 'A' && (FOLLOWS_A.test(right) || /\p{L} $/u.test(left));
    const isLabel =
      alone === ''
        ? !/[\p{L}\p{N}]$/u.test(left)
        : (LEADS_TO_LETTER.test(left) || right.startsWith(')')) &&
          (!mayBeWord || FOLLOWS_LABEL.test(right) || isNoArticle);
    return isLabel ? [{ value: (round ?? square ?? alone).toUpperCase(), start, end }] : [];
  });
}

function yesesAndNoesIn(text: string): Label[] {
  return [...text.matchAll(YES_OR_NO)].flatMap(({ 0: word, index: start }) => {
    const end = start + word.length;
    const right = text.slice(end);
    const isLabel = word.toLowerCase() !== 'no' || FOLLOWS_LABEL.test(right) || FOLLOWS_NO.test(right);
    return isLabel ? [{ value: yesOrNo(word), start, end }] : [];
  });
}

function yesOrNo(word: string): string {
  return /^[yt]/i.test(word) ? 'yes' : 'no';
}
