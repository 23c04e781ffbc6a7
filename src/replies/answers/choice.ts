import { type Clues, type Kind, type Sighting, UNCLEAR } from './kind.js';
import {
  chooseFirst,
  dropRuledOut,
  FOLLOWS_LABEL,
  isAlternative,
  isListed,
  type Label,
  plainLabels,
} from './labels.js';
import { spell } from './languages.js';
import { before } from './prose.js';

const LETTER = /\(([A-Za-z])\)|\[([A-Z])\]|(?<![\p{L}\p{N}'’.-])([A-Za-z])(?![\p{L}\p{N}'’]|[.-]\p{sc=Latin})/gu;
const LEADS_TO_LETTER = new RegExp(
  `(?:^|[,:;/&[]|\\p{Lo}|(?<!\\p{L})(?:(?:option|choice|letter)s?|is|are|be|it's|think|say|choose|pick|likely|probably|clearly|definitely|therefore|thus|either|both|but|not|maybe|perhaps|possibly|${spell('or')}|${spell('and')}))[ "'“]{0,2}$`,
  'iu',
);
/** These never follow the article "a". */
const FOLLOWS_A =
  /^ (?:according|at|although|are|based|by|considering|due|fits|for|from|has|here|if|in|of|on|over|rather|seems|so|that|the|then|though|to|was|whereas|with|would)(?![\p{L}-])/iu;
