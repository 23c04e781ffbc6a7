import { isReusable } from '../../journal/effect-kinds.js';
import type { OutcomeEvent } from '../../journal/events.js';
import type { Performed } from '../performed.js';
import type { Lookup, Store } from '../stores/store.js';

/** What a run paid for before it started over. A resume holds its models to their origins, so the request is enough. */
export class EarlierAttempts implements Store {
  readonly name = 'earlier attempt';
  readonly isLasting = false;
  private readonly outcomes: Map<string, OutcomeEvent>;

  constructor(outcomes: OutcomeEvent[]) {
    this.outcomes = new Map(outcomes.filter(({ kind }) => isReusable(kind)).map((event) => [event.requestHash, event]));
  }

  async get({ requestHash }: Lookup): Promise<Performed | undefined> {
    return this.outcomes.get(requestHash);
  }
}
