import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';

import { computeP } from '../../dist/stats/inference.js';
import { bootstrap, chancesOfAll, holm, mcNemar, permutationTest, wilson } from '../../dist/stats/statistics.js';
import { compare, summarise } from '../../dist/stats/summary.js';
import scipy from '../fixtures/scipy-values.json' with { type: 'json' };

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

test('equal scores give no interval of zero width', () => {
  const column = (score) => Array.from({ length: 40 }, () => [{ score }, { score }]);
  for (const score of [0, 0.5, 1]) {
    expect(summarise(column(score), { random: Math.random }).interval).toEqual(close(wilson(40 * score, 40)));
    expect(compare(column(score), column(score), { random: Math.random }).interval).toEqual(close([-0.066, 0.066], 3));
  }
  expect(summarise(column(7), { random: Math.random }).interval).toBeNull();
});

test('a p value has no floor, and is never below the exact one', () => {
  for (const [wins, losses] of [
    [60, 0],
    [80, 10],
    [300, 100],
  ]) {
    const p = computeP([...Array(wins).fill(0.5), ...Array(losses).fill(-0.5)], seedrandom.alea('p'));
    expect(p).toBeLessThan(1e-10);
    expect(p / mcNemar(wins, losses)).toBeGreaterThan(0.999);
  }
});
