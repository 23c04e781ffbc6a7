import type { Turn } from './session.js';

const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

/** Whether percepts of one cluster came to share a concept, and others did not. */
export function recognition(
  { turns }: { turns: Turn[] },
  { min_collapse = 0.9, max_cross = 0.05, max_growth = 0.1 }: Record<string, string | number | undefined>,
): [boolean, string] {
  const seen = turns.filter(({ concept }) => concept !== null);
  const labelled = seen.filter(({ percept }) => (percept.metadata.cluster ?? null) !== null);
  const pairsBy = (groupOf: (turn: Turn) => unknown): number => {
    const sizes = new Map<string, number>();
    for (const key of labelled.map((turn) => JSON.stringify(groupOf(turn)))) sizes.set(key, (sizes.get(key) ?? 0) + 1);
    return [...sizes.values()].reduce((pairs, size) => pairs + (size * (size - 1)) / 2, 0);
  };
  const sameCluster = pairsBy(({ percept }) => percept.metadata.cluster);
  if (sameCluster === 0) return [false, 'no two percepts have the same metadata.cluster'];
  const both = pairsBy(({ percept, concept }) => [percept.metadata.cluster, concept]);
  const collapse = both / sameCluster;
  const cross = (pairsBy(({ concept }) => concept) - both) / Math.max(1, pairsBy(() => 0) - sameCluster);
  const conceptsIn = (some: Turn[]): number => new Set(some.map(({ concept }) => concept)).size;
  const before = conceptsIn(seen.slice(0, Math.ceil(seen.length * 0.8)));
  const growth = (conceptsIn(seen) - before) / before;
  const holds = collapse >= Number(min_collapse) && cross <= Number(max_cross) && growth <= Number(max_growth);
  return [
    holds,
    `${percent(collapse)} of pairs in a cluster and ${percent(cross)} of other pairs share a concept; concepts grew by ${percent(growth)} in the last fifth`,
  ];
}
