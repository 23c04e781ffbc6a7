import type { Json } from '../base/json.js';
import type { EffectEvent, JournalEvent } from '../journal/events.js';
import { readFrom } from '../journal/lines.js';
import { folderSource } from '../journal/source.js';
import type { Span } from '../records/sweeps/follow-sweep.js';
import { Arrangement } from '../report/traces/arrangement.js';
import type { Calls } from './page-data.js';

/** What the scorers of each trial asked and were told. It keeps only where that lies in the sweep's own journal. */
export class Judging {
  private readonly byId = new Map<Json | undefined, Span>();
  private readonly byTrial = new Map<number | undefined, Map<string, Span>>();

  constructor(private readonly folder: string) {}

  readonly add = (event: JournalEvent, span: Span): void => {
    if (event.type === 'message' || event.type === 'settings') this.byId.set(event.id, span);
    if (event.type !== 'outcome' && event.type !== 'failure') return;
    this.byTrial.set(event.trial, (this.byTrial.get(event.trial) ?? new Map()).set(event.key, span));
  };

  readCalls(trial: number): Calls {
    const arranged = new Arrangement();
    for (const span of this.byTrial.get(trial)?.values() ?? []) {
      const effect = this.read(span) as JournalEvent & EffectEvent;
      const sent = [this.find(effect.request.settings)];
      for (let link = this.find(effect.request.message); link?.type === 'message'; link = this.find(link.previous))
        sent.unshift(link);
      for (const event of [...sent, effect]) if (event) arranged.add(event);
    }
    const { steps, messages, settings } = arranged;
    return { steps, messages, settings };
  }

  private find(id: Json | undefined): JournalEvent | undefined {
    const span = this.byId.get(id);
    return span && this.read(span);
  }

  private read({ offset, bytes }: Span): JournalEvent {
    return JSON.parse(readFrom(folderSource(this.folder).file, offset, bytes).toString().trim());
  }
}
