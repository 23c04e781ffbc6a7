import { sha256 } from '../base/hash.js';

/** A row's place in a seeded order. It depends on its id alone, so a larger sample holds a smaller one. */
export function seededRank(seed: number, purpose: string, id: string | number): string {
  return sha256(`${seed}/${purpose}/${id}`);
}

/** The `count` items of the lowest rank, lowest first. Little more than those is ever held. */
export async function lowestRanked<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  count: number,
  rank: (item: Item) => string,
): Promise<{ item: Item; position: number }[]> {
  let kept: { item: Item; position: number; rank: string }[] = [];
  let highest: string | undefined;
  const trim = (): void => {
    kept = kept.sort((left, right) => Number(left.rank > right.rank) - Number(left.rank < right.rank)).slice(0, count);
    highest = kept.at(-1)?.rank;
  };
  let position = 0;
  for await (const item of items) {
    const entry = { item, position: position++, rank: rank(item) };
    if (highest === undefined || entry.rank <= highest) kept.push(entry);
    if (kept.length > 2 * count) trim();
  }
  trim();
  return kept;
}
