import { roundFloatNoise, subtractAmounts } from '../base/json.js';
import { type Random, shuffled } from '../base/random.js';
import type { Score } from '../journal/schemas/score-shapes.js';
import { COST_UNITS, type Cost, type CostUnit, listSamples } from '../records/scores/pools.js';
import { countInOrder, type Design, type Draw, type Outcome, type PricedSample, play } from './designs.js';

/** One trial of a variant. Only one with a pool has the costs of its samples. */
export type Played = { own: Outcome; pool?: Score['pool']; costs: Cost[] };
/** For each repeat, each variant's trial. */
export type RowTrials = Played[][];

/** Each pool is tried in up to so many orders, so that a lucky order does not choose a design. */
const MOST_ORDERS = 16;
/** With more designs and rows, there are fewer orders. */
const MOST_PLAYS = 50_000_000;

/** The designs that none beats on both score and cost, cheapest first, each with its mean outcome on these rows. */
export function chooseUnbeaten(
  designs: Design[],
  rows: RowTrials[],
  unit: CostUnit,
  random: Random,
): { design: Design; outcome: Outcome }[] {
  const trials = rows.flat();
  const orders = Math.max(1, Math.min(MOST_ORDERS, Math.floor(MOST_PLAYS / designs.length / trials.length)));
  const tried = designs.map((design) => ({ design, outcome: { score: 0, calls: 0, tokens: 0, costUsd: 0 } }));
  for (const played of trials) {
    const pools = played.map(({ own, pool, costs }) => ({ own, samples: priceSamples(pool, costs) }));
    for (let order = 0; order < orders; order++) {
      const draw = pools.map(({ own, samples }) => ({ own, counts: countInOrder(shuffled(samples, random)) }));
      for (const { design, outcome } of tried) addTo(outcome, play(design, draw));
    }
  }
  const average = (sum: number): number => roundFloatNoise(sum / (orders * trials.length));
  const means = tried.map(({ design, outcome: { score, calls, tokens, costUsd } }) => ({
    design,
    outcome: { score: average(score), calls: average(calls), tokens: average(tokens), costUsd: average(costUsd) },
  }));
  const cost = COST_UNITS[unit];
  means.sort(
    ({ outcome: left }, { outcome: right }) =>
      subtractAmounts(left[cost], right[cost]) || right.score - left.score || left.tokens - right.tokens,
  );
  let best = Number.NEGATIVE_INFINITY;
  return means.filter(({ outcome: { score } }) => {
    const isBetter = score > best;
    best = Math.max(best, score);
    return isBetter;
  });
}

/** Each pool as it was sampled, which is what a fork will see. */
export function drawInOwnOrder(played: Played[]): Draw {
  return played.map(({ own, pool, costs }) => {
    const counts = countInOrder(priceSamples(pool, costs));
    const other = countInOrder(priceSamples(pool?.other, costs));
    return { own, counts: counts.map((count, at) => (pool?.other?.sizes.includes(at + 1) && other[at]) || count) };
  });
}

function priceSamples(pool: Played['pool'], costs: Cost[]): PricedSample[] {
  const samples = pool ? listSamples(pool).slice(0, costs.length) : [];
  return samples.map((sample, at) => ({ ...sample, cost: costs[at] as Cost }));
}

function addTo(sum: Outcome, { score, calls, tokens, costUsd }: Outcome): void {
  sum.score += score;
  sum.calls += calls;
  sum.tokens += tokens;
  sum.costUsd += costUsd;
}
