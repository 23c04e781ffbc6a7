import { dirname, join, resolve } from 'node:path';
import { JournalError } from '../base/errors.js';
import { findListedModels } from '../effects/calls/known-models.js';
import { ParentStore } from '../effects/stores/parent-store.js';
import { type Ancestor, loadAncestry, type OnDamage, readSoundEvents } from '../journal/ancestors.js';
import { isReusable } from '../journal/effect-kinds.js';
import type { JournalEvent, OutcomeEvent } from '../journal/events.js';
import { listJournals } from '../journal/folders.js';
import { readSweepStart } from '../journal/reader.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { folderSource } from '../journal/source.js';
import { Spending } from '../journal/spending.js';
import { openTrials } from '../journal/trials/open-trials.js';
import type { TrialStore } from '../journal/trials/trial-store.js';
import { checkRows, findHome, readGroups, type SweepPlace } from '../records/rows/sweep-rows.js';
import { isTimedOut } from '../records/runs/trial-notes.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import { Relatives } from '../runs/relatives.js';
import type { TrialTask } from './engine/trial-engine.js';

/** What the sweeps that a fork descends from have paid for, and the relatives of any sweep. */
export class Inheritance {
  /** What their judges said. */
  readonly judged: ParentStore;
  /** Each damaged journal that has been met so far, in words. */
  readonly damage = new Set<string>();
  /** What the parent paid, if the fork resumes it and so shares its cap. */
  readonly continuedUsd: number;
  /** The models whose servers told them of their weights, by `placeOfModel`. */
  readonly listedModels: Set<string>;
  private readonly onDamage: OnDamage;
  /** Their trials. A request holds its seed, so only trials with the same one can share it. */
  private readonly bySeed = new Map<number, { store: TrialStore; trial: number }[]>();
  /** That of the parent, if the fork resumes it. */
  private readonly continuedStore: TrialStore | undefined;
  private relatives: Relatives | undefined;

  constructor(parent: string | undefined, isContinued = false) {
    this.onDamage = collectDamage(this.damage, parent ?? '');
    const ancestors = loadAncestry(parent, this.onDamage);
    this.judged = storeOfJudges(ancestors, this.onDamage);
    this.listedModels = findListedModels(ancestors);
    const stores = ancestors.map(({ folder, events: [start] }) =>
      start?.type === 'sweep' ? this.addTrials(folder, start) : undefined,
    );
    this.continuedStore = isContinued ? stores.at(-1) : undefined;
    this.continuedUsd = isContinued ? this.sumPaid(ancestors.at(-1)) : 0;
  }

  /** A sweep that is resumed may have been rescored since it stopped. */
  addRescorings(folder: string): void {
    addJudged(this.judged, readRescorings(folder, this.onDamage));
  }

  /** Other forks and whys may have made the same calls. `sweep` is the one that is resumed, or else the parent. */
  addRelatives(sweep: string, journalDir?: string): void {
    this.relatives = new Relatives(sweep, this.onDamage, journalDir);
    addRelatedJudges(this.judged, this.relatives, this.onDamage);
  }

  outcomesFor(seed: number): Pick<TrialTask, 'inherited' | 'continued' | 'related'> {
    const found = (this.bySeed.get(seed) ?? []).map(({ store, trial }) => ({
      store,
      outcomes: readSoundEvents(() => store.journal(trial), this.onDamage)
        .filter((event) => event.type === 'outcome')
        .filter(({ kind }) => isReusable(kind)),
    }));
    const inherited = found.flatMap(({ outcomes }) => outcomes);
    // Each fork has a copy of what it reused, which a queue need not carry twice.
    const nameOf = ({ requestHash, origin }: OutcomeEvent): string => `${requestHash} ${origin}`;
    const known = new Set(inherited.map(nameOf));
    return {
      inherited,
      related: this.relatives?.outcomesFor(seed).filter((outcome) => !known.has(nameOf(outcome))),
      continued: found.flatMap(({ store, outcomes }) => (store === this.continuedStore ? outcomes : [])),
    };
  }

  private sumPaid(parent: Ancestor | undefined): number {
    const spending = new Spending();
    for (const event of parent?.events ?? []) spending.addEvent(event);
    for (const { store, trial } of [...this.bySeed.values()].flat()) {
      if (store !== this.continuedStore) continue;
      for (const event of readSoundEvents(() => store.journal(trial), this.onDamage)) spending.addEvent(event);
    }
    return spending.mostPaidUsd;
  }

  private addTrials(folder: string, start: SweepEvent): TrialStore {
    const store = openTrials(folder, start);
    for (const group of readGroups({ folder, start })) {
      for (const { seed, number: trial } of group.filter(({ number }) => store.has(number)))
        this.bySeed.set(seed, [...(this.bySeed.get(seed) ?? []), { store, trial }]);
    }
    return store;
  }
}

/** A report may be mailed, so a place is named from the directory that the sweep is in. */
export function collectDamage(damage: Set<string>, sweep: string): OnDamage {
  return (text) => void damage.add(text.replace(join(dirname(resolve(sweep)), '/'), ''));
}

/** The sweep that a fork of this folder starts from. Of its own journal, a fork needs only the first event whole. */
export function findForkedSweep(named: string): SweepPlace {
  const readPlace = (folder: string): SweepPlace => {
    try {
      return readSweep(folder);
    } catch (error) {
      const start = error instanceof JournalError && readSweepStart(folder);
      if (!start) throw error;
      checkRows({ folder, start });
      return { folder, start };
    }
  };
  return readPlace(findHome(readPlace(named)));
}

/** What the judges of a sweep, of its ancestors and of its relatives have said. */
export function loadJudges(sweep: string, onDamage: OnDamage): ParentStore {
  const store = storeOfJudges(loadAncestry(sweep, onDamage), onDamage);
  addRelatedJudges(store, new Relatives(sweep, onDamage), onDamage);
  return store;
}

function addRelatedJudges(store: ParentStore, { sweeps }: Relatives, onDamage: OnDamage): void {
  for (const sweep of sweeps)
    for (const event of [...readSoundEvents(() => folderSource(sweep), onDamage), ...readRescorings(sweep, onDamage)])
      if (!isTimedOut(event)) store.addRelated(event);
}

/** What the judges of these sweeps, and of their rescorings, have said. */
function storeOfJudges(sweeps: Ancestor[], onDamage: OnDamage): ParentStore {
  const store = new ParentStore();
  for (const { folder, events } of sweeps) addJudged(store, [...events, ...readRescorings(folder, onDamage)]);
  return store;
}

function readRescorings(sweep: string, onDamage: OnDamage): JournalEvent[] {
  return listJournals(sweep).flatMap((each) => readSoundEvents(() => folderSource(each), onDamage));
}

/** A command may have timed out only because the machine was busy, so it runs again. */
function addJudged(store: ParentStore, events: JournalEvent[]): void {
  for (const event of events) if (!isTimedOut(event)) store.add(event);
}
