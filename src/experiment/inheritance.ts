import { join } from 'node:path';
import { isTimedOut } from '../effects/kinds/command.js';
import { ParentStore } from '../effects/stores/parent-store.js';
import { ancestryOf, soundEventsOf } from '../journal/ancestors.js';
import { isReusable } from '../journal/effect-kinds.js';
import type { JournalEvent, OutcomeEvent } from '../journal/events.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import { groupsOf } from './sweep-record.js';

/** What the sweeps that a fork descends from have paid for. */
export class Inheritance {
  /** What their judges said. */
  readonly judged = new ParentStore();
  /** The folders of their trials. A request holds its seed, so only trials with the same one can share it. */
  private readonly bySeed = new Map<number, string[]>();

  constructor(parent: string | undefined) {
    for (const { folder, events } of ancestryOf(parent)) {
      const [start] = events;
      if (start?.type !== 'sweep') continue;
      for (const event of events) if (!isTimedOut(event)) this.judged.add(event);
      this.addTrials(folder, start);
    }
  }

  outcomesFor(seed: number): OutcomeEvent[] {
    const isWanted = (event: JournalEvent): boolean => event.type === 'outcome' && isReusable(event.kind);
    return (this.bySeed.get(seed) ?? []).flatMap((folder) => soundEventsOf(folder, isWanted) as OutcomeEvent[]);
  }

  private addTrials(folder: string, start: SweepEvent): void {
    for (const group of groupsOf({ folder, start, trials: [] }))
      for (const { seed, path } of group) this.bySeed.set(seed, [...(this.bySeed.get(seed) ?? []), join(folder, path)]);
  }
}
