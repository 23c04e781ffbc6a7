import { randomUUID } from 'node:crypto';
import { SimAgentError } from '../base/errors.js';
import { tell } from '../base/listener.js';
import type { Priority } from '../journal/format.js';
import type { QueueEvent } from '../journal/schemas/sweep-events.js';
import { signQueue } from '../runs/trust/signature.js';
import type { LeftOnQueue, Placement, PlaceTrials, Sweep } from '../sweep/sweep.js';
import type { Connection } from './connection.js';
import type { QueueOptions } from './options.js';

/** Lets a sweep place its trials, here or on a queue, and closes the connection when the sweep is over. */
export async function withQueue<Value>(
  options: QueueOptions & { model?: unknown; cache?: string },
  sweep: (place: PlaceTrials) => Promise<Value>,
): Promise<Value> {
  let connection: Connection | undefined;
  const place: PlaceTrials = async (recorded, left) => {
    const { queue = recorded?.url ?? 'none', priority = recorded?.priority ?? 'normal', onNotice } = options;
    if (queue === 'none') {
      if (options.priority) throw new SimAgentError('A priority is for a sweep on a queue. Add --queue redis://HOST.');
      return afterCollecting(here(recorded), left, onNotice);
    }
    if (options.model !== undefined && typeof options.model !== 'string')
      throw new SimAgentError(
        'A function or a model object cannot go over a queue. Export it from a file, and give the model "function:PATH".',
      );
    // Only now is the queue's code loaded.
    connection = await (await import('./connection.js')).connect(queue, (text) => tell(onNotice, text));
    if (options.cache !== undefined)
      connection.notice('Here the cache serves only the judges. Give each worker a --cache of its own.');
    // After trials have run here, whatever Redis still holds of them is out of date.
    const placement = await onQueue(connection, recorded?.url ? recorded.id : randomUUID(), priority);
    // On the same queue, the dispatcher goes on with the trials where they are.
    return connection.url === recorded?.url ? placement : afterCollecting(placement, left, onNotice);
  };
  try {
    return await sweep(place);
  } finally {
    connection?.close();
  }
}

function afterCollecting(
  placement: Placement,
  left: LeftOnQueue | undefined,
  onNotice: QueueOptions['onNotice'],
): Placement {
  if (!left) return placement;
  return {
    ...placement,
    async dispatcherFor(sweep, study, signal) {
      const { collectForResume } = await import('./left-sweep.js');
      const hasLeft = await collectForResume(sweep, left.isOwn, signal, onNotice);
      return hasLeft ? placement.dispatcherFor(sweep, study, signal) : undefined;
    },
  };
}

function here(recorded: QueueEvent | undefined): Placement {
  return {
    isLocal: true,
    async dispatcherFor(sweep) {
      if (recorded?.url)
        journalPlace(sweep, { id: recorded.id, priority: recorded.priority, type: 'queue', url: null });
      return undefined;
    },
  };
}

async function onQueue(connection: Connection, id: string, priority: Priority): Promise<Placement> {
  const { QueueDispatcher } = await import('./dispatcher.js');
  return {
    isLocal: false,
    async dispatcherFor(sweep, study) {
      journalPlace(sweep, { id, priority, type: 'queue', url: connection.url });
      return new QueueDispatcher(sweep, study, connection, id, priority);
    },
  };
}

function journalPlace({ journal }: Sweep, event: QueueEvent): void {
  journal.append({ ...event, signature: signQueue(event) });
  journal.write();
}
