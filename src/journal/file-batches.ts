import { writeFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';

/** Starting a thread pays only after so many files. */
const FILES_BEFORE_THREAD = 500;
const BATCH_FILES = 64;
const MOST_BATCHES_BEHIND = 32;
const QUICK_MS = 2;
const PATIENCE_MS = 30_000;

type Batch = [file: string, text: string][];

/**
 * Writes small files, and hands a quick succession of them to a second thread. The system takes longer to make two files
 * than a scripted call takes, so without the thread the benchmark of 20,000 calls with transcripts takes twice as long.
 */
export class FileBatches {
  private count = 0;
  private lastAt = 0;
  private batch: Batch = [];
  private thread: Worker | undefined;
  /** The batches that the thread may not have written yet. */
  private readonly sent: Batch[] = [];
  private confirmed = 0;
  /** How many batches the thread has been through, and whether one has failed. */
  private readonly progress = new Int32Array(new SharedArrayBuffer(8));

  add(...files: Batch): void {
    const sinceLastMs = performance.now() - this.lastAt;
    this.lastAt += sinceLastMs;
    this.count += files.length;
    this.batch.push(...files);
    if (this.count < FILES_BEFORE_THREAD || sinceLastMs > QUICK_MS) this.writeHere(this.batch.splice(0));
    else if (this.batch.length >= BATCH_FILES) this.send();
  }

  flush(): void {
    this.writeHere(this.batch.splice(0));
    this.catchUp(0);
  }

  close(): void {
    this.thread?.terminate();
  }

  private send(): void {
    this.thread ??= new Worker(new URL('./file-writer.js', import.meta.url), {
      workerData: this.progress,
      execArgv: [],
    }).on('error', () => Atomics.store(this.progress, 1, 1));
    this.thread.unref();
    this.thread.postMessage(this.batch);
    this.sent.push(this.batch);
    this.batch = [];
    this.catchUp(MOST_BATCHES_BEHIND);
  }

  /** After a failure the files are written here, which gives the error itself. */
  private catchUp(mostBehind: number): void {
    while (this.sent.length > mostBehind) {
      if (Atomics.wait(this.progress, 0, this.confirmed, PATIENCE_MS) === 'timed-out')
        Atomics.store(this.progress, 1, 1);
      const oldest = this.sent.shift() as Batch;
      this.confirmed += 1;
      if (Atomics.load(this.progress, 1) === 1) this.writeHere(oldest);
    }
  }

  private writeHere(files: Batch): void {
    for (const [file, text] of files) writeFileSync(file, text);
  }
}
