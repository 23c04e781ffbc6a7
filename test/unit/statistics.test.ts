import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';

import { adjustTogether, compare, PairedRows } from '../../dist/stats/comparison.js';
import { computeTail } from '../../dist/stats/distributions.js';
import { chancesOfAll, holm, mcNemar } from '../../dist/stats/statistics.js';
import { estimate } from '../../dist/stats/summary.js';
import scipy from '../fixtures/scipy-values.json' with { type: 'json' };
import { range } from '../support/sweeps.ts';

const close = (values, digits = 10) => values.map((value) => expect.closeTo(value, digits));
const column = (values) => values.map((score) => [{ score }]);
const counted = (rows, isOne) => column(range(rows, (row) => Number(isOne(row))));

test('the exact figures are those of SciPy', () => {
  for (const [successes, count, ...interval] of scipy.wilson)
    expect(estimate(counted(count, (row) => row < successes)).interval).toEqual(close(interval));
  for (const [wins, losses, p] of scipy.mcNemar) expect(mcNemar(wins, losses) / p).toBeCloseTo(1, 8);
  for (const [chosen, tries, chances] of scipy.chancesOfAll)
    expect(chancesOfAll(chosen, tries)).toEqual(close(chances));
  expect(holm(scipy.holm[0])).toEqual(close(scipy.holm[1]));
});

test.each(scipy.tails)('the tail beyond %d, with %s degrees of freedom, is that of SciPy', (size, freedom, p) => {
  expect(computeTail(size, freedom ?? Number.POSITIVE_INFINITY) / p).toBeCloseTo(1, 7);
});

test.each(scipy.tango)(
  "%i wins and %i losses in %i rows get McNemar's p and Tango's interval",
  (wins, losses, rows, p, ...ends) => {
    const found = compare(
      counted(rows, (row) => row >= rows - losses),
      counted(rows, (row) => row < wins),
    );
    expect([found.p / p, ...found.interval]).toEqual(close([1, ...ends], 6));
  },
);

test.each(scipy.student)("other scores get SciPy's paired t test, case %#", (values, p, ...ends) => {
  const found = compare(column(values.map(() => 0)), column(values));
  expect([found.p / p, ...found.interval]).toEqual(close([1, ...ends], 6));
});

test('equal scores give no interval of zero width', () => {
  const equal = (score) => range(40, () => [{ score }, { score }]);
  for (const [score, ends] of [
    [0, [0, 0.088]],
    [0.5, [0.352, 0.648]],
    [1, [0.912, 1]],
  ]) {
    expect(estimate(equal(score)).interval).toEqual(close(ends, 3));
    expect(compare(equal(score), equal(score)).interval).toEqual(close([-0.088, 0.088], 3));
  }
  expect(estimate(equal(7)).interval).toBeNull();
});

test('the same small gain in every row is a clear one', () => {
  const gain = compare(column(range(40, () => 0.5)), column(range(40, () => 0.51)));
  expect(gain.p).toBeLessThan(1e-6);
});

/** Some variants on the same rows, with any kind of score, and perhaps clusters, repeats and missing scores. */
function drawStudy(seed) {
  const random = seedrandom.alea(`study ${seed}`);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const [rows, repeats] = [pick([1, 3, 5, 6, 10, 17, 30, 60, 250]), pick([1, 1, 2, 3])];
  const draw = pick([
    (level) => Number(random() < level),
    (level) => Number(random() < level / 8),
    (level) => Math.round(4 * Math.min(1, 2 * level * random())) / 4,
    (level) => level * random(),
    (level) => 100 * level * random() - 9,
    (level) => level,
  ]);
  const missing = pick([0, 0, 0.02, 0.2]);
  const columns = range(pick([2, 2, 3, 6]), () => {
    const level = 0.5 + (random() - 0.5) * Math.min(1, 3 / Math.sqrt(rows));
    return range(rows, () => range(repeats, () => (random() < missing ? undefined : { score: draw(level) })));
  });
  const clusters = random() < 0.3 ? range(rows, () => String(Math.floor(random() * pick([4, 12])))) : undefined;
  return { columns, options: { clusters } };
}

const leavesOutZero = (interval) => interval[0] > 0 || interval[1] < 0;

test('in 1,500 drawn studies, an interval leaves 0 out just if its p is below 0.05, before and after the correction', () => {
  const verdicts = { clear: 0, unclear: 0, lostToCorrection: 0 };
  for (let seed = 0; seed < 1500; seed++) {
    const { columns, options } = drawStudy(seed);
    const family = columns.slice(1).map((each) => new PairedRows(columns[0], each, options));
    for (const { interval, p, intervalAdjusted, pAdjusted } of adjustTogether(family).filter((each) => each.interval)) {
      expect([seed, leavesOutZero(interval), leavesOutZero(intervalAdjusted)]).toEqual([
        seed,
        p < 0.05,
        pAdjusted < 0.05,
      ]);
      verdicts[pAdjusted < 0.05 ? 'clear' : p < 0.05 ? 'lostToCorrection' : 'unclear'] += 1;
    }
  }
  expect(Math.min(...Object.values(verdicts))).toBeGreaterThan(50);
});

test('where the exact test takes over, the interval still agrees with it', () => {
  for (let wins = 55; wins < 70; wins++) {
    const { p, interval } = compare(
      counted(100, (row) => row >= wins),
      counted(100, (row) => row < wins),
    );
    expect([wins, leavesOutZero(interval)]).toEqual([wins, p < 0.05]);
  }
});

test('in drawn studies, a pair that is turned round has the same p and the mirrored interval', () => {
  for (let seed = 0; seed < 400; seed++) {
    const {
      columns: [left, right],
      options,
    } = drawStudy(seed);
    const [{ p, interval }, turned] = [compare(left, right, options), compare(right, left, options)];
    expect([seed, turned.p, turned.interval]).toEqual([
      seed,
      expect.closeTo(p, 9),
      interval && close([-interval[1], -interval[0]], 8),
    ]);
  }
});

test('in drawn studies, however missing scores of 0 and 1 are filled in, a clear verdict stays', () => {
  const random = seedrandom.alea('fill');
  let clear = 0;
  for (let study = 0; study < 300; study++) {
    const whole = [0.3, 0.65].map((chance) => counted(40, () => random() < chance));
    const holed = whole.map((each) => each.map((row) => (random() < 0.05 ? [undefined] : row)));
    if (compare(...holed).p >= 0.05) continue;
    clear += 1;
    expect(compare(...whole).p).toBeLessThan(0.05);
  }
  expect(clear).toBeGreaterThan(50);
});
