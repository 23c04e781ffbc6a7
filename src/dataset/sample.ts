import { sortByRank } from '../base/random.js';

type Ranked<Item> = { item: Item; position: number; rank: string };

/** Keeps the `count` items of the lowest rank. Little more than those is ever held. */
export class Draw<Item> {
  private kept: Ranked<Item>[] = [];
  private highest: string | undefined;
  private position = 0;

  constructor(private readonly count: number) {}

  add(item: Item, rank: string): void {
    const entry = { item, position: this.position++, rank };
    if (this.highest === undefined || rank <= this.highest) this.kept.push(entry);
    if (this.kept.length > 2 * this.count) this.highest = this.listLowest().at(-1)?.rank;
  }

  /** Lowest first. */
  listLowest(): Ranked<Item>[] {
    this.kept = sortByRank(this.kept, ({ rank }) => rank).slice(0, this.count);
    return this.kept;
  }
}

/** The `count` items of the lowest rank, lowest first. */
export async function lowestRanked<Item>(
  items: AsyncIterable<Item> | Iterable<Item>,
  count: number,
  rank: (item: Item) => string,
): Promise<{ item: Item; position: number }[]> {
  const draw = new Draw<Item>(count);
  for await (const item of items) draw.add(item, rank(item));
  return draw.listLowest();
}
