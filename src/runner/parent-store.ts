import type { JournalEvent, OutcomeEvent } from '../journal/events.js';
import { isReusable } from '../journal/format.js';
import type { Performed, Reuse, Store } from './effect.js';

/** The outcomes of an earlier journal, such as a fork's parent. It serves a request wherever that stood there. */
export class ParentStore implements Store {
  readonly name = 'parent';
  private readonly outcomes = new Map<string, OutcomeEvent>();

  readonly add = (event: JournalEvent): void => {
    if (event.type === 'outcome' && isReusable(event)) this.outcomes.set(event.requestHash, event);
  };

  async find(requestHash: string, { model, origin }: Reuse): Promise<Performed | undefined> {
    const outcome = model?.isSourceless ? undefined : this.outcomes.get(requestHash);
    const digest = outcome?.origin;
    // A host may move, but another digest is another model. If its server is down, nothing newer is to be had.
    if (!digest || digest.includes('://')) return outcome;
    return (await origin().catch(() => digest)) === digest ? outcome : undefined;
  }
}
