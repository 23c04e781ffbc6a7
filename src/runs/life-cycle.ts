import fse from 'fs-extra';
import { fileError } from '../base/files.js';
import { Stop } from '../base/stop.js';
import type { PlanText } from '../compiler/compiled.js';
import type { EndEvent, StartEvent } from '../journal/events.js';
import type { Tail } from '../journal/format.js';
import { lockFolder } from '../journal/lock.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { Listeners } from '../journal/writer.js';
import { JournalWriter, writeFailure } from '../journal/writer.js';
import { writeCopies } from './source-copies.js';

/** How a journal is opened: with its first event, or after the last whole event that it has. */
export type JournalOpening =
  { start: StartEvent | SweepEvent; text: PlanText } | { tail: Tail; raisedLimits: Record<string, number> };

/** What a run or a sweep does in its journal. */
export interface JournalWork<Result> {
  opening: JournalOpening;
  listeners?: Listeners;
  work(journal: JournalWriter): Promise<Ending<Result>>;
}

export interface Ending<Result> {
  result: Result;
  /** What the journal's last event says. */
  event: Pick<EndEvent, 'status' | 'reason' | 'error' | 'digest'>;
  /** Writes the files that show the result. */
  writeResult(): void | Promise<void>;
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
  let journal: JournalWriter | undefined;
  try {
    const prepared = await prepare();
    if ('result' in prepared) return prepared.result;
    journal = open(folder, prepared);
    return await end(journal, await prepared.work(journal));
  } finally {
    try {
      journal?.close();
      // A run or a sweep that never got its first event leaves no folder behind.
      if (kind === 'new' && !journal) fse.removeSync(folder);
    } finally {
      unlock();
    }
  }
}

function open(folder: string, { opening, listeners }: JournalWork<unknown>): JournalWriter {
  let journal: JournalWriter | undefined;
  try {
    if ('start' in opening) {
      writeCopies(folder, opening.text, opening.start);
      journal = JournalWriter.create(folder, listeners);
      journal.append(opening.start);
    } else {
      journal = JournalWriter.reopen(folder, opening.tail, listeners);
      journal.append({ raisedLimits: opening.raisedLimits, time: Date.now(), type: 'resume' });
    }
    journal.write();
    return journal;
  } catch (error) {
    journal?.close();
    throw fileError('write to', folder, error instanceof Stop ? error.cause : error);
  }
}

async function end<Result>(journal: JournalWriter, ending: Ending<Result>): Promise<Result> {
  try {
    const { digest, error, reason, status } = ending.event;
    journal.append({ digest, error, reason, status, time: Date.now(), type: 'end' });
    journal.flush();
    await ending.writeResult();
    return ending.result;
  } catch (error) {
    return ending.failedBy(error instanceof Stop ? error : writeFailure(journal.folder, error));
  }
}
