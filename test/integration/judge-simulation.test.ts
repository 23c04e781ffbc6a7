// Corrected figures and rankings, in simulated studies whose truth is known.
import { expect, test } from 'vitest';
import { rankPlayers } from '../../dist/stats/ranking.js';
import { drawRows, makeReporter, simulate } from '../support/judge-simulation.ts';
import { covers } from '../support/labels.ts';
import { range } from '../support/sweeps.ts';

const ROWS = 300;
const options = { timeout: 300_000 };

/** Both variants are right with the chance `right`. The judge passes `favour` of each one's wrong answers, and fails some right ones. */
const JUDGES = {
  'a lenient judge': { right: 0.35, favour: [0, 0.3], strict: 0 },
  'a slight favour': { right: 0.5, favour: [0, 0.08], strict: 0 },
  'a noisy judge': { right: 0.5, favour: [0.05, 0.5], strict: 0.05 },
  'strong variants': { right: 0.85, favour: [0.1, 0.8], strict: 0.02 },
  'three repeats': { right: 0.5, favour: [0, 0.3], strict: 0.05, repeats: 3 },
  clusters: { right: 0.5, favour: [0, 0.3], strict: 0.05, isClustered: true },
};

test.each(Object.entries(JUDGES))(
  'with %s, two equal variants are called different in at most 6 of 100 studies',
  options,
  async (name, judge) => {
    const { right, favour, strict, repeats = 1, isClustered } = judge;
    const more = `(repeats ${repeats}) ${isClustered ? '(cluster passage)' : ''}`;
    const report = await makeReporter({ rows: ROWS, variants: ['a', 'b'], more });
    for (const labels of [20, 50, 200]) {
      const shares = simulate(`${name}, ${labels} labels`, 2000, (random) => {
        const drawn = drawRows(labels, ROWS, random);
        // A variant has its good and its bad rows, or passages.
        const luck = range(2 * ROWS, () => (2 * random() - 1) * Math.min(right, 1 - right));
        const { comparisons, variants } = report(({ row, repeat, variant }) => {
          const truth = Number(random() < right + luck[2 * (isClustered ? Math.floor(row / 10) : row) + variant]);
          const score = Number(random() < (truth ? 1 - strict : favour[variant]));
          return { score, label: drawn.has(row) && repeat === row % repeats ? truth : undefined };
        });
        const [{ pAdjusted, uncorrected, intervalAdjusted }, { corrected, agreementInterval }] = [
          comparisons[0],
          variants[1].scores.good,
        ];
        expect(covers(intervalAdjusted, 0)).toBe(pAdjusted >= 0.05);
        return {
          claimed: pAdjusted < 0.05,
          byJudge: (uncorrected?.p ?? pAdjusted) < 0.05,
          meanCovered: corrected !== undefined && covers(corrected.interval, right),
          agreementCovered: covers(agreementInterval, 1 - right * strict - (1 - right) * favour[1]),
        };
      });
      expect(shares.claimed, `${labels} labels`).toBeLessThanOrEqual(0.06);
      expect(shares.byJudge, 'the judge alone is misled').toBeGreaterThan(0.12);
      expect(Math.min(shares.meanCovered, shares.agreementCovered), `${labels} labels`).toBeGreaterThan(0.92);
    }
  },
);

test('a true gain is found more often with the judge than by the labels alone', options, async () => {
  const report = await makeReporter({ rows: ROWS, variants: ['a', 'b'] });
  const found = (isUseful) =>
    simulate(`a gain of 0.2, ${isUseful ? 'a good' : 'a useless'} judge`, 500, (random) => {
      const drawn = drawRows(50, ROWS, random);
      const { comparisons } = report(({ row, variant }) => {
        const truth = Number(random() < 0.4 + 0.2 * variant);
        return {
          score: random() < (isUseful ? 0.95 : 0.5) ? truth : 1 - truth,
          label: drawn.has(row) ? truth : undefined,
        };
      });
      return { found: comparisons[0].pAdjusted < 0.05 };
    }).found;
  expect(found(true)).toBeGreaterThan(found(false) + 0.2);
});

test.each([
  [20, [0, 0, 0, 0, 0]],
  [20, [-2, -0.5, 0, 0.5, 2]],
  [100, [-0.6, -0.3, 0.3, 0.6]],
  [20, [-2, 2]],
  [30, [-3, -2, -1, 0, 1, 2, 3]],
])('on %i rows, the intervals and the ranks of the strengths %j hold', options, (rows, strengths) => {
  const players = strengths.length;
  const shares = simulate(`${rows} rows, strengths ${strengths}`, 200, (random) => {
    // One draw of each output's worth decides all its games on a row, so those are not independent.
    const units = range(rows, () => {
      const worth = strengths.map((strength) => strength - Math.log(-Math.log(random())));
      return range(players, (player) =>
        range(player, (rival) => ({ player, rival, score: Number(worth[player] > worth[rival]) })),
      ).flat();
    });
    const standings = rankPlayers(players, units, random);
    const share = (holds) => standings.filter(holds).length / players;
    const countThose = (holds) => strengths.filter(holds).length;
    return {
      strength: share(({ interval }, at) => covers(interval, strengths[at])),
      rank: share(
        ({ rank }, at) =>
          rank[0] <= 1 + countThose((other) => other > strengths[at]) &&
          rank[1] >= countThose((other) => other >= strengths[at]),
      ),
    };
  });
  expect(Math.min(shares.strength, shares.rank)).toBeGreaterThan(0.91);
});
