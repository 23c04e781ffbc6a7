// These go below the public API, since thousands of real sweeps would take too long. Even so, they are too slow for `npm test`.

import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';

import { Race } from '../../dist/stats/race.js';
import { compare, summarise } from '../../dist/stats/summary.js';
import { range } from '../support/sweeps.ts';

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
      const { p, interval } = compare(baseline, column(), { random });
      counts.rejected += Number(p < 0.05);
      counts.differenceCovered += covers(interval, 0);
      counts.meanCovered += covers(summarise(baseline, { random }).interval, 1 / 3);
    }
    expect(counts.rejected / 2000).toBeLessThanOrEqual(0.065);
    expect(Math.min(counts.meanCovered, counts.differenceCovered) / 2000).toBeGreaterThanOrEqual(0.93);
  },
);

test('in races of ten equal variants, a given one is dropped at most once in twenty', () => {
  const start = { rows: 400, repeats: 1, variants: range(10), scorers: [{ name: 's' }], race: { scorer: 's' } };
  const [right, wrong] = [1, 0].map((score) => ({ scores: [{ score }] }));
  let dropped = 0;
  for (let seed = 0; seed < 1000; seed++) {
    const random = seedrandom.alea(`race ${seed}`);
    const race = new Race({ start, trials: range(4000, () => (random() < 0.5 ? right : wrong)) });
    while (!race.isOver) race.advance();
    dropped += !race.alive.includes(0);
  }
  console.log(`dropped in ${dropped} of 1000`);
  expect(dropped).toBeLessThanOrEqual(50);
});
