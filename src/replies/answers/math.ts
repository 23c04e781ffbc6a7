import { type Kind, type Sighting, UNCLEAR } from './kind.js';
import { numberKind } from './number.js';
import { NOT, OR, sentencesOf } from './prose.js';

/** No answer is longer, and a computer-algebra system would be slow on one that is. */
const MAX_CHARACTERS = 1000;

const FORMULA = /(?<!\\)\$\$?([^$]{1,1000})\$\$?|\\\((.{1,1000}?)\\\)|\\\[(.{1,1000}?)\\\]/gs;
const FUNCTION_NAMES = /\b(?:sqrt|pi|a?(?:sin|cos|tan)h?|cot|sec|csc|log|ln|exp|abs|inf(?:inity|ty)?)\b/g;
const REMARK = /,? (?:as|since|because|which|where)\b/;
const VARIABLE = /\d[a-z](?!\p{L})|(?<![\p{L}\\])[a-z] ?[-+^*/] ?\d|\d ?[-+*] ?[a-z](?!\p{L})/u;

export const mathKind: Kind = {
  bare(text) {
    if (text.length > MAX_CHARACTERS) return undefined;
    const formula = unwrapped(text);
    return formula !== '' && !/(?<!\\)\$|\\[()]|\\boxed|\n/.test(formula) && !hasProse(formula) ? formula : undefined;
  },

  marked(text, given) {
    const [sentence = ''] = sentencesOf(text.slice(0, 2 * MAX_CHARACTERS));
    const formula = mathKind.bare(text) ?? mathKind.bare(sentence) ?? inSentence(sentence, 0);
    if (formula !== undefined) return formula;
    const [claim = ''] = sentence.split(REMARK);
    return hasVariable(claim) ? (mathKind.bare(claim) ?? UNCLEAR) : numberKind.marked(text, given);
  },

  inferred(reply, given) {
    const sentence = sentencesOf(reply).findLast((each) => /[\d$]|\\[([]/.test(each)) ?? '';
    const end = sentence.slice(-2 * MAX_CHARACTERS);
    return (
      mathKind.bare(end) ?? inSentence(end, -1) ?? (hasVariable(end) ? UNCLEAR : numberKind.inferred(reply, given))
    );
  },
};

/** Then a number in the sentence is only a part of a formula, like the 3 of `3x + 2`. */
function hasVariable(sentence: string): boolean {
  return VARIABLE.test(sentence.slice(sentence.lastIndexOf('=') + 1));
}

/** A formula without what marks it as one: dollars, brackets, a box, emphasis and a full stop. */
function unwrapped(text: string): string {
  const inner = text
    .trim()
    .replace(/^[*`:]+|(?:[*`]|(?<!\\right)\.)+$/g, '')
    .replace(/^\$\$?([^$]*)\$\$?$|^\\\((.*)\\\)$|^\\\[(.*)\\\]$|^\\boxed\{(.*)\}$|^\$(?=[\d,.]+$)/s, '$1$2$3$4');
  return inner === text ? text : unwrapped(inner);
}

/** A word beside something else. One word alone may be an answer, like "even", and `xy` is a product. */
function hasProse(formula: string): boolean {
  const outsideCommands = formula
    .replace(/\\(?:text\w*|mbox|mathrm|begin|end|operatorname)\s?\{[^{}]*\}|\\[a-z]+/gi, '#')
    .replace(FUNCTION_NAMES, '#');
  return (
    /\s/.test(outsideCommands) && /(?:^|\s\(?)(?:\p{L}{3,}|is|or|so|to|it|of|no)(?![\p{L}\d^_])/iu.test(outsideCommands)
  );
}

/** Formulas with only commas or "and" between them are one list. */
function inSentence(sentence: string, which: 0 | -1): Sighting {
  const formulas = [...sentence.matchAll(FORMULA)];
  const texts = formulas.map((match) => unwrapped(match[1] ?? match[2] ?? match[3] ?? ''));
  const gaps = formulas.map(({ index }, at) => {
    const previous = formulas[at - 1];
    return sentence.slice(previous ? previous.index + previous[0].length : 0, index);
  });
  if (formulas.length === 0 || texts.some(hasProse)) return undefined;
  if (gaps.slice(1).some((gap) => OR.test(gap)) || NOT.test(gaps.at(which) ?? '')) return UNCLEAR;
  if (gaps.length > 1 && gaps.slice(1).every((gap) => /^,? ?(?:and )?$/.test(gap))) return texts.join(', ');
  // In "the value of $x$ is $5$", the first formula only names what was asked for.
  return texts.filter((text) => !/^\p{L}(?:\(\p{L}\))?$/u.test(text)).at(which) ?? texts.at(-1);
}
