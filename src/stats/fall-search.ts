// Finds the call after which a run was lost. V(k) is the mean score of reruns that keep its first k calls.

import { roundFloatNoise } from '../base/json.js';
import type { ProbeEvent } from '../journal/schemas/sweep-events.js';
import { isRight } from '../journal/trial-scores.js';
import { roundInterval } from './columns.js';
import type { Interval } from './statistics.js';
import { type Estimate, estimate } from './summary.js';
import { inferPath, type Tried, type ValuePath } from './value-path.js';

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
/** The search ends early once a large fall at one call is this likely. */
const CERTAINTY = 0.99;
/** Where V falls evenly, every call has a small true fall. It is blamed only for one that is surely larger. */
export const LEAST_FALL = 0.05;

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
  const { values, falls } = followValue(calls, done);
  const likeliest = findLargest(falls.map(({ mean }) => mean));
  const reruns = Math.min(SEARCH_RERUNS, left - 2 * eachSide);
  if (reruns > 0 && (falls[likeliest]?.chance as number) < CERTAINTY)
    return [{ purpose: 'search', kept: findLargest(values.map(({ variance }) => variance)), reruns }];
  return [likeliest, likeliest + 1].map((kept) => ({ purpose: 'confirm', kept, reruns: eachSide }));
}

export function failsAlways(done: Probed[]): boolean {
  const fromStart = done.filter(({ purpose }) => purpose === 'search').flatMap(({ scores }) => scores);
  return !hasSucceeded(done) && fromStart.filter((score) => score !== undefined).length >= START_RERUNS;
}

/** From the confirming reruns alone, which had no part in choosing the call. The interval is Newcombe's, corrected for continuity. */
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

/** How far an estimate's interval reaches below its mean, and above. Without half a rerun more, 95% would cover 92%. */
function findReach({ mean, interval, rows }: Estimate): Interval {
  if (mean === null || !interval) return [Number.NaN, Number.NaN];
  const half = 0.5 / rows;
  return [mean - Math.max(0, interval[0] - half), Math.min(1, interval[1] + half) - mean];
}

function followValue(calls: number, [check, ...probes]: Probed[]): ValuePath {
  const tried = Array.from({ length: calls }, () => ({ successes: 0, reruns: 0 }));
  for (const { kept, scores } of probes) {
    const own = tried[kept] as Tried;
    for (const score of scores.filter((each) => each !== undefined)) {
      own.successes += Math.min(1, Math.max(0, score));
      own.reruns += 1;
    }
  }
  return inferPath(tried, check?.scores[0] ?? 0);
}

/** The first place of the largest, so that rounding errors break no tie. */
function findLargest(numbers: number[]): number {
  const rounded = numbers.map((number) => Math.round(number * 1e9));
  return rounded.indexOf(rounded.reduce((left, right) => Math.max(left, right)));
}
