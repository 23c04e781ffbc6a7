// The thread of `FileBatches`.

import { writeFileSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';

/** How many batches this thread has been through, and whether one has failed. */
const progress: Int32Array = workerData;

parentPort?.on('message', (batch: [file: string, text: string][]) => {
  try {
    for (const [file, text] of batch) writeFileSync(file, text);
  } catch {
    Atomics.store(progress, 1, 1);
  }
  Atomics.add(progress, 0, 1);
  Atomics.notify(progress, 0);
});
