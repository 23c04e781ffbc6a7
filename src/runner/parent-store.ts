import type { OutcomeEvent } from '../journal/events.js';
import { type RunRecord, readRecord } from '../journal/record.js';
import type { Performed, Reuse, Store } from './effect.js';

/** The run that a fork comes from. It serves a request wherever that stood in it. */
export class ParentStore implements Store {
  readonly name = 'parent';
  readonly record: RunRecord;
  private readonly outcomes = new Map<string, OutcomeEvent>();

  constructor(folder: string) {
    this.record = readRecord(folder, (event) => {
      if (event.type === 'outcome' && event.kind !== 'hook') this.outcomes.set(event.requestHash, event);
    });
  }

  async find(requestHash: string, { model }: Reuse): Promise<Performed | undefined> {
    const outcome = this.outcomes.get(requestHash);
    const digest = model && this.record.digests.get(model.name);
    if (!outcome || !model || digest === undefined) return outcome;
    // Another model may have taken the name since. If its server is down, nothing newer is to be had anyway.
    return (await model.origin().catch(() => digest)) === digest ? outcome : undefined;
  }
}
