import { isReusable } from '../../journal/effect-kinds.js';
import type { JournalEvent, OutcomeEvent } from '../../journal/events.js';
import type { Performed } from '../performed.js';
import type { Lookup, Store } from './store.js';

/** The outcomes of an earlier journal, such as a fork's parent. They match by request, whatever their key was. */
export class ParentStore implements Store {
  readonly name = 'parent';
  readonly isLasting = true;
  private readonly outcomes = new Map<string, OutcomeEvent>();

  readonly add = (event: JournalEvent): void => {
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
