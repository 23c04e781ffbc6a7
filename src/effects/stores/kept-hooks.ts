import type { OutcomeEvent } from '../../journal/events.js';
import type { Performed } from '../performed.js';
import type { Lookup, Store } from './store.js';

/**
 * What a run's hooks returned before one of its calls. A hook may read a clock or send a message, so a branch does
 * not run it again. One that asked a model has to, since its calls belong in the branch's journal too.
 */
export class KeptHooks implements Store {
  readonly name = 'parent';
  readonly isLasting = false;
  private readonly outcomes = new Map<string, OutcomeEvent>();

  /** `outcomes` are in their order. Without `key`, all of them come before it. */
  constructor(outcomes: OutcomeEvent[], key: string | undefined) {
    for (const outcome of outcomes) {
      if (outcome.key === key) break;
      if (outcome.kind === 'hook' && !outcome.nested) this.outcomes.set(outcome.requestHash, outcome);
    }
  }

  readonly serves = (kind: string): boolean => kind === 'hook';

  async get({ requestHash }: Lookup): Promise<Performed | undefined> {
    return this.outcomes.get(requestHash);
  }
}
