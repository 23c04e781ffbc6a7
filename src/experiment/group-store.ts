import type { Event, OutcomeEvent } from '../journal/events.js';
import { isReusable } from '../journal/format.js';
import { cacheKey } from '../runner/cache.js';
import type { Performed, Reuse, Store } from '../runner/effect.js';

/**
 * A sweep's own cache. Only trials with the same seed can make the same request,
 * so each row and repeat has a store that lasts no longer than its trials.
 */
export class GroupStore implements Store {
  readonly name = 'sweep';
  private readonly outcomes = new Map<string, OutcomeEvent>();
  private readonly inFlight = new Map<string, { owner: Reuse; waiters: (() => void)[] }>();

  async find(requestHash: string, reuse: Reuse, claims: boolean): Promise<Performed | undefined> {
    const key = cacheKey(requestHash, await reuse.origin());
    for (let call = this.inFlight.get(requestHash); call; call = this.inFlight.get(requestHash)) {
      const { waiters } = call;
      await new Promise<void>((resolve) => waiters.push(resolve));
    }
    if (claims && !this.outcomes.has(key)) this.inFlight.set(requestHash, { owner: reuse, waiters: [] });
    return this.outcomes.get(key);
  }

  readonly keep = (event: Event): void => {
    if (event.type === 'outcome' && isReusable(event))
      this.outcomes.set(cacheKey(event.requestHash, event.origin), event);
  };

  release(requestHash: string, reuse: Reuse): void {
    const call = this.inFlight.get(requestHash);
    if (call?.owner !== reuse) return;
    this.inFlight.delete(requestHash);
    for (const waiter of call.waiters) waiter();
  }
}