/** Labels without spaces, like "ACD". */
const RUN = /^\W{0,2}([A-J]{2,10})(?![\p{L}\p{N}])/u;
/** What stands between the labels of a list, and only explains one. */
const REASON = / \([^()]{1,200}\)(?<!\(\p{L}\))|, (?:because|since|as) [^,]{1,200}(?=, and\b)|(?<=\band) also/gu;
const VERDICT_LINE = /^[^\p{L}]{0,8}(?:x\] )?(?:Option )?\(?([A-J])(?:[.):]| \|)/u;
const TICKED = /✅|✓|✔|\[x\]|(?<!\bnot |n't )\bcorrect\b/i;
/** The options again, one after the other. */
const GOES_THROUGH = /^\(?A[.)] [^.]{1,100} \(?B[.)] [^.]{1,100} \(?C[.)] /;

const LABELLED_LINE = /^ ?(?:- )?(?:Option )?\(?[A-Z](?:[).:,](?!\p{L})| -| ?$)/u;
const PLAIN_LABEL = String.raw`(?:(?:[Oo]ption|[Cc]hoice) \(?[A-Z]\b|\([A-Z]\)|[A-Z](?:[.)](?!\S)|(?=\s*$)))`;
/** How a reply names its choice without the word "answer". */
const PICK = new RegExp(
  String.raw`(?<=\b(?:is|are|be|choose|select|pick|go with|corresponds to|matches|leaves|[Hh]ence|Only)(?:[:,]?\s{1,6}| \())${PLAIN_LABEL}|` +
    String.raw`(?<=\()(?:[Oo]ption|[Cc]hoice) [A-Z](?=\)\.?\s*$)|` +
    String.raw`(?<!\p{L})\(?[A-Z]\)?(?:(?:,|,? and) \(?[A-Z]\)?){1,9}(?= are (?:both |all |the )?(?:correct|right|true)\b)|` +
    String.raw`(?<!\p{L})(?:(?:[Oo]ption|[Cc]hoice) )?\(?[A-Z]\)?(?=(?:,[^,\n]{1,100},)? (?:is|seems|would be) (?:the )?(?:correct|right|best|most|closest)\b)`,
  'gu',
);

export const choiceKind: Kind = {
  bare: (text) =>
    /^(?:(?:option|choice) )?["'([]{0,2}([a-z])["')\]]{0,2}[.:]?$/i.exec(plainLabels(text))?.[1]?.toUpperCase(),

  marked(text, clues) {
    const line = labelOpening(plainLabels(text), clues.given);
    const known = choiceKind.bare(text, clues) ?? findOffered(text, clues.given);
    if (known) return known;
    // "I" and "A" may be a numeral or a word, beside a label that is plainly one.
    const plain =
      /^(?:Both )?(?:I and II|A \p{Ll}+ \p{Ll})/u.test(line) &&
      !FOLLOWS_A.test(line.slice(1)) &&
      /\(([A-Z])\)\W*$|\b[Oo]ption ([A-Z])\W*$/.exec(line);
    if (plain) return plain[1] ?? plain[2];
    const found = RUN.test(line) || GOES_THROUGH.test(line) ? UNCLEAR : chooseFirst(line, findLetters(line));
    // That "A" may be the article, or it may be the answer.
    return found !== undefined && found !== 'A' && /^A \p{L}/u.test(line) ? UNCLEAR : found;
  },

  inferred: (reply, clues) => inferLabels(choiceKind, reply, clues),

  list(text, { given }) {
    const line = plainLabels(text);
    const labels = dropRuledOut(line, findLetters(line));
    const offered = listOffered(given).filter(([, option]) => option.length > 3 && squash(text).includes(option));
    return [...labels.map(({ value }) => value).reverse(), ...offered.map(([label]) => label)];
  },
};

/** Several labels, spelled in the order of the alphabet, like "ACD". */
export const choicesKind: Kind = {
  bare(text) {
    const letters = plainLabels(text)
      .replace(new RegExp(`(?<!\\p{L})(?:${spell('and')}|options?|choices?)(?!\\p{L})`, 'gu'), ',')
      .replace(/^[\s"'([{\\]+|[\s"')\]}.:\\]+$/g, '');
    const isSpaced = /^[a-z](?:[\s,;&/"'()[\]]+[a-z])*$/i.test(letters);
    const labels = [...letters.toUpperCase().replace(/[^A-Z]/g, '')];
    // A word, like "bad", has its letters in no order.
    const isRun =
      /^[A-J]{2,10}$/.test(letters) || (/^(?:[a-j]+|[A-Z]+)$/.test(letters) && joinLabels(labels) === labels.join(''));
    return isSpaced || isRun ? joinLabels(labels) : undefined;
  },

  marked(text, clues) {
    const line = plainLabels(text).replace(REASON, '');
    const run = RUN.exec(line)?.[1];
    const known = choicesKind.bare(text, clues) ?? (run && joinLabels([...run]));
    if (known) return known;
    const [first, ...later] = dropRuledOut(line, findLetters(line));
    if (!first) return choiceKind.marked(text, clues);
    const members = [first];
    for (const next of later) {
      const previous = members.at(-1) as Label;
      if (isAlternative(line, previous, next)) return UNCLEAR;
      // Each label may have its option's text after it.
      const isAfterText =
        /^[.)]? ?[^.]{1,100}(?:,|;|\band) $/.test(line.slice(previous.end, next.start)) &&
        /[.)]/.test(line.slice(next.end - 1, next.end + 1));
      const isRejected = /\b(?:not|since|because|but|while|whereas)\b/.test(line.slice(previous.end, next.end + 12));
      if (!isListed(line, previous, next) && (!isAfterText || isRejected)) break;
      members.push(next);
    }
    return members.length > 1 ? joinLabels(members.map(({ value }) => value)) : choiceKind.marked(text, clues);
  },

  inferred: (reply, clues) => inferLabels(choicesKind, reply, clues),

  list(text, clues) {
    const line = plainLabels(text);
    const labels = dropRuledOut(line, findLetters(line)).map(({ value }) => value);
    const hasOne = typeof choicesKind.marked(text, clues) === 'string' && line.length < 40;
    return labels.length === 0 || hasOne ? [] : [joinLabels(labels), ...choiceKind.list(text, clues)];
  },
};

/** From a label that opens the reply, else from the last one that it picks, else from those that it ticks, else from one that closes it. */
function inferLabels(kind: Kind, reply: string, clues: Clues): Sighting {
  const splitLines = (text: string): string[] => text.split('\n').map(plainLabels).filter(Boolean);
  const [first = '', ...rest] = splitLines(reply.slice(0, 4000));
  // A reply that goes through the options in turn has picked none by starting with the first.
  if (LABELLED_LINE.test(first) && !rest.some((line) => LABELLED_LINE.test(line))) return kind.marked(first, clues);

  const lines = splitLines(clues.ending);
  const ending = lines.join('\n');
  const picks = [...ending.matchAll(PICK)].map(({ index }) => ending.slice(index).split('\n', 2));
  const [picked] = picks.findLast(([, next = '']) => !LABELLED_LINE.test(next)) ?? [];
  if (picked) return kind.marked(picked, clues);
  const verdicts = lines.filter((line) => VERDICT_LINE.test(line));
  const ticked = verdicts.filter((line) => TICKED.test(line)).map((line) => VERDICT_LINE.exec(line)?.[1]);
  if (verdicts.length > 1 && ticked.length > 0) return kind.marked(ticked.join(', '), clues);
  const [last = '', previous = ''] = lines.toReversed();
  if (LABELLED_LINE.test(last) && lines.filter((line) => LABELLED_LINE.test(line)).length === 1)
    return kind.marked(last, clues);
  return (LABELLED_LINE.test(previous) ? undefined : kind.bare(last, clues)) ?? findOffered(reply, clues.given);
}

function joinLabels(labels: string[]): string {
  return [...new Set(labels)].sort().join('');
}

/** The label of the one option whose whole text this is. */
function findOffered(text: string, given: string): string | undefined {
  if (text.length > 300) return undefined;
  const said = squash(text);
  const [label, other] = new Set(listOffered(given).flatMap(([each, option]) => (option === said ? each : [])));
  return other === undefined ? label : undefined;
}

function listOffered(given: string): [label: string, text: string][] {
  const lines = given.slice(-8000).matchAll(/^ ?\(?([A-Z])(?:[.):] ?|\n)(\S.{0,299})$/gm);
  return [...lines].map(([, label = '', text = '']) => [label, squash(text)]);
}

function squash(text: string): string {
  return plainLabels(text)
    .toLowerCase()
    .replace(/\s|["“”]|\.$/g, '');
}

/** "A Paris" starts with a label if the question offers Paris as A. */
function labelOpening(line: string, given: string): string {
  const word = /^[AI] [\p{L}\p{N}]+/u.exec(line)?.[0].slice(2);
  const isOffered = word !== undefined && new RegExp(`\\b${line[0]}[).:\\n] ?${word}`, 'u').test(given);
  return isOffered ? `(${line[0]})${line.slice(1)}` : line;
}

function findLetters(text: string): Label[] {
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
