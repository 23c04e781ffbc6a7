import type { WorkerOptions } from '../../experiment/queue/options.js';
import { work } from '../../experiment/queue/worker.js';
import { interruptibly } from '../interrupt.js';
import type { CommonFlags } from '../output.js';
import { Output } from '../output.js';

export default async function worker(flags: CommonFlags & WorkerOptions): Promise<undefined> {
  const output = new Output(flags);
  await interruptibly((signal) => work({ ...flags, signal, onNotice: (text) => output.note(text) }));
  output.result({ status: 'stopped' });
}
