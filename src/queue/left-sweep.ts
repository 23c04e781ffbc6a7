// Whatever goes on from a sweep that was left on a queue first takes back what Redis holds of it.

import { messageOf, SimAgentError } from '../base/errors.js';
import { tell } from '../base/listener.js';
import { oneLine } from '../base/text.js';
import { KnownModels } from '../effects/calls/known-models.js';
import { SWEEP_VIEWS } from '../journal/format.js';
import { findWriter } from '../journal/lock.js';
import type { QueueEvent } from '../journal/schemas/sweep-events.js';
import { countTrialsUnderWay, readSweep } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { openInFolder, withJournal } from '../runs/life-cycle.js';
import { Ownership } from '../runs/trust/signature.js';
import { SweepBudget } from '../sweep/engine/sweep-budget.js';
import { type Connection, connect } from './connection.js';
import { type Home, leaveQueue } from './leaving.js';
import type { QueueOptions } from './options.js';
import { SharedSweep } from './shared-sweep.js';

/** A Redis that is gone is the usual reason to leave a queue, so it is not waited for long. */
const CONNECT_TIMEOUT_MS = 3000;

type Notify = QueueOptions['onNotice'];

/** For a resume that leaves its queue. Gives false if it was interrupted first, and so is still on that queue. */
export async function collectForResume(
  home: Home,
  isOwn: boolean,
  signal: AbortSignal | undefined,
  onNotice: Notify,
): Promise<boolean> {
  const { record, journal } = home;
  const obstacle = await findObstacle(record, isOwn, onNotice, (connection) => collect(connection, home, signal));
  countTrialsUnderWay(record);
  if (obstacle === undefined) return true;
  if (signal?.aborted) return false;
  const text = `This sweep left its queue without the replies that Redis may have held. ${obstacle} So "paid" and the cap may lack them, and they may be paid for again. Stop that queue's workers, and check your provider's bill.`;
  journal.append({ text, type: 'warning' });
  tell(onNotice, text);
  return true;
}

/** The replies go into the parent's record, which paid for them, and the fork reuses them from there. */
export async function collectForFork(parent: SweepRecord, { queue, onNotice }: QueueOptions): Promise<void> {
  const { folder } = parent;
  const obstacle = findWriter(folder)
    ? 'A process is still running it.'
    : await withJournal(folder, 'existing', async () => ({ result: await collectUnderLock(folder, onNotice) }));
  if (obstacle === undefined) return;
  const problem = `${folder} was left on a queue, and a fork would pay again for the replies that only Redis holds. ${obstacle}`;
  if (queue === 'none') tell(onNotice, `${problem} It goes on without them.`);
  else throw new SimAgentError(`${problem} Finish it with "sim-agent resume" first, or add --queue none to pay again.`);
}

async function collectUnderLock(folder: string, onNotice: Notify): Promise<string | undefined> {
  const ownership = new Ownership();
  const record = readSweep(folder, ownership.add);
  if (!record.isLeftOnQueue) return undefined;
  return findObstacle(record, ownership.isOwn, onNotice, async (connection) => {
    const budget = new SweepBudget(record.maxCostUsd, record.sumSpending().mostPaidUsd);
    // Its end and its report would no longer match its trials, so it is opened as a resume opens it.
    const opening = { tail: record.tail, raisedLimits: {}, staleFiles: SWEEP_VIEWS };
    const journal = openInFolder(folder, { opening, listeners: { onAppend: record.add } });
    const store = record.openForWriting();
    try {
      const services = { knownModels: new KnownModels(new Map(record.digests), journal) };
      const isEmpty = await collect(connection, { record, store, journal, budget, services }, undefined);
      journal.flush();
      return isEmpty;
    } finally {
      store.close();
      journal.close();
    }
  });
}

function collect(connection: Connection, home: Home, signal: AbortSignal | undefined): Promise<boolean> {
  const { id } = home.record.queue as QueueEvent;
  return leaveQueue(connection, new SharedSweep(connection.redis, id), home, signal);
}

/** Connects to the record's queue for `takeBack`. Gives a sentence that says why, if Redis may still hold trials. */
async function findObstacle(
  record: SweepRecord,
  isOwn: boolean,
  onNotice: Notify,
  takeBack: (connection: Connection) => Promise<boolean>,
): Promise<string | undefined> {
  const url = record.queue?.url ?? '';
  // The queue that a stranger's record names would be sent REDIS_PASSWORD.
  if (!isOwn)
    return `Redis at ${oneLine(url, 200)} was not asked, since the record was not made by you on this machine, or is from an earlier version.`;
  let connection: Connection | undefined;
  try {
    connection = await connect(url, () => {}, CONNECT_TIMEOUT_MS);
    tell(onNotice, `Taking back the trials that Redis at ${url} holds, once their calls in flight are answered.`);
    return (await takeBack(connection)) ? undefined : `Redis at ${url} has gone.`;
  } catch (error) {
    // The cure in a refusal is for a queue that the user has just named.
    return `${oneLine(messageOf(error), 300).replace(/(, so .*|\.)$/, '')}.`;
  } finally {
    connection?.close();
  }
}
