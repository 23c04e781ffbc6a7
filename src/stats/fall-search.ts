// Finds the call after which a run was lost. V(k) is the mean score of reruns that keep its first k calls.

import { roundFloatNoise } from '../base/json.js';
import type { ProbeEvent } from '../journal/sweep-events.js';
import { isRight } from '../journal/trial-scores.js';
import { roundInterval } from './columns.js';
import type { Interval } from './statistics.js';
import { type Estimate, estimate } from './summary.js';

export type Probe = Pick<ProbeEvent, 'purpose' | 'kept' | 'reruns'>;

/** A score is missing where a judge would give none. */
export type Probed = Probe & { scores: (number | undefined)[] };

export type Fall = { before: number | null; after: number | null; fall: number | null; interval: Interval | null };

/** So many reruns from the start are drawn at a time. With fewer, "always" would say too little. */
const START_RERUNS = 9;
const START_SHARE = 0.3;
const SEARCH_RERUNS = 4;
/** For each side of the fall. */
const CONFIRM_SHARE = 0.2;
/** The search ends early once one call is this likely. */
const CERTAINTY = 0.99;
/** Where V falls evenly, every call has a small true fall. It is blamed only for one that is surely larger. */
export const LEAST_FALL = 0.05;
const LEVELS = Array.from({ length: 10 }, (_, at) => (at + 0.5) / 10);

/** The next probes for a run of so many calls, within a budget of reruns. The last are two that confirm, or none. */
export function planProbes(calls: number, budget: number, done: Probed[]): Probe[] {
  if (done.length === 0) return [{ purpose: 'check', kept: calls, reruns: 1 }];
  const left = budget - countReruns(done);
  if (!hasSucceeded(done)) {
    const wanted = Math.max(START_RERUNS, Math.floor(START_SHARE * budget)) - (countReruns(done) - 1);
    const reruns = Math.min(START_RERUNS, wanted, left);
    return reruns > 0 ? [{ purpose: 'search', kept: 0, reruns }] : [];
  }
  const eachSide = Math.min(Math.ceil(CONFIRM_SHARE * budget), Math.floor(left / 2));
  if (calls === 0 || eachSide === 0) return [];
  const chances = weighCalls(calls, done);
  const likeliest = chances.reduce((best, chance, at) => (chance > (chances[best] as number) ? at : best), 0);
  const reruns = Math.min(SEARCH_RERUNS, left - 2 * eachSide);
  if (reruns > 0 && (chances[likeliest] as number) < CERTAINTY)
    return [{ purpose: 'search', kept: findMedian(chances), reruns }];
  return [likeliest, likeliest + 1].map((kept) => ({ purpose: 'confirm', kept, reruns: eachSide }));
}

export function failsAlways(done: Probed[]): boolean {
  const fromStart = done.filter(({ purpose }) => purpose === 'search').flatMap(({ scores }) => scores);
  return !hasSucceeded(done) && fromStart.filter((score) => score !== undefined).length >= START_RERUNS;
}

/** From the confirming reruns alone, which had no part in choosing the call. The interval is Newcombe's. */
export function measureFall(before: Probed, after: Probed): Fall {
  const [high, low] = [estimateValue(before.scores), estimateValue(after.scores)];
  if (high.mean === null || low.mean === null)
    return { before: high.mean, after: low.mean, fall: null, interval: null };
  const fall = roundFloatNoise(high.mean - low.mean);
  const [[highBelow, highAbove], [lowBelow, lowAbove]] = [findReach(high), findReach(low)];
  const interval: Interval = [fall - Math.hypot(highBelow, lowAbove), fall + Math.hypot(highAbove, lowBelow)];
  return {
    before: high.mean,
    after: low.mean,
    fall,
    interval: interval.every(Number.isFinite) ? roundInterval(interval) : null,
  };
}

export function isShown({ interval }: Fall): boolean {
  return interval !== null && interval[0] > LEAST_FALL;
}

export function estimateValue(scores: Probed['scores']): Estimate {
  return estimate(scores.map((score) => [score === undefined ? undefined : { score, unextracted: false }]));
}

export function countReruns(probes: Probe[]): number {
  return probes.reduce((sum, { reruns }) => sum + reruns, 0);
}

function hasSucceeded(done: Probed[]): boolean {
  return done.some(({ scores }) => scores.some((score) => score !== undefined && isRight(score)));
}

/** How far an estimate's interval reaches below its mean, and above. */
function findReach({ mean, interval }: Estimate): Interval {
  return mean === null || !interval ? [Number.NaN, Number.NaN] : [mean - interval[0], interval[1] - mean];
}

/** For each call, the chance that V falls there, if it falls once from one unknown level to another. */
function weighCalls(calls: number, done: Probed[]): number[] {
  const logs = Array.from({ length: calls }, (_, call) => {
    const [before, after] = [done.filter(({ kept }) => kept <= call), done.filter(({ kept }) => kept > call)];
    const [highs, lows] = [weighLevels(before), weighLevels(after)];
    return highs.flatMap((high, at) => lows.slice(0, at).map((low) => high + low));
  });
  const most = logs.flat().reduce((left, right) => Math.max(left, right));
  const weights = logs.map((own) => own.reduce((sum, log) => sum + Math.exp(log - most), 0));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => weight / total);
}

/** The log-likelihood of each level. A score between 0 and 1 counts as that part of a success. */
function weighLevels(probes: Probed[]): number[] {
  const scores = probes.flatMap(({ scores }) => scores.filter((score) => score !== undefined));
  const successes = scores.reduce((sum, score) => sum + Math.min(1, Math.max(0, score)), 0);
  return LEVELS.map((level) => successes * Math.log(level) + (scores.length - successes) * Math.log(1 - level));
}

/** The number of kept calls that parts the chances most evenly. */
function findMedian(chances: number[]): number {
  let [best, leastGap, below] = [1, 1, 0];
  for (const [at, chance] of chances.slice(0, -1).entries()) {
    below += chance;
    if (Math.abs(below - 0.5) < leastGap) [best, leastGap] = [at + 1, Math.abs(below - 0.5)];
  }
  return best;
}
