import seedrandom from 'seedrandom';
import { sha256 } from './hash.js';

export type Random = () => number;

/** The stream for one key of one run. This derivation is part of the journal format. */
export function randomStream(seed: number, key: string): Random {
  return seedrandom.alea(`${seed}/${key}`);
}

/** Below 2³¹, since Ollama wraps seeds at 32 bits and takes 2³² − 1 to mean "random". */
export function deriveSeed(seed: number, key: string): number {
  return Math.floor(randomStream(seed, key)() * 2 ** 31);
}

export function pick<Item>(items: readonly Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

export function shuffled<Item>(items: readonly Item[], random: Random): Item[] {
  const drawn = items.map((item) => ({ item, rank: random() }));
  return drawn.sort((left, right) => left.rank - right.rank).map(({ item }) => item);
}

/** A row's place in a seeded order. It depends on its id alone, so a larger sample holds a smaller one. */
export function seededRank(seed: number, purpose: string, id: string | number): string {
  return sha256(`${seed}/${purpose}/${id}`);
}

/** Lowest rank first. Items of equal rank keep their order. */
export function sortByRank<Item>(items: readonly Item[], getRank: (item: Item) => string): Item[] {
  return items
    .map((item) => ({ item, rank: getRank(item) }))
    .sort((left, right) => Number(left.rank > right.rank) - Number(left.rank < right.rank))
    .map(({ item }) => item);
}
