// How reading a reply grows from 100 kB to 1 MB, on texts that make careless readers quadratic.
import { KINDS, readAnswer } from '../dist/replies/answers/answer.js';
import { readJsonAnswer } from '../dist/replies/answers/json.js';
import { findCode } from '../dist/replies/code/find-code.js';
import { jsonValuesIn } from '../dist/replies/json-values.js';
import { gradeMentions } from '../dist/scoring/mentions.js';
import { median, report, timeMs } from './measure.mjs';

const PIECES = [
  ...['So 3 + 4 = 7 are left. ', 'Answer: ', '#### ', '1 ', '1,', '1 = ', '(A) or ', ' ', '\n', '*', '_', '$', 'a'],
  ...['\\boxed{', '\\frac{1}{', '\\(', '{', '[', '[1] ', '{"a": 1} ', '{"a": ', '{"a" x} ', "['", '"', '\\'],
  ...[
    '"answer": "',
    '{"answer": [',
    '答案是',
    '1.000,',
    '3√2 ',
    '( ',
    'since 1 ',
    '\nQ: ',
    '```\n',
    'def f():\n',
    'not ',
    '**1',
  ],
];
const makeSource = (output) => ({ output, input: '', isCutOff: false });
const answers = (kind) => (output) => readAnswer(kind, makeSource(output)).listAlternatives();
const READERS = {
  JSON: jsonValuesIn,
  ...Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, answers(kind)])),
  json: (output) => readJsonAnswer(makeSource(output)),
  mentions: (output) => gradeMentions(makeSource(output), ['the gold', 'a']),
  code: (output) => findCode(output),
};

async function readingMs(read, lead, piece, size) {
  const text = lead + piece.repeat(size / piece.length);
  return median([await timeMs(() => read(text)), await timeMs(() => read(text)), await timeMs(() => read(text))]);
}

export default async function measure() {
  for (const [name, read] of Object.entries(READERS)) {
    const totals = { small: 0, large: 0, slowest: 0 };
    for (const [lead, piece] of PIECES.flatMap((each) => ['', 'Answer: x ', '{"a": "'].map((start) => [start, each]))) {
      const large = await readingMs(read, lead, piece, 1e6);
      totals.small += await readingMs(read, lead, piece, 1e5);
      totals.large += large;
      totals.slowest = Math.max(totals.slowest, large);
    }
    // Linear growth gives 10 and quadratic 100. The margin is for the garbage collector.
    const detail = `the slowest megabyte took ${totals.slowest.toFixed(0)} ms`;
    report(`${name}: 1 MB against 100 kB`, totals.large / totals.small, { atMost: 20 }, detail);
  }
}
