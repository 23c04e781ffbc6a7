import { messageOf } from '../base/errors.js';
import { Stop } from '../base/stop.js';
import { oneLine } from '../base/text.js';

/** Turns a refusal of Redis to store more into a stop that names the cure. */
export function whileRedisStores<Value>(work: Promise<Value>, url: string): Promise<Value> {
  return work.catch((error: unknown) => {
    if (!/\b(OOM|MISCONF|READONLY|NOPERM)\b/.test(messageOf(error))) throw error;
    const cure = 'Give it more maxmemory, disk or rights, and resume.';
    throw new Stop('queue_error', `Redis at ${url} refuses to store more (${oneLine(messageOf(error), 80)}). ${cure}`);
  });
}
