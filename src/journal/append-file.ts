import { closeSync, fdatasync, ftruncateSync, openSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';

const syncData = promisify(fdatasync);

/** Where a journal's lines go. */
export interface Sink {
  /** Hands whole lines to the system, after which they survive the death of this process. */
  write(lines: string[]): void;
  /** Makes all that was written so far survive a loss of power too. */
  sync(): Promise<void>;
  close(): void;
}

/** A file that only grows. One sync serves all who wait for it. */
export class AppendFile implements Sink {
  private readonly descriptor: number;
  private running: Promise<void> | undefined;
  private queued: Promise<void> | undefined;

  /** With `keptBytes`, it goes on from there, and so drops a line that a crash tore. */
  constructor(file: string, keptBytes?: number) {
    this.descriptor = openSync(file, 'a');
    if (keptBytes !== undefined) ftruncateSync(this.descriptor, keptBytes);
  }

  write(lines: string[]): void {
    writeFileSync(this.descriptor, lines.join(''));
  }

  sync(): Promise<void> {
    if (!this.running) {
      this.running = syncData(this.descriptor).finally(() => {
        this.running = undefined;
      });
      return this.running;
    }
    // The sync under way may have begun before the caller's write.
    this.queued ??= this.running.then(() => {
      this.queued = undefined;
      return this.running ?? this.sync();
    });
    return this.queued;
  }

  close(): void {
    const busy = this.queued ?? this.running;
    const close = (): void => closeSync(this.descriptor);
    if (busy) busy.then(close, close);
    else close();
  }
}
