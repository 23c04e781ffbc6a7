import { ancestryOf } from '../../journal/ancestors.js';
import { isReusable } from '../../journal/effect-kinds.js';
import type { Event, OutcomeEvent } from '../../journal/events.js';
import type { Performed } from '../performed.js';
import type { Lookup, Store } from './store.js';

/** The outcomes of an earlier journal, such as a fork's parent. They match by request, whatever their key was. */
export class ParentStore implements Store {
  readonly name = 'parent';
  readonly isLasting = true;
  private readonly outcomes = new Map<string, OutcomeEvent>();

  readonly add = (event: Event): void => {
    if (event.type === 'outcome' && isReusable(event.kind)) this.outcomes.set(event.requestHash, event);
  };

  async get({ requestHash, origin }: Lookup): Promise<Performed | undefined> {
    const outcome = this.outcomes.get(requestHash);
    const digest = outcome?.origin;
    // A host may move, but another digest is another model. If its server is down, nothing newer is to be had.
    if (!digest || digest.includes('://')) return outcome;
    return (await origin().catch(() => digest)) === digest ? outcome : undefined;
  }
}

/** A store of these outcomes, if there are any. */
export function storesOf(outcomes: OutcomeEvent[] = []): Store[] {
  const store = new ParentStore();
  for (const outcome of outcomes) store.add(outcome);
  return outcomes.length > 0 ? [store] : [];
}

/** What a run and its ancestors paid for. */
export function storeOfAncestry(folder: string): ParentStore {
  const store = new ParentStore();
  for (const { events } of ancestryOf(folder)) for (const event of events) store.add(event);
  return store;
}
