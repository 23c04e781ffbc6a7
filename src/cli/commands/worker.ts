import type { WorkerOptions } from '../../queue/options.js';
import { work } from '../../queue/worker.js';
import { interruptSignal } from '../live/interrupt.js';
import type { CommonFlags } from '../output.js';
import { Output } from '../output.js';

export default async function worker(flags: CommonFlags & WorkerOptions): Promise<undefined> {
  const output = new Output(flags);
  await work({ ...flags, signal: interruptSignal(), onNotice: (text) => output.note(text) });
  output.result({ status: 'stopped' });
}
