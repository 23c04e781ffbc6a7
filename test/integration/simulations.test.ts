// These go below the public API, since thousands of real sweeps would take too long. Even so, they are too slow for `npm test`.

import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';

import { compare } from '../../dist/stats/comparison.js';
import { Race } from '../../dist/stats/race.js';
import { estimate } from '../../dist/stats/summary.js';
import { range } from '../support/sweeps.ts';

const STUDIES = 4000;
const tries = (count, chance, random) => range(count, () => ({ score: Number(random() < chance) }));
const rating = (chance, random) => [{ score: tries(4, chance, random).filter(({ score }) => score).length / 4 }];

/** Rows differ in how hard they are, so the scores of one row are not independent. */
const byTries = (repeats, power) => ({
  mean: 1 / 3,
  difference: 1 / (power + 1) - 1 / 3,
  draw: (ease, random) => [tries(repeats, ease ** 2, random), tries(repeats, ease ** power, random)],
});

/** The baseline's true mean, the true difference, and a draw of one row of both variants. */
const WORLDS = {
  'one try, no difference': byTries(1, 2),
  'one try, a gain': byTries(1, 1),
  'three tries, no difference': byTries(3, 2),
  'three tries, a gain': byTries(3, 1),
  'ratings from 1 to 5': {
    mean: 0.6,
    difference: 0.1,
    draw: (ease, random) => [rating(0.4 + 0.4 * ease, random), rating(0.5 + 0.4 * ease, random)],
  },
  'numbers on any scale': {
    mean: 10,
    difference: 1,
    draw: (ease, random) => [[{ score: 10 * (ease + random()) }], [{ score: 10 * ease + 12 * random() }]],
  },
  'a win rate': {
    mean: 0.5,
    difference: 0.1,
    options: { reference: 'baseline' },
    draw: (ease, random) => [[{ score: 0.5 }], rating(0.2 + 0.8 * ease, random)],
  },
};

test.each(Object.keys(WORLDS).flatMap((name) => [10, 20, 30, 100, 300, 1000].map((rows) => [name, rows])))(
  'with %s, the intervals of %i rows cover 93% to 97%',
  (name, rows) => {
    const { mean, difference, draw, options } = WORLDS[name];
    const random = seedrandom.alea(`${name} ${rows}`);
    const covers = ([low, high], truth) => Number(low <= truth && truth <= high) / STUDIES;
    const shares = [0, 0];
    for (let study = 0; study < STUDIES; study++) {
      const drawn = range(rows, () => draw(random(), random));
      const [baseline, variant] = [0, 1].map((side) => drawn.map((row) => row[side]));
      shares[0] += covers(compare(baseline, variant, options).interval, difference);
      shares[1] += covers(estimate(baseline).interval, mean);
    }
    const measured = options ? shares.slice(0, 1) : shares;
    console.log(`${name}, ${rows} rows: ${measured.map((share) => (100 * share).toFixed(1)).join(' ')}`);
    expect(Math.min(...measured)).toBeGreaterThanOrEqual(0.93);
    // Ten single tries have so few outcomes that one more or less moves the share by several points.
    expect(Math.max(...measured)).toBeLessThanOrEqual(rows === 10 && name.startsWith('one try') ? 0.985 : 0.97);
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
