// Whether the comparison at equal cost and the frontier keep their error rates, in studies whose truth is known.
import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { chooseUnbeaten, drawInOwnOrder } from '../../dist/frontier/choose.js';
import { listDesigns, play } from '../../dist/frontier/designs.js';
import { makeCurves } from '../../dist/records/scores/curves.js';
import { addEqualCosts } from '../../dist/records/scores/equal-cost.js';
import { ScoreTable } from '../../dist/records/scores/score-table.js';
import { SweepRecord } from '../../dist/records/sweeps/sweep-record.js';
import { estimate } from '../../dist/stats/summary.js';
import { average } from '../support/pools.ts';
import { range } from '../support/sweeps.ts';

const STUDIES = 1000;

/** Wrong answers cluster, some samples abstain, and a hard row's replies are longer. */
function drawSamples(count, ease, random, price = 1) {
  return range(count, () => {
    const ballot = random() < ease ? 'right' : random() < 0.1 ? null : String(Math.floor(3 * random() ** 2));
    const tokens = Math.round(50 + 200 * (1 - ease) + 100 * random());
    return { ballot, score: Number(ballot === 'right'), calls: 1, tokens, costUsd: price * tokens };
  });
}

function scoreVote(samples) {
  const votes = (ballot) => (ballot === null ? 0 : samples.filter((other) => other.ballot === ballot).length);
  return samples.reduce((best, sample) => (votes(sample.ballot) > votes(best.ballot) ? sample : best)).score;
}

const column = (samples, field) => samples.map((sample) => sample[field]);
const total = (samples, field) => average(column(samples, field)) * samples.length;
const toPool = (samples) => ({ ballots: column(samples, 'ballot'), scores: column(samples, 'score') });
const toTrial = (samples) => ({
  scores: [{ score: scoreVote(samples), pool: toPool(samples) }],
  usage: { calls: samples.length, inputTokens: total(samples, 'tokens'), outputTokens: 0, costUsd: 0 },
  sampleCosts: { calls: column(samples, 'calls'), tokens: column(samples, 'tokens'), costUsd: samples.map(() => 0) },
});

test.each([
  ['a vote of 5, on 60 rows', 60, () => 5, (luck) => luck],
  ['a vote of 5 from the same samples', 60, () => 5, (luck) => luck, true],
  ['one call, on 30 rows', 30, () => 1, (luck) => luck],
  ['a vote of 2 or 3 by chance, on 200 rows', 200, (random) => 2 + Number(random() < 0.4), (luck) => luck],
  ['a vote of 5 that is nearly always right', 100, () => 5, (luck) => 0.7 + 0.3 * luck],
  ['a vote of 3 that is seldom right', 60, () => 3, (luck) => 0.2 * luck],
])(
  '%s is called different at equal cost in at most 60 of 1,000 studies',
  (name, rows, drawSize, drawEase, isShared) => {
    const random = seedrandom.alea(name);
    const start = {
      rows,
      repeats: 1,
      seed: 0,
      variants: [{ name: 'vote' }, { name: 'disguised' }],
      scorers: [{ name: 'correct' }],
      curves: [{ variant: 0, sampling: { samples: 8 } }],
    };
    const pValues = range(STUDIES, () => {
      const record = new SweepRecord('', start);
      for (let row = 0; row < rows; row++) {
        const [ease, size] = [drawEase(random()), drawSize(random)];
        const pool = drawSamples(8, ease, random);
        record.trials.push(toTrial(pool), toTrial(isShared ? pool.slice(0, size) : drawSamples(size, ease, random)));
      }
      const variants = start.variants.map((each, at) => ({
        ...each,
        models: [],
        usage: record.trials[at].usage,
        scores: { correct: {} },
      }));
      const table = new ScoreTable(record);
      addEqualCosts(record, table, makeCurves(record, table), variants);
      return variants[1].scores.correct.atEqualCost.p;
    });
    const share = pValues.filter((p) => p < 0.05).length / STUDIES;
    expect(share).toBeLessThanOrEqual(0.06);
    expect(Math.min(...pValues), 'the test is not blind').toBeLessThan(0.1);
  },
  120_000,
);

test("the frontier's intervals cover its designs' true scores in 93% to 97% of cases", () => {
  const random = seedrandom.alea('frontier');
  const sources = [
    { variant: 0, pool: 6, stageCost: 1 },
    { variant: 1, pool: 2, stageCost: 8 },
  ];
  const designs = listDesigns(sources);
  const drawRow = () => {
    const luck = random();
    const pools = [drawSamples(6, 0.8 * luck, random), drawSamples(2, 0.45 + 0.5 * luck, random, 8)];
    return [pools.map((samples) => ({ own: {}, pool: toPool(samples), costs: samples }))];
  };
  const drawFresh = (rows) => range(rows, () => drawInOwnOrder(drawRow()[0]));
  const world = drawFresh(100_000);
  const truth = new Map(designs.map((design) => [design, average(world.map((draw) => play(design, draw).score))]));

  const covered = range(STUDIES, () => {
    const [chosen, heldOut] = [chooseUnbeaten(designs, range(50, drawRow), 'dollars', random), drawFresh(50)];
    return chosen.map(({ design }) => {
      const [low, high] = estimate(heldOut.map((draw) => [play(design, draw)])).interval;
      return Number(low <= truth.get(design) && truth.get(design) <= high);
    });
  });
  const coverage = average(covered.flat());
  expect([coverage >= 0.93, coverage <= 0.97], String(coverage)).toEqual([true, true]);
}, 120_000);
