import { join } from 'node:path';
import { isTimedOut } from '../effects/kinds/command.js';
import { ParentStore } from '../effects/stores/parent-store.js';
import type { Ancestor } from '../journal/ancestors.js';
import { loadAncestry, soundEventsOf } from '../journal/ancestors.js';
import { isReusable } from '../journal/effect-kinds.js';
import type { JournalEvent, OutcomeEvent } from '../journal/events.js';
import { listJournals } from '../journal/folders.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import { readGroups } from '../records/sweep-record.js';

/** What the sweeps that a fork descends from have paid for. */
export class Inheritance {
  /** What their judges said. */
  readonly judged: ParentStore;
  /** The folders of their trials. A request holds its seed, so only trials with the same one can share it. */
  private readonly bySeed = new Map<number, string[]>();

  constructor(parent: string | undefined) {
    const ancestors = loadAncestry(parent);
    this.judged = storeOfJudges(ancestors);
    for (const { folder, events } of ancestors) if (events[0]?.type === 'sweep') this.addTrials(folder, events[0]);
  }

  outcomesFor(seed: number): OutcomeEvent[] {
    const isWanted = (event: JournalEvent): boolean => event.type === 'outcome' && isReusable(event.kind);
    return (this.bySeed.get(seed) ?? []).flatMap((folder) => soundEventsOf(folder, isWanted) as OutcomeEvent[]);
  }

  private addTrials(folder: string, start: SweepEvent): void {
    for (const group of readGroups({ folder, start, trials: [] }))
      for (const { seed, path } of group) this.bySeed.set(seed, [...(this.bySeed.get(seed) ?? []), join(folder, path)]);
  }
}

/** What the judges of these sweeps, and of their rescorings, have said. */
export function storeOfJudges(sweeps: Ancestor[]): ParentStore {
  const store = new ParentStore();
  for (const { folder, events } of sweeps) {
    const rescored = listJournals(folder).flatMap((each) => soundEventsOf(each, ({ type }) => type === 'outcome'));
    // A command may have timed out only because the machine was busy, so it runs again.
    for (const event of [...events, ...rescored]) if (!isTimedOut(event)) store.add(event);
  }
  return store;
}
