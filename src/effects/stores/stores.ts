import { isReusable } from '../../journal/effect-kinds.js';
import type { OutcomeEvent } from '../../journal/events.js';
import type { Reading } from '../../replies/reading.js';
import type { Reply } from '../../replies/reply.js';
import type { Effect, Outside } from '../effect.js';
import type { Performed } from '../performed.js';
import { spentOn } from '../usage.js';
import type { Store } from './store.js';

/** The one way in which a run looks for other runs' outcomes, and offers them its own. */
export class Stores {
  constructor(
    private readonly stores: Store[],
    private readonly reading: Reading,
  ) {}

  get isEmpty(): boolean {
    return this.stores.length === 0;
  }

  /** The outcome of the first store that has one. */
  async find(effect: Effect, requestHash: string, outside: Outside): Promise<Performed | undefined> {
    const lookup = { kind: effect.kind, requestHash, origin: async () => effect.origin?.(outside) };
    for (const store of this.storesFor(effect)) {
      const found = await store.get(lookup);
      if (found) return { ...this.asIfLive(found, effect), reused: store.name };
    }
    return undefined;
  }

  /** Holds back other runs that make the same request, until the function that this gives is called. */
  async claim(effect: Effect, requestHash: string): Promise<(() => void) | undefined> {
    return this.storesFor(effect)
      .find((store) => store.claim)
      ?.claim?.(requestHash);
  }

  /** A cache can fail to write, so the stores after it, which are in memory, go first. */
  put(effect: Effect, outcome: OutcomeEvent): void {
    for (const store of this.storesFor(effect).toReversed()) store.put?.(outcome);
  }

  /** A function that was handed to the library has no source by which another process could know it. */
  private storesFor({ kind, model }: Effect): Store[] {
    return isReusable(kind) ? this.stores.filter(({ isLasting }) => !(isLasting && model?.function)) : [];
  }

  /** A stored outcome counts at today's price, and a stored reply is read by this run's rules. */
  private asIfLive(
    { value, usage, origin, durationMs, adapted, answeredBy }: Performed,
    { kind, model }: Effect,
  ): Performed {
    if (!model || !usage) return { value, origin, durationMs };
    const hasSpentAllTokens = usage.outputTokens >= model.options.maxTokens;
    return {
      value: kind === 'model' ? this.reading.reply(value as Reply, hasSpentAllTokens) : value,
      usage: spentOn(model, usage),
      origin,
      durationMs,
      adapted,
      answeredBy,
    };
  }
}
