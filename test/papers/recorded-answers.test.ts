import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { dataFile, jsonLines } from '../support/papers.ts';
import { scoreReplies } from '../support/scoring.ts';

test.each([
  ['hyperbaton', 'choice', 166],
  ['logical_deduction_five_objects', 'choice', 137],
  ['temporal_sequences', 'choice', 242],
  ['object_counting', 'number', 233],
  ['navigate', 'yes-no', 241],
  ['sports_understanding', 'yes-no', 244],
  ['web_of_lies', 'yes-no', 238],
])("Codex's replies to BIG-Bench-Hard's %s get the paper's figure, with no pattern", async (name, kind, right) => {
  const { examples } = JSON.parse(readFileSync(dataFile(`bbh/tasks/${name}.json`), 'utf8'));
  const lines = gunzipSync(readFileSync(dataFile('bbh/codex-replies.jsonl.gz')))
    .toString()
    .trimEnd()
    .split('\n');
  const rows = lines
    .map((line) => JSON.parse(line))
    .filter(({ task }) => task === name)
    .map(({ row, reply }) => ({ question: examples[row - 1].input, gold: examples[row - 1].target, reply }));
  const { scores } = await scoreReplies(rows, `(scorer correct (match ${kind}))`);
  expect([scores.correct.rows, Math.round(scores.correct.mean * 250)]).toEqual([250, right]);
});

test.each([
  ['zeroshot', '12.6', '27.5'],
  ['fewshot-n64', '33.9', '50.5'],
])("text-davinci-003's %s answers to Natural Questions get the paper's figures", async (name, exact, f1) => {
  const rows = jsonLines(dataFile(`nq-open/${name}.jsonl`)).map(({ question, answer, prediction }) => ({
    question,
    gold: answer,
    reply: [prediction].flat()[0],
  }));
  const { scores } = await scoreReplies(rows, '(scorer exact (match text)) (scorer f1 (match f1))');
  expect([scores.exact, scores.f1].map(({ mean }) => (100 * mean).toFixed(1))).toEqual([exact, f1]);
});
