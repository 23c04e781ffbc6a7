// These go below the public API, since two thousand real sweeps would take too long.

import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { inferenceFor } from '../../dist/experiment/inference.js';
import { bootstrap, chancesOfAll, holm, mcNemar, permutationTest, wilson } from '../../dist/experiment/statistics.js';
import { compare, summarise } from '../../dist/experiment/summary.js';
import scipy from '../fixtures/scipy-values.json' with { type: 'json' };

const today = inferenceFor(2);
const close = (values, digits = 10) => values.map((value) => expect.closeTo(value, digits));

test('the exact figures are those of SciPy', () => {
  for (const [successes, count, ...interval] of scipy.wilson) expect(wilson(successes, count)).toEqual(close(interval));
  for (const [wins, losses, p] of scipy.mcNemar) expect(mcNemar(wins, losses) / p).toBeCloseTo(1, 8);
  for (const [chosen, tries, chances] of scipy.chancesOfAll)
    expect(chancesOfAll(chosen, tries)).toEqual(close(chances));
  expect(permutationTest(scipy.exactPermutation[0], Math.random)).toBeCloseTo(scipy.exactPermutation[1], 10);
  expect(holm(scipy.holm[0])).toEqual(close(scipy.holm[1]));
});

test('the resampled figures are near those of SciPy', () => {
  const [values, p] = scipy.permutation;
  expect(Math.abs(permutationTest(values, seedrandom.alea('p')) - p)).toBeLessThan(3 * Math.sqrt((p * (1 - p)) / 9999));
  expect(bootstrap(values, seedrandom.alea('b'))).toEqual(close(scipy.bootstrap, 2));
});

test.each([
  [200, 1],
  [200, 3],
  [5, 3],
  [12, 2],
  [30, 3],
])(
  'over 2,000 studies of %i rows with no true difference and %i repeats, tests and intervals keep their rates',
  (rows, repeats) => {
    const random = seedrandom.alea(`null ${repeats}`);
    const counts = { rejected: 0, meanCovered: 0, differenceCovered: 0 };
    const covers = ([low, high], truth) => Number(low <= truth && truth <= high);
    for (let study = 0; study < 2000; study++) {
      // Rows differ in how hard they are, so the repeats of one row are not independent. The mean is a third.
      const chances = Array.from({ length: rows }, () => random() ** 2);
      const column = () =>
        chances.map((chance) => Array.from({ length: repeats }, () => ({ score: Number(random() < chance) })));
      const baseline = column();
      const { p, interval } = compare(baseline, column(), { inference: today, random });
      counts.rejected += Number(p < 0.05);
      counts.differenceCovered += covers(interval, 0);
      counts.meanCovered += covers(summarise(baseline, { inference: today, random }).interval, 1 / 3);
    }
    expect(counts.rejected / 2000).toBeLessThanOrEqual(0.065);
    expect(Math.min(counts.meanCovered, counts.differenceCovered) / 2000).toBeGreaterThanOrEqual(0.93);
  },
);

test('equal scores give no interval of zero width', () => {
  const column = (score) => Array.from({ length: 40 }, () => [{ score }, { score }]);
  for (const score of [0, 0.5, 1]) {
    expect(summarise(column(score), { inference: today, random: Math.random }).interval).toEqual(
      close(wilson(40 * score, 40)),
    );
    expect(compare(column(score), column(score), { inference: today, random: Math.random }).interval).toEqual(
      close([-0.066, 0.066], 3),
    );
  }
  expect(summarise(column(7), { inference: today, random: Math.random }).interval).toBeNull();
});

test('a p value has no floor, and is never below the exact one', () => {
  for (const [wins, losses] of [
    [60, 0],
    [80, 10],
    [300, 100],
  ]) {
    const p = today.p([...Array(wins).fill(0.5), ...Array(losses).fill(-0.5)], seedrandom.alea('p'));
    expect(p).toBeLessThan(1e-10);
    expect(p / mcNemar(wins, losses)).toBeGreaterThan(0.999);
  }
});
