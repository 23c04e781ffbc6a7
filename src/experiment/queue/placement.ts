import { randomUUID } from 'node:crypto';
import { SimAgentError } from '../../base/errors.js';
import { tell } from '../../base/listener.js';
import type { QueueEvent } from '../../journal/sweep-events.js';
import type { Study } from '../study.js';
import type { Sweep } from '../sweep.js';
import type { QueueOptions } from './options.js';

/** Where a sweep's trials run. */
export interface Placement {
  isLocal: boolean;
  apply(sweep: Sweep, study: Study): Sweep;
}

/** Reaches the queue, if there is one, before `prepare` writes anything. Only then is the queue's code loaded. */
export async function withQueue<Value>(
  options: QueueOptions & { model?: unknown; cache?: string },
  recorded: QueueEvent | undefined,
  prepare: (place: Placement) => Promise<Value>,
): Promise<Value> {
  const { queue = recorded?.url ?? 'none', priority = recorded?.priority ?? 'normal', onNotice } = options;
  const note = ({ journal }: Sweep, url: string | null, id: string): void => {
    journal.append({ id, priority, type: 'queue', url });
    journal.write();
  };
  if (queue === 'none') {
    if (options.priority) throw new SimAgentError('A priority is for a sweep on a queue. Add --queue redis://HOST.');
    return prepare({
      isLocal: true,
      apply(sweep) {
        if (recorded?.url) note(sweep, null, recorded.id);
        return sweep;
      },
    });
  }
  if (typeof options.model === 'function')
    throw new SimAgentError('A function cannot go over a queue. Put it in a file, and give the model "function:PATH".');
  const [{ connect }, { dispatched }] = await Promise.all([import('./connection.js'), import('./dispatcher.js')]);
  const connection = await connect(queue, (text) => tell(onNotice, text));
  if (options.cache !== undefined)
    connection.notice('Here the cache serves only the judges. Give each worker a --cache of its own.');
  // After trials have run here, whatever Redis still holds of them is out of date.
  const id = recorded?.url ? recorded.id : randomUUID();
  const apply: Placement['apply'] = (sweep, study) => {
    note(sweep, connection.url, id);
    return dispatched(sweep, study, connection, id, priority);
  };
  return prepare({ isLocal: false, apply }).catch((error: unknown) => {
    connection.close();
    throw error;
  });
}
