// The designs that can be made of a sweep's pools, and what each does with one row's samples.

import { roundFloatNoise } from '../base/json.js';
import { type Cost, listSizes } from '../records/scores/pools.js';
import type { Sample } from '../stats/pool.js';
import { countSamplesToGo } from '../stats/stopping.js';

/** `variant` is a place among the sweep's own. */
export type Design = Stage | Adaptive | Cascade;
type Stage = { kind: 'own'; variant: number } | { kind: 'vote'; variant: number; size: number };
type Adaptive = { kind: 'adaptive'; variant: number; size: number; confidence: number };
type Cascade = { kind: 'cascade'; variant: number; size: number; below: number; expert: Stage };

export type PricedSample = Sample & { cost: Cost };
export type Outcome = Cost & { score: number };
/** A vote of the first samples of a pool, with the votes of its two leading answers. */
type Count = Outcome & { lead: number; next: number };

/** One trial of each variant on one row: what it came to, and for a pool the vote of its first 1, 2, 3… samples. */
export type Draw = { own: Outcome; counts: Count[] }[];

/** What designs can be made of. `pool` is absent for a variant without one, and `stageCost` for one that is in no cascade. */
export type Source = { variant: number; pool?: number; stageCost?: number; firstCall?: string };

const CONFIDENCES = [0.8, 0.9, 0.95, 0.99];
const SHARES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1];

/** The simpler ones come first. */
export function listDesigns(sources: Source[]): Design[] {
  const own = sources.flatMap(({ variant, pool }): Design[] => (pool ? [] : [{ kind: 'own', variant }]));
  const votes = sources.flatMap(({ variant, pool = 0 }) =>
    Array.from({ length: pool }, (_, before): Design => ({ kind: 'vote', variant, size: before + 1 })),
  );
  const adaptive = sources.flatMap(({ variant, pool }) =>
    (pool ? listSizes(pool) : []).flatMap((size) =>
      CONFIDENCES.filter((confidence) => countSamplesToGo([], confidence, size) < size).map(
        (confidence): Design => ({ kind: 'adaptive', variant, size, confidence }),
      ),
    ),
  );
  return [
    ...own,
    ...votes,
    ...adaptive,
    ...sources.flatMap((cheap) => sources.flatMap((dear) => listCascades(cheap, dear))),
  ];
}

function listCascades({ variant, pool, stageCost, firstCall }: Source, dear: Source): Design[] {
  // Two that ask one model the same would only draw the same samples again.
  if (firstCall !== undefined && firstCall === dear.firstCall) return [];
  if (!pool || variant === dear.variant || !((stageCost ?? Number.NaN) <= (dear.stageCost ?? Number.NaN))) return [];
  const experts = dear.pool
    ? listSizes(dear.pool).map((size): Stage => ({ kind: 'vote', variant: dear.variant, size }))
    : [{ kind: 'own', variant: dear.variant } as const];
  return listSizes(pool).flatMap((size) => {
    // Shares that ask for as many votes make the same design.
    const shares = new Map(SHARES.map((share) => [Math.ceil(roundFloatNoise(share * size)), share]));
    return [...shares.values()].flatMap((below) =>
      experts.map((expert): Design => ({ kind: 'cascade', variant, size, below, expert })),
    );
  });
}

/** What the design's plan does with these samples, in this order. */
export function play(design: Design, draw: Draw): Outcome {
  const { own, counts } = draw[design.variant] as Draw[number];
  if (design.kind === 'own') return own;
  if (design.kind === 'adaptive') return playAdaptive(design, counts);
  const first = counts[design.size - 1] as Count;
  if (design.kind === 'vote' || roundFloatNoise(first.lead / design.size) >= design.below) return first;
  const second = play(design.expert, draw);
  return { score: second.score, ...addCosts(first, second) };
}

function playAdaptive({ size, confidence }: Adaptive, counts: Count[]): Outcome {
  let drawn = 0;
  for (let more = countSamplesToGo([], confidence, size); more > 0; ) {
    drawn += more;
    const { lead, next } = counts[drawn - 1] as Count;
    more = countSamplesToGo([lead, next], confidence, size - drawn);
  }
  return counts[drawn - 1] as Count;
}

function addCosts(left: Cost, right: Cost): Cost {
  return { calls: left.calls + right.calls, tokens: left.tokens + right.tokens, costUsd: left.costUsd + right.costUsd };
}

/** The vote after each sample. A tie goes to the answer that came first, and its first sample stands for it. */
export function countInOrder(samples: PricedSample[]): Count[] {
  const groups = new Map<string, { votes: number; first: number; score: number }>();
  let leader = { votes: 0, first: 0, score: samples[0]?.score ?? 0 };
  let [next, spent] = [0, { calls: 0, tokens: 0, costUsd: 0 }];
  return samples.map(({ ballot, score, cost }, at) => {
    spent = addCosts(spent, cost);
    if (ballot !== null) {
      const group = groups.get(ballot) ?? { votes: 0, first: at, score };
      groups.set(ballot, group);
      group.votes += 1;
      if (group !== leader) next = Math.max(next, Math.min(group.votes, leader.votes));
      if (group.votes > leader.votes || (group.votes === leader.votes && group.first < leader.first)) leader = group;
    }
    return { score: leader.score, lead: leader.votes, next, ...spent };
  });
}
