// The user's own records that share an ancestor with a given one: its forks, its whys, and those of its ancestors.

import { basename, dirname, resolve } from 'node:path';
import { messageOf } from '../base/errors.js';
import { findParent, type OnDamage, readSoundEvents } from '../journal/ancestors.js';
import { isReusable } from '../journal/effect-kinds.js';
import type { OutcomeEvent, StartEvent } from '../journal/events.js';
import { isJournal, listJournals } from '../journal/folders.js';
import { TRIALS_FOLDER } from '../journal/format.js';
import type { CallChange } from '../journal/schemas/branch.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { firstLineSource, folderSource, type JournalSource } from '../journal/source.js';
import { openTrials } from '../journal/trials/open-trials.js';
import { readGroups } from '../records/rows/sweep-rows.js';
import { isTimedOut } from '../records/runs/trial-notes.js';
import { isSigned } from './trust/signature.js';

type Member = { folder: string; start: StartEvent | SweepEvent };

/** What the relatives of a run, a trial or a sweep have paid for. Each may be damaged, running or deleted meanwhile. */
export class Relatives {
  /** The record and those that it was forked from. A trial ends the line, and its sweep is a relative. */
  private readonly line: string[];
  private readonly family: Member[];
  private bySeed: Map<number, (() => JournalSource)[]> | undefined;

  /** They are looked for beside the record and each of its ancestors, and in `journalDir`. */
  constructor(
    address: string,
    private readonly onDamage: OnDamage = () => {},
    journalDir?: string,
  ) {
    this.line = listLine(resolve(address), (each) => each);
    this.family = findFamily(listLine(resolve(address), findRecord), journalDir);
  }

  get sweeps(): string[] {
    return this.members.filter(({ start }) => start.type === 'sweep').map(({ folder }) => folder);
  }

  /** What the branches among them, and in the record's own line, have changed. */
  listChanges(): CallChange[] {
    return this.family.flatMap(({ start }) => (start.type === 'start' && start.branch?.changes) || []);
  }

  /** A request holds its seed, so only runs and trials with the same one can share it. */
  outcomesFor(seed: number): OutcomeEvent[] {
    this.bySeed ??= this.indexBySeed();
    const outcomes = new Map<string, OutcomeEvent>();
    for (const open of this.bySeed.get(seed) ?? [])
      this.tryReading(() => {
        if (this.line.includes(resolve(open().address))) return;
        for (const event of readSoundEvents(open, this.onDamage))
          if (event.type === 'outcome' && isReusable(event.kind) && !isTimedOut(event))
            outcomes.set(`${event.requestHash} ${event.origin}`, event);
      });
    return [...outcomes.values()];
  }

  private get members(): Member[] {
    return this.family.filter(({ folder }) => !this.line.includes(folder));
  }

  private indexBySeed(): Map<number, (() => JournalSource)[]> {
    const bySeed = new Map<number, (() => JournalSource)[]>();
    const add = (seed: number, open: () => JournalSource): void => addTo(bySeed, seed, open);
    for (const { folder, start } of this.members)
      this.tryReading(() => {
        if (start.type === 'start') return add(start.seed, () => folderSource(folder));
        const store = openTrials(folder, start);
        for (const group of readGroups({ folder, start }))
          for (const { seed, number } of group) if (store.has(number)) add(seed, () => store.journal(number));
      });
    return bySeed;
  }

  /** Nobody named a relative, so no fault of its files may stop the record that looks at it. */
  private tryReading(read: () => void): void {
    try {
      read();
    } catch (error) {
      this.onDamage(`${messageOf(error)} Its calls were not reused.`);
    }
  }
}

/** It ends with the first ancestor that is gone, whose other forks may still be there. */
function listLine(first: string, place: (address: string) => string): string[] {
  const line = new Set([place(first)]);
  for (const address of line) {
    const parent = findParent(address);
    if (parent) line.add(place(parent));
  }
  return [...line];
}

/** The search never goes through a stranger's record, since the user's fork of one holds its replies. */
function findFamily(line: string[], journalDir: string | undefined): Member[] {
  const forks = new Map<string, string[]>();
  const dirs = new Set([...line.map((folder) => dirname(folder)), ...(journalDir ? [resolve(journalDir)] : [])]);
  for (const folder of [...dirs].flatMap(listReadable)) {
    const parent = findParent(folder);
    if (parent) addTo(forks, findRecord(parent), folder);
  }
  const family: Member[] = [];
  const reached = new Set(line);
  for (const folder of reached) {
    const [start] = readSoundEvents(() => firstLineSource(folder));
    const isOwn = (start?.type === 'start' || start?.type === 'sweep') && isSigned(start);
    if (isOwn) family.push({ folder, start });
    if (isOwn || line.includes(folder)) for (const fork of forks.get(folder) ?? []) reached.add(fork);
  }
  return family;
}

/** An ancestor may lie in a directory that the user cannot list. */
function listReadable(journalDir: string): string[] {
  try {
    return listJournals(journalDir);
  } catch {
    return [];
  }
}

/** A trial's record is its sweep. */
function findRecord(address: string): string {
  const sweep = resolve(address, '../../..');
  // The sweep may be damaged, so it is not read.
  return basename(resolve(address, '../..')) === TRIALS_FOLDER && isJournal(sweep) ? sweep : address;
}

function addTo<Name, Value>(lists: Map<Name, Value[]>, name: Name, value: Value): void {
  const list = lists.get(name) ?? [];
  list.push(value);
  lists.set(name, list);
}
