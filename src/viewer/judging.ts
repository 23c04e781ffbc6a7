import type { Json } from '../base/json.js';
import type { EffectEvent, JournalEvent } from '../journal/events.js';
import { Arrangement } from '../report/arrangement.js';
import type { Calls } from './page-data.js';

/** What the scorers of each trial asked and were told, out of a sweep's own journal. */
export class Judging {
  private readonly byId = new Map<Json | undefined, JournalEvent>();
  private readonly byTrial = new Map<number | undefined, Map<string, JournalEvent & EffectEvent>>();

  readonly add = (event: JournalEvent): void => {
    if (event.type === 'message' || event.type === 'settings') this.byId.set(event.id, event);
    if (event.type !== 'outcome' && event.type !== 'failure') return;
    this.byTrial.set(event.trial, (this.byTrial.get(event.trial) ?? new Map()).set(event.key, event));
  };

  of(trial: number): Calls {
    const arranged = new Arrangement();
    for (const effect of this.byTrial.get(trial)?.values() ?? []) {
      const sent = [this.byId.get(effect.request.settings)];
      for (
        let link = this.byId.get(effect.request.message);
        link?.type === 'message';
        link = this.byId.get(link.previous)
      )
        sent.unshift(link);
      for (const event of [...sent, effect]) if (event) arranged.add(event);
    }
    const { steps, messages, settings } = arranged;
    return { steps, messages, settings };
  }
}
