import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { computeRankings } from '../../dist/records/scores/ranking.js';
import { computeMeanInterval } from '../../dist/stats/inference.js';
import PPI from '../fixtures/ppi-values.json' with { type: 'json' };
import { drawRows, makeReporter, simulate } from '../support/judge-simulation.ts';
import { covers, labelledColumn, summariesOf, widthOf } from '../support/labels.ts';
import { dataFile, jsonLines } from '../support/papers.ts';

const ANSWERS = jsonLines(dataFile('nq-open/judged.jsonl'));
const [GPT4, HUMAN] = ['gpt4', 'human'].map((name) => ANSWERS.map((answer) => answer[name]));

test.each(PPI.nq)(
  "GPT-4's verdicts on Natural Questions, with 100 of people's, give ppi-python's estimate: draw %#",
  async ({ rows, mean, interval }) => {
    const [{ corrected, mean: judged }] = summariesOf(await labelledColumn(GPT4, HUMAN, rows).run());
    expect([judged, corrected.mean]).toEqual([expect.closeTo(767 / 1488, 9), expect.closeTo(mean, 9)]);
    expect(corrected.interval).toEqual(interval.map((end) => expect.closeTo(end, 1.6)));
  },
);

test("that interval covers people's mean in 93% to 98% of 1,000 draws, and is narrower than that of their labels alone", async () => {
  const report = await makeReporter({ rows: ANSWERS.length, variants: ['a'] });
  const { covered, isNarrower, width, widthAlone } = simulate('Natural Questions', 1000, (random) => {
    const drawn = drawRows(100, ANSWERS.length, random);
    const [{ corrected }] = summariesOf(
      report(({ row }) => ({ score: GPT4[row], label: drawn.has(row) ? HUMAN[row] : undefined })),
    );
    const alone = widthOf(
      computeMeanInterval(
        [...drawn].map((row) => HUMAN[row]),
        { areShares: true },
      ),
    );
    // One draw in a thousand may be refused as not random.
    const own = corrected ? widthOf(corrected.interval) : alone;
    return {
      covered: corrected !== undefined && covers(corrected.interval, 815 / 1488),
      isNarrower: own < alone,
      width: own,
      widthAlone: alone,
    };
  });
  expect([covered >= 0.93, covered <= 0.98, isNarrower > 0.99, width < 0.8 * widthAlone]).toEqual([
    true,
    true,
    true,
    true,
  ]);
});

test("Chatbot Arena's votes give its strengths, whatever the order of the variants", async () => {
  const votes = gunzipSync(readFileSync(dataFile('arena/votes.csv.gz')))
    .toString()
    .trim()
    .split(/\r?\n/)
    .slice(1)
    .map((line) => line.split(','));
  const names = [...new Set(votes.flatMap((vote) => vote.slice(0, 2)))];
  const rank = (variants) => {
    const games = votes.map(([first, second, winner]) => [
      { rival: variants.indexOf(second), score: { first: 1, tie: 0.5, second: 0 }[winner] },
      variants.indexOf(first),
    ]);
    // People chose these pairs, which no sweep could. So each vote goes into the fold as a row with one game.
    const trials = [];
    for (const [row, [game, host]] of games.entries())
      trials[row * variants.length + host] = { scores: [{ games: [game] }] };
    const start = {
      seed: 0,
      rows: votes.length,
      repeats: 1,
      variants: variants.map((name) => ({ name })),
      scorers: [{ name: 'votes', pairs: 1 }],
    };
    return computeRankings({ start, trials }, { inferenceOptions: () => ({}) }).ranking.votes;
  };
  const ranking = rank(names);
  expect(
    [...ranking.slice(0, 4), ranking.at(-1)].map(({ variant, strength }) => `${variant} ${strength.toFixed(3)}`),
  ).toEqual(['gpt-4 1.367', 'claude-v1 1.105', 'claude-instant-v1 0.974', 'gpt-3.5-turbo 0.795', 'llama-13b -1.012']);
  expect([ranking[0].rank, rank(names.toReversed())]).toEqual([[1, 1], ranking]);
});
