import { setTimeout as sleep } from 'node:timers/promises';
import { Drain } from '../base/interrupts.js';
import type { QueueEvent } from '../journal/schemas/sweep-events.js';
import type { TrialWriter } from '../journal/trials/trial-writer.js';
import type { Sweep } from '../sweep/sweep.js';
import type { Connection } from './connection.js';
import type { SharedSweep } from './shared-sweep.js';
import { JournalCopy } from './trial-copy.js';
import { noteModels } from './watch.js';

const POLL_MS = 20;
const GIVE_UP_MS = 5000;

/** Where the trials go that are taken back. Its journal must be open, and its record told of each event. */
export type Home = Pick<Sweep, 'record' | 'store' | 'journal' | 'budget' | 'services'>;

/** The trials that a dispatcher has put on the queue, and withdraws itself. */
interface OwnTrials {
  stopOffering(): Promise<unknown>;
  withdraw(): Promise<void>;
  has(trial: number): boolean;
}

/**
 * Stops the workers at their next effect, and takes back every trial, so that the record has all that was paid. As on
 * one machine, it waits for the calls in flight unless the signal gives them up. Gives false if Redis still has trials.
 */
export async function leaveQueue(
  connection: Connection,
  shared: SharedSweep,
  home: Home,
  signal: AbortSignal | undefined,
  own?: OwnTrials,
): Promise<boolean> {
  let isLate = false;
  const findDrain = (): Drain | undefined => (signal?.reason instanceof Drain ? signal.reason : undefined);
  const mayWait = (): boolean => !isLate && (!signal?.aborted || findDrain()?.waitsFor('server') === true);
  const withdraw = async (trial: number): Promise<void> => {
    if (own?.has(trial) || (await connection.jobs.remove(shared.jobId(trial))) !== 1) return;
    await copyHome(shared, home, trial);
    await shared.forget(trial, home.budget.spentUsd);
  };
  const leave = async (): Promise<boolean> => {
    await own?.stopOffering();
    await shared.shut();
    await noteModels(shared, home);
    while (!isLate) {
      await own?.withdraw();
      // An earlier coordinator may have left some.
      for (const trial of await shared.listTrials()) await withdraw(trial);
      if (await shared.clearIfEmpty()) return true;
      if (!mayWait()) break;
      findDrain()?.onWait?.();
      await sleep(POLL_MS);
    }
    // The trials that workers are busy with stay in Redis, but the replies that they have so far are paid for.
    if (!isLate) for (const trial of await shared.listTrials()) await copyHome(shared, home, trial);
    return false;
  };
  const giveUp = async (): Promise<boolean> => {
    // A Redis that is away is not waited for.
    do await sleep(GIVE_UP_MS, undefined, { ref: false });
    while (connection.redis.status === 'ready' && mayWait());
    return false;
  };
  try {
    if (!(await Promise.race([leave(), giveUp()]))) return false;
  } finally {
    isLate = true;
  }
  const { id, priority, signature, url } = home.record.queue as QueueEvent;
  home.journal.append({ id, isEmpty: true, priority, signature, type: 'queue', url });
  return true;
}

async function copyHome(shared: SharedSweep, { record, store, journal, budget }: Home, trial: number): Promise<void> {
  const bytes = await shared.takeJournal(trial, journal.files);
  const copy = new JournalCopy(record.start, store as TrialWriter, trial);
  const countedUsd = copy.spending.mostPaidUsd;
  await copy.update(bytes);
  budget.count(copy.spending.mostPaidUsd - countedUsd);
}
