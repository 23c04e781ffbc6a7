type List<Item> = { head: Item; tail: List<Item> } | null;

/** First in, first out. It never changes, so that a search can go back to any earlier state. */
export class Fifo<Item> {
  constructor(
    private readonly front: List<Item> = null,
    private readonly back: List<Item> = null,
  ) {}

  add(item: Item): Fifo<Item> {
    if (!this.front && !this.back) return new Fifo({ head: item, tail: null });
    return new Fifo(this.front, { head: item, tail: this.back });
  }

  take(): { item: Item; rest: Fifo<Item> } | undefined {
    if (this.front) return { item: this.front.head, rest: new Fifo(this.front.tail, this.back) };
    let front: List<Item> = null;
    for (let link = this.back; link; link = link.tail) front = { head: link.head, tail: front };
    return front ? new Fifo(front).take() : undefined;
  }

  *[Symbol.iterator](): Generator<Item> {
    for (let next = this.take(); next; next = next.rest.take()) yield next.item;
  }
}
