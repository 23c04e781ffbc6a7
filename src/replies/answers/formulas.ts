// Where formulas stand in a sentence, in LaTeX or in plain text.
import { FUNCTION_NAMES } from '../algebra/latex.js';

export type Formula = { text: string; start: number; end: number };

const DELIMITED = /(?<!\\)\$\$?([^$]{1,1000})\$\$?(?!\d)|\\\((.{1,1000}?)\\\)|\\\[(.{1,1000}?)\\\]/gs;
const NAMES = new RegExp(`(?<![a-z])(?:${FUNCTION_NAMES}|pi|inf(?:inity|ty)?)(?![a-z])`, 'gi');
const COMMANDS = /\\(?:text\w*|mbox|mathrm|begin|end|operatorname)\s?\{[^{}]*\}|\\[a-z]+/gi;
const SHORT_WORD = /^(?:is|or|so|to|it|of|no|in|on|at|as|be|by|we|he|if|an|up|do|my|am|pm|[ckm]m|[km]g|ml|ft)$/i;

const OPERATORS = '-+−–*/^=×·÷±<>≤≥≈∪';
const ENDS_OPEN = new RegExp(`(?:[${OPERATORS}([{√]|\\\\(?:cdot|times|div|pm|cup|approx|[lg]eq?))$`);
const CONTINUES = new RegExp(`^(?:[${OPERATORS}]$|[${OPERATORS.slice(4)}√π)\\]}]|\\\\[a-z])`);

/** A formula without what marks it as one: dollars, brackets, a box, emphasis and a full stop. */
export function unwrap(text: string): string {
  const inner = text
    .trim()
    .replace(/^[*`:]+|(?:[*`。]|(?<!\\right)\.)+$/g, '')
    .replace(/^\$\$?([^$]*)\$\$?$|^\\\((.*)\\\)$|^\\\[(.*)\\\]$|^\\boxed\{(.*)\}$|^\$(?=[\d,.]+$)/s, '$1$2$3$4');
  return inner === text ? text : unwrap(inner);
}

/** A word beside something else. One word alone may be an answer, like "even", and `xy` is a product. */
export function hasProse(formula: string): boolean {
  const outside = formula
    .replace(COMMANDS, '#')
    .replace(NAMES, '#')
    .replace(/(?<=\d ?)[ap]\.m\.?/i, '#');
  const hasWord = /(?:^|\s[(*]{0,2})(?:[\p{L}\p{M}]{3,}|is|or|so|to|it|of|no)(?![\p{L}\d^_])/iu.test(outside);
  return (/\s/.test(outside) && hasWord) || /\p{Lo}/u.test(outside);
}

/** Those between dollars or brackets, and each run of words that are made of digits, signs and single letters. */
export function findFormulas(sentence: string): Formula[] {
  const found: Formula[] = [];
  let end = 0;
  for (const match of sentence.matchAll(DELIMITED)) {
    const text = unwrap(match[1] ?? match[2] ?? match[3] ?? '');
    if (text === '' || hasProse(text)) continue;
    found.push(...findPlain(sentence, end, match.index));
    end = match.index + match[0].length;
    found.push({ text, start: match.index, end });
  }
  return [...found, ...findPlain(sentence, end, sentence.length)];
}

function findPlain(sentence: string, from: number, to: number): Formula[] {
  const runs: Formula[] = [];
  // Blanks keep the places as they are.
  const blanked = sentence
    .slice(from, to)
    .replace(/(?<![\w)])\*\*|\*\*(?![\w(-])|\\[()[\]$]|[$`]/g, (mark) => ' '.repeat(mark.length));
  let last: Formula | undefined;
  for (const { 0: word, index } of blanked.matchAll(/(?:\\text\s?\{[^{}]{0,100}\}|\S)+/g)) {
    const end = from + index + word.length;
    if (!isMathWord(word)) last = undefined;
    else if (last && isJoined(last.text, word)) Object.assign(last, { text: `${last.text} ${word}`, end });
    else {
      last = { text: word, start: from + index, end };
      runs.push(last);
    }
  }
  return runs.map(trimRun).filter(({ text }) => /[\p{N}π∞√]|\\[a-z]|\p{L} ?[-+=^/] ?\p{L}/u.test(text));
}

function isMathWord(word: string): boolean {
  const letters = word
    .replace(COMMANDS, '#')
    .replace(NAMES, '#')
    .replace(/_\{?\w+/g, '');
  const runs = letters.match(/[\p{L}\p{M}]{2,}/gu) ?? [];
  const isOrdinal = /\d(?:st|nd|rd|th|s)\W*$|\d-\p{L}{2}|\p{L}[.'’]\p{L}|^\p{L}-\p{L}{2}/u.test(letters);
  const isProduct = (run: string): boolean => run.length <= 3 && /[\d^]/.test(letters) && !SHORT_WORD.test(run);
  return (
    !isOrdinal && !/^[⇒→⟹•]/.test(word) && runs.every((run) => /^[π\p{sc=Greek}\w]?π\w?$/u.test(run) || isProduct(run))
  );
}

function isJoined(run: string, word: string): boolean {
  const isMixedNumber = /(?:^| )\d+$/.test(run) && /^(?:\d+\/\d|[¼-¾⅐-⅞])/.test(word);
  const isFactor = /[\d)¼-¾]$/.test(run) && /^\((?![a-z]\))[^)]*$|^(?:[b-z]\W*$|sqrt|sin|cos|ln|log)/.test(word);
  const isRatio = /\d$/.test(run) ? word === ':' : /\d :$/.test(run);
  return isRatio || ENDS_OPEN.test(run) || CONTINUES.test(word) || countOpen(run) > 0 || isMixedNumber || isFactor;
}

function countOpen(text: string): number {
  return text.split(/[([{]/).length - text.split(/[)\]}]/).length;
}

/** Without the sentence's own punctuation, and without the brackets of a remark that it only starts or ends. */
function trimRun({ text, start, end }: Formula): Formula {
  const closed = text.replace(/(?:[\s.,;:?"”=+*/-]|(?<![\d)])!)+$/, '');
  const open = countOpen(closed);
  const inner =
    open < 0
      ? closed.replace(/[.,]?\)$/, '')
      : open > 0
        ? closed.replace(/ ?\([^()]*$/, '') || closed.slice(1)
        : closed;
  const bracket = closed.startsWith(inner) ? 0 : 1;
  const lead = /^(?:[-*•] |["“≈]\s?)/.exec(inner)?.[0].length ?? 0;
  return { text: inner.slice(lead), start: start + bracket + lead, end: end - (text.length - inner.length - bracket) };
}
