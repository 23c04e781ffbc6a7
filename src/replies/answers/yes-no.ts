import { type Kind, type Sighting, UNCLEAR } from './kind.js';
import { chooseFirst, dropRuledOut, FOLLOWS_LABEL, type Label, plainLabels } from './labels.js';
import { spell } from './languages.js';
import { CONCLUDES, listBold, splitSentences } from './prose.js';

const BARE = new RegExp(`^["'(]?(?:(${spell('yes')})|${spell('no')})[.!]?["')]?[.!]?$`, 'iu');
const YES_OR_NO = /(?<![\p{L}\p{N}-])(?:yes|no|true|false)(?![\p{L}\p{N}]|-\p{L})/giu;
/** After one of these, "true" is not being asserted. */
const DOUBT = /\b(?:not?|cannot|never|unlikely|unclear|hardly|whether|if)\b|n['’]t\b/i;
const FOLLOWS_NO = /^ (?:it|the|this|that|there|he|she|they|we|you|i)\b/i;

export const yesNoKind: Kind = {
  bare: readBare,

  marked(text) {
    const line = plainLabels(text);
    const labels = findYesesAndNoes(line);
    if (labels.length === 0) return readBare(line.split(/[,.]/)[0] ?? '');
    return DOUBT.test(line.slice(0, labels[0]?.start)) ? UNCLEAR : chooseFirst(line, labels);
  },

  inferred(reply, { ending }) {
    const last = plainLabels(splitSentences(ending.trim()).at(-1) ?? '');
    const closing = CONCLUDES.test(last) ? readOpening(last.replace(CONCLUDES, '').replace(/^[,: ]+/, '')) : undefined;
    return readBare(last) ?? closing ?? readOpening(plainLabels(reply).split('\n')[0] ?? '') ?? readStressed(ending);
  },

  list(text) {
    const line = plainLabels(text);
    return dropRuledOut(line, findYesesAndNoes(line))
      .map(({ value }) => value)
      .reverse();
  },
};

function readBare(text: string): string | undefined {
  const found = BARE.exec(plainLabels(text));
  return found ? (found[1] ? 'yes' : 'no') : undefined;
}

function readOpening(line: string): Sighting {
  const labels = findYesesAndNoes(line);
  return labels[0]?.start === 0 ? chooseFirst(line, labels) : readBare(line.split(/[,.!]/)[0] ?? '');
}

/** As in "The claim is **true**", if nothing else in bold says otherwise. */
function readStressed(ending: string): string | undefined {
  const stressed = listBold(ending.replace(/(?:not|n't) \*\*/g, '')).map((bold) =>
    readBare(bold.replace(/^\w+: /, '')),
  );
  const [only, other] = new Set(stressed.filter(Boolean));
  return other === undefined ? only : undefined;
}

function findYesesAndNoes(text: string): Label[] {
  return [...text.matchAll(YES_OR_NO)].flatMap(({ 0: word, index: start }) => {
    const end = start + word.length;
    const right = text.slice(end);
    const isLabel = word.toLowerCase() !== 'no' || FOLLOWS_LABEL.test(right) || FOLLOWS_NO.test(right);
    return isLabel ? [{ value: /^[yt]/i.test(word) ? 'yes' : 'no', start, end }] : [];
  });
}
