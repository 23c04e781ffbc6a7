// What some reruns say of V(k) at every k. It is a hidden Markov model: V mostly stays level, and may jump up or down.

/** The reruns that keep so many calls. A score between 0 and 1 counts as that part of a success. */
export type Tried = { successes: number; reruns: number };

export interface ValuePath {
  /** For each k from 0. */
  values: { mean: number; variance: number }[];
  /** For each call: the fall to expect there, and the chance that it is a large one. */
  falls: { mean: number; chance: number }[];
}

/** The chance of each level. */
type Belief = number[];

const LEVELS = Array.from({ length: 10 }, (_, at) => (at + 0.5) / 10);
const LARGE_FALL = 0.35;
/** How many jumps a run is expected to have, before any rerun. */
const JUMPS = 1.5;

/** `tried` has an entry for each k below the number of calls. With all of them kept, V is the run's own score. */
export function inferPath(tried: Tried[], score: number): ValuePath {
  const jump = JUMPS / (tried.length + JUMPS);
  const ownLevel = Math.min(LEVELS.length - 1, Math.max(0, Math.floor(score * LEVELS.length)));
  const evidence = [...tried.map(weighLevels), LEVELS.map((_, at) => Number(at === ownLevel))];
  const forward = filter(evidence, jump);
  const backward = filter(evidence.toReversed(), jump).toReversed();
  return {
    values: tried.map((_, k) => describe(multiply(forward[k] as Belief, step(backward[k + 1] as Belief, jump)))),
    falls: tried.map((_, k) => describeFall(forward[k] as Belief, backward[k + 1] as Belief, jump)),
  };
}

function weighLevels({ successes, reruns }: Tried): Belief {
  const logs = LEVELS.map((level) => successes * Math.log(level) + (reruns - successes) * Math.log(1 - level));
  const most = Math.max(...logs);
  return logs.map((log) => Math.exp(log - most));
}

/** At each place, the belief from the evidence up to it. */
function filter(evidence: Belief[], jump: number): Belief[] {
  let prior = LEVELS.map(() => 1);
  return evidence.map((weights) => {
    const belief = multiply(prior, weights);
    prior = step(belief, jump);
    return belief;
  });
}

function step(belief: Belief, jump: number): Belief {
  return belief.map((chance) => (1 - jump) * chance + jump / LEVELS.length);
}

function multiply(left: Belief, right: Belief): Belief {
  const products = left.map((weight, at) => weight * (right[at] as number));
  const total = products.reduce((sum, product) => sum + product, 0);
  return products.map((product) => product / total);
}

function describe(belief: Belief): ValuePath['values'][number] {
  const average = (of: (level: number) => number): number =>
    LEVELS.reduce((sum, level, at) => sum + of(level) * (belief[at] as number), 0);
  const mean = average((level) => level);
  return { mean, variance: average((level) => (level - mean) ** 2) };
}

function describeFall(before: Belief, after: Belief, jump: number): ValuePath['falls'][number] {
  let [total, mean, chance] = [0, 0, 0];
  for (const [from, high] of LEVELS.entries()) {
    for (const [to, low] of LEVELS.entries()) {
      const move = (from === to ? 1 - jump : 0) + jump / LEVELS.length;
      const weight = (before[from] as number) * move * (after[to] as number);
      total += weight;
      mean += weight * (high - low);
      if (high - low > LARGE_FALL) chance += weight;
    }
  }
  return { mean: mean / total, chance: chance / total };
}
