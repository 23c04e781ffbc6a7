// How reading a reply grows from 100 kB to 1 MB, on texts that make careless readers quadratic.
import { readAnswer } from '../dist/replies/answers/answer.js';
import { jsonValuesIn } from '../dist/replies/json-values.js';
import { median, report, timeMs } from './measure.mjs';

const PIECES = [
  ...['So 3 + 4 = 7 are left. ', 'Answer: ', '#### ', '1 ', '1,', '1 = ', '(A) or ', ' ', '\n', '*', '_', '$', 'a'],
  ...['\\boxed{', '\\frac{1}{', '\\(', '{', '[', '[1] ', '{"a": 1} ', '{"a": ', '{"a" x} ', "['", '"', '\\'],
];
const answers = (kind) => (output) => readAnswer(kind, { output, input: '', isCutOff: false });
const READERS = {
  JSON: jsonValuesIn,
  ...Object.fromEntries(['number', 'choice', 'yes-no', 'math', 'text'].map((kind) => [kind, answers(kind)])),
};

async function readingMs(read, lead, piece, size) {
  const text = lead + piece.repeat(size / piece.length);
  return median([await timeMs(() => read(text)), await timeMs(() => read(text)), await timeMs(() => read(text))]);
}

export default async function measure() {
  for (const [name, read] of Object.entries(READERS)) {
    const totals = { small: 0, large: 0, slowest: 0 };
    for (const [lead, piece] of PIECES.flatMap((each) => ['', 'Answer: x '].map((start) => [start, each]))) {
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
