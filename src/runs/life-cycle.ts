import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../base/files.js';
import { removeFolder } from '../base/folder.js';
import { VERSION } from '../base/package.js';
import { redactPrinting } from '../base/secrets/printing.js';
import { Stop } from '../base/stop.js';
import type { PlanText } from '../compiler/compiled.js';
import type { EndEvent, StartEvent } from '../journal/events.js';
import type { Tail } from '../journal/format.js';
import { refuseLinks } from '../journal/links.js';
import { lockFolder } from '../journal/lock.js';
import type { RecordedTopology } from '../journal/schemas/conclusions.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import type { JournalTarget, Listeners } from '../journal/writer.js';
import { JournalWriter, writeFailure } from '../journal/writer.js';
import { writeCopies } from './source-copies.js';

/** How a journal is opened: with its first event, or after the last whole event that it has. */
export type JournalOpening =
  | { start: StartEvent | SweepEvent; text: PlanText; contents?: Uint8Array[] }
  | {
      tail: Tail;
      raisedLimits: Record<string, number>;
      signature?: string;
      startsOver?: boolean;
      topology?: RecordedTopology;
      /** The files that show the result so far, which would be out of date. */
      staleFiles: string[];
    };

/** What a run or a sweep does in its journal. */
export interface JournalWork<Result> {
  opening: JournalOpening;
  listeners?: Listeners;
  work(journal: JournalWriter): Promise<Ending<Result>>;
}

export interface Ending<Result> {
  result: Result;
  /** What the journal's last event says. */
  event: Omit<EndEvent, 'type' | 'time'>;
  /** Writes the files that show the result. */
  writeResult(): void;
  /** The result if the ending itself cannot be written. */
  failedBy(stop: Stop): Result;
}

/**
 * The life cycle of every run and sweep: lock its folder, open its journal, work, and end it.
 * `prepare` runs under the lock, before the journal is opened, so it may still refuse. It gives a result if no work is left.
 */
export async function withJournal<Result>(
  folder: string,
  kind: 'new' | 'existing' | 'taken over',
  prepare: () => Promise<JournalWork<Result> | { result: Result }>,
): Promise<Result> {
  const unlock = lockFolder(folder, kind === 'taken over');
  const stopRedacting = redactPrinting();
  let journal: JournalWriter | undefined;
  try {
    if (kind !== 'new') refuseLinks(folder);
    const prepared = await prepare();
    if ('result' in prepared) return prepared.result;
    journal = openInFolder(folder, prepared);
    return end(journal, await prepared.work(journal));
  } finally {
    try {
      journal?.close();
      // A run or a sweep that never got its first event leaves no folder behind.
      if (kind === 'new' && !journal) rmSync(folder, { recursive: true, force: true });
    } finally {
      stopRedacting();
      unlock();
    }
  }
}

/** The same for a trial, whose journal is in its sweep's store, under the sweep's lock. */
export async function withTrialJournal<Result>(
  target: JournalTarget,
  { opening, listeners, work }: JournalWork<Result>,
): Promise<Result> {
  const journal = begin(target.address, opening, () => new JournalWriter(target, listeners));
  try {
    return end(journal, await work(journal));
  } finally {
    journal.close();
    if (existsSync(target.scratch)) removeFolder(target.scratch);
  }
}

export function openInFolder(
  folder: string,
  { opening, listeners }: Omit<JournalWork<unknown>, 'work'>,
): JournalWriter {
  return begin(folder, opening, () => {
    if ('start' in opening) writeCopies(folder, opening.text, opening.start);
    else for (const name of opening.staleFiles) rmSync(join(folder, name), { force: true });
    return JournalWriter.inFolder(folder, 'tail' in opening ? opening.tail : undefined, listeners);
  });
}

function begin(address: string, opening: JournalOpening, open: () => JournalWriter): JournalWriter {
  let journal: JournalWriter | undefined;
  try {
    journal = open();
    for (const bytes of ('start' in opening && opening.contents) || []) journal.keepFile(bytes);
    if ('start' in opening) journal.append(opening.start);
    else
      journal.append({
        raisedLimits: opening.raisedLimits,
        signature: opening.signature,
        startsOver: opening.startsOver || undefined,
        time: Date.now(),
        topology: opening.topology,
        type: 'resume',
        version: VERSION,
      });
    // Nobody watches a trial's folder, so its first event can wait for its next write.
    if (journal.hasViews) journal.write();
    return journal;
  } catch (error) {
    journal?.close();
    throw fileError('write to', address, error instanceof Stop ? error.cause : error);
  }
}

function end<Result>(journal: JournalWriter, ending: Ending<Result>): Result {
  try {
    const { digest, error, files, reason, report, result, status } = ending.event;
    // A journal that has an end has whole views too.
    if (journal.hasViews) journal.flush();
    journal.append({ digest, error, files, reason, report, result, status, time: Date.now(), type: 'end' });
    journal.flush();
    ending.writeResult();
    return ending.result;
  } catch (error) {
    return ending.failedBy(error instanceof Stop ? error : writeFailure(journal.folder, error));
  }
}
