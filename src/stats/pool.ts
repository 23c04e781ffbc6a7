// What a vote of k samples, and the best of k, would score over all the subsets of one row's pool.

import type { Random } from '../base/random.js';
import { shuffled } from '../base/random.js';
import { placesByKey } from './columns.js';
import { chancesOfAll, mean } from './statistics.js';

/** Samples with the same `ballot` count together, and one without abstains. `score` is that of a vote which it wins. */
export type Sample = { ballot: string | null; score: number };

/** The samples that give one answer, or none. Each is as likely as the next to be the one that stands for it. */
type Group = { size: number; score: number; abstains: boolean };
/** The coefficient at `k` counts the ways to take k samples. */
type Ways = Float64Array;

/** The most multiplications that a row's exact votes may take. A pool of 40 always needs fewer. */
const MOST_EXACT_WORK = 1_000_000;
/** How many orders a larger pool is drawn in, at the least. */
const LEAST_ORDERS = 400;

const binomials: Ways[] = [];

export function groupSamples(samples: Sample[]): Group[] {
  return [...placesByKey(samples.map(({ ballot }) => ballot ?? '')).values()].map((places) => ({
    size: places.length,
    score: mean(places.map((place) => samples[place]?.score ?? 0)),
    abstains: samples[places[0] as number]?.ballot === null,
  }));
}

/** For each k from 1, with ties shared equally. `random` is asked only where the exact figure would take too long. */
export function computeVoteScores(samples: Sample[], random: () => Random): number[] {
  const all = groupSamples(samples);
  const groups = all.filter(({ abstains }) => !abstains);
  const { size: abstainers = 0, score: ifNoneVotes = 0 } = all.find(({ abstains }) => abstains) ?? {};
  const scoring = new Set(groups.flatMap(({ size, score }) => (score === 0 ? [] : size)));
  if (measureExactWork(groups, scoring, samples.length) > MOST_EXACT_WORK)
    return drawVoteScores(all, samples.length, random());

  const sums = new Float64Array(samples.length + 1);
  addScaled(sums, choose(abstainers), 0, ifNoneVotes);
  // Answers with as many samples win equally often.
  for (const size of scoring) {
    const sizes = groups.map((group) => group.size);
    const score = groups.reduce((sum, group) => sum + (group.size === size ? group.score : 0), 0);
    addScaled(sums, countWins(size, sizes.toSpliced(sizes.indexOf(size), 1), abstainers), 0, score);
  }
  const subsets = choose(samples.length);
  return samples.map((_, at) => (sums[at + 1] as number) / (subsets[at + 1] as number));
}

/** For each k from 1. For scores of 0 and 1 it is pass@k. */
export function computeBestScores(samples: Sample[]): number[] {
  const scores = samples.map(({ score }) => score).sort((left, right) => left - right);
  const best = scores.map(() => scores.at(-1) as number);
  for (const [at, score] of scores.entries()) {
    const step = (scores[at + 1] ?? score) - score;
    if (step === 0) continue;
    for (const [k, chance] of chancesOfAll(at + 1, scores.length).entries())
      best[k] = (best[k] as number) - step * chance;
  }
  return best;
}

/** The subsets that one answer wins, of which one with t other leaders counts 1 / (t + 1). */
function countWins(size: number, rivals: number[], abstainers: number): Ways {
  const others = rivals.reduce((sum, rival) => sum + rival, abstainers);
  const wins = new Float64Array(size + others + 1);
  for (let votes = 1; votes <= size; votes++) {
    const close = rivals.filter((rival) => rival >= votes);
    // The samples of an answer that cannot catch up are as free as abstentions.
    let byTies = [choose(close.reduce((free, rival) => free - rival, others))];
    for (const rival of close) byTies = addRival(byTies, rival, votes);
    for (const [ties, ways] of byTies.entries())
      addScaled(wins, ways, votes, (choose(size)[votes] as number) / (ties + 1));
  }
  return wins;
}

/** The ways, by their number of ties, once a rival takes at most as many votes as the leader has. */
function addRival(byTies: Ways[], rival: number, votes: number): Ways[] {
  const length = (byTies[0] as Ways).length + votes;
  const next = Array.from({ length: byTies.length + 1 }, () => new Float64Array(length));
  for (const [ties, ways] of byTies.entries())
    for (let taken = 0; taken <= votes; taken++)
      addScaled(next[ties + Number(taken === votes)] as Ways, ways, taken, choose(rival)[taken] as number);
  return next;
}

function addScaled(sums: Ways, ways: Ways, shift: number, factor: number): void {
  for (let at = 0; at < ways.length; at++)
    sums[at + shift] = (sums[at + shift] as number) + factor * (ways[at] as number);
}

/** The binomial coefficients of a count, which a double holds up to a count of 1,029. */
function choose(count: number): Ways {
  if (binomials[count]) return binomials[count];
  const ways = new Float64Array(count + 1).fill(1);
  for (let taken = 1; taken < count; taken++) ways[taken] = (ways[taken - 1] as number) * ((count - taken + 1) / taken);
  binomials[count] = ways;
  return ways;
}

function measureExactWork(groups: Group[], scoring: Set<number>, samples: number): number {
  let work = 0;
  for (const size of scoring) {
    for (let votes = 1; votes <= size; votes++) {
      const close = groups.filter((group) => group.size >= votes).length - 1;
      work += (samples * (votes + 1) * close * (close + 1)) / 2;
    }
  }
  return work;
}

/** Each drawn order is begun at every sample in turn, so that a vote of one comes out exact. */
function drawVoteScores(all: Group[], count: number, random: Random): number[] {
  const groups = all.map((group) => ({ ...group, votes: 0 }));
  const ballots = groups.flatMap((group) => Array.from({ length: group.size }, () => group));
  const sums = new Float64Array(count);
  const shuffles = Math.ceil(LEAST_ORDERS / count);
  for (let shuffle = 0; shuffle < shuffles; shuffle++) {
    const order = shuffled(ballots, random);
    for (let start = 0; start < count; start++) {
      for (const group of groups) group.votes = 0;
      let [lead, leaders, total] = [0, 1, 0];
      for (let taken = 0; taken < count; taken++) {
        const group = order[(start + taken) % count] as (typeof groups)[number];
        if (!group.abstains) group.votes += 1;
        if (group.votes > lead || lead === 0) [lead, leaders, total] = [group.votes, 1, group.score];
        else if (group.votes === lead) [leaders, total] = [leaders + 1, total + group.score];
        sums[taken] = (sums[taken] as number) + total / leaders;
      }
    }
  }
  return [...sums].map((sum) => sum / (shuffles * count));
}
