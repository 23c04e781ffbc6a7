import type { ScoreHook } from 'sim-agent';

/** Gives an answer in one spelling, or nothing if the text has no single answer. */
type Reader = (text: string, question: string) => string | undefined;

const VERDICTS: [pattern: RegExp, verdict: string][] = [
  [/^(?:yes|true|plausible|valid)\b/i, 'yes'],
  [/^(?:no|false|implausible|invalid|not (?:plausible|valid))\b/i, 'no'],
];

const readWords = (text: string): string =>
  text
    .toLowerCase()
    .replace(/[\s,"'[\]]+/g, ' ')
    .trim();

/** A label that opens or ends the text, or else the whole text of an option. Several labels are no answer. */
const readChoice: Reader = (text, question) => {
  const [, letter] = /^(?:option )?\(?([a-z])(?:$|[).:](?!\w))/i.exec(text) ?? /\(([A-Z])\)$/.exec(text) ?? [];
  if (letter) {
    const label = `(${letter.toUpperCase()})`;
    return text.match(/\([A-Z]\)/g)?.some((other) => other !== label) ? undefined : label;
  }
  const options = [...question.matchAll(/^(\([A-Z]\)) (.*?)\.?$/gm)];
  return options.find(([, , option = '']) => readWords(option) === readWords(text))?.[1];
};

const readNumber: Reader = (text) => {
  const result = text.slice(text.lastIndexOf('=') + 1).replaceAll('−', '-');
  const [number, other] = result.match(/-?\d+(?:,\d{3})*(?:\.\d+)?/g) ?? [];
  return number && !other ? String(Number(number.replaceAll(',', ''))) : undefined;
};

const readVerdict: Reader = (text) => {
  const offersBoth = /^\w+(?: or |\/)/.test(text);
  return offersBoth ? undefined : VERDICTS.find(([pattern]) => pattern.test(text))?.[1];
};

/** The closing brackets. A reply may repeat the question's own before them. */
const readBrackets: Reader = (text, question) => {
  const compact = (brackets: string): string => brackets.replace(/[\s"'\\]/g, '');
  const [answer, given] = [compact(text), compact(question.split('Input:').at(-1) ?? '')];
  return answer.startsWith(given) ? answer.slice(given.length) : answer;
};

function pickReader(gold: string): Reader {
  if (/^\([A-Z]\)$/.test(gold)) return readChoice;
  if (/^-?\d+$/.test(gold)) return readNumber;
  if (/^(?:yes|no|true|false|valid|invalid)$/i.test(gold)) return readVerdict;
  return /^[\])}> ]+$/.test(gold) ? readBrackets : readWords;
}

/** Takes off Markdown, LaTeX's box and a final stop. */
function undress(text: string): string {
  const boxed = [...text.matchAll(/\\boxed\{(.*)\}/g)].at(-1)?.[1] ?? text;
  return boxed.replace(/\\text(?:bf)?\{(.*)\}/, '$1').replace(/^[\s*_`$"]+|[\s*_`$".]+$/g, '');
}

/** `output` is the line that the study's (extract …) found, or else the whole reply, which counts only if it is one line. */
const score: ScoreHook<{ input: { input: string }; gold: string }> = ({ input, gold, output }) => {
  const read = pickReader(gold);
  const text = undress(String(output ?? ''));
  const answer = text.includes('\n') ? undefined : read(text, input.input);
  if (!answer) return { score: 0, reason: 'The reply has no single answer.' };
  return { score: answer === read(gold, input.input), answer: text };
};

export default score;
