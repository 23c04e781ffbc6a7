import { spell } from './languages.js';

/** Takes off Markdown's emphasis and LaTeX's wrappers, and leaves the words and numbers. */
export function undress(text: string): string {
  return text
    .replace(/\\(?:boxed|fbox|text(?:bf|it|rm)?|math(?:bf|rm|it)|mbox)\s?\{([^{}]{0,200})\}/g, ' $1 ')
    .replace(/\\(?:boxed|fbox)\s?\{([^{}]{0,200})\}/g, ' $1 ')
    .replace(/\\[()[\]]|\\(?:left|right)\b|<\/?(?:b|strong|em|i|u|code|answer)>/g, '')
    .replace(/\\([$%])/g, '$1')
    .replace(/(?<=\d)\*\*(?=\d)/g, '^')
    .replace(/(?<=[\d)] )\*(?= [\d(\p{Sc}])|(?<=[\d)])\*(?=[\d(])/gu, '×')
    .replace(/[*`]|(?<![\p{L}\p{N}])_{1,3}|_{1,3}(?![\p{L}\p{N}{])/gu, '')
    .replace(/[^\S\n\u00a0\u202f]+/g, ' ')
    .trim();
}

/** Not after an abbreviation, nor after a factorial in a product. */
const SENTENCE_END =
  /\n|(?<=[。।！？])|(?<=(?:[.?]|(?<![\d)])!|!(?=[*_]{0,2} \p{Lu}))[*_]{0,2})(?<!(?:\b(?:approx|e\.g|i\.e|vs|Mrs?|Ms|Dr|No|Rs|Mio|Mrd|sq)|тыс)\.) {1,4}(?=\S)/u;

export function splitSentences(text: string): string[] {
  return text.split(SENTENCE_END);
}

/** What may stand between two answers that are offered as alternatives. */
export const OR = new RegExp(
  `(?<![\\p{L}\\p{M}])${spell('or')}(?: (?:maybe|perhaps|possibly|else|even|option|about))?[ ,]{0,2}$`,
  'iu',
);

/** What stands before an answer that is being ruled out. */
export const NOT =
  /(?:\bnot|n't|\bnever|\brather than|\binstead of|\bneither|\bnor|\bnicht|\bpas|(?<!\p{L})не|不是|而非)(?: be| option)? ?$/iu;

/** A sentence that draws a conclusion starts so. */
export const CONCLUDES = /^\W{0,6}(?:so|thus|therefore|hence|consequently|conclusion|in (?:total|all|conclusion))\b/i;

/** A sum with its result. */
export const CALCULATION = /\d[^=\n]{0,30}=[ $\\]{0,3}\d/;

/** What stands in bold, the last first. */
export function listBold(text: string): string[] {
  return [...text.matchAll(/(?<![\w)])\*\*([^*\n]{1,100})\*\*/g)].map(([, bold = '']) => bold).reverse();
}

/** The few characters before a place, which is all that a test of them needs. */
export function before(text: string, at: number): string {
  return text.slice(Math.max(0, at - 30), at);
}
