import { setImmediate } from 'node:timers/promises';
import { Stop } from '../base/errors.js';

const LONGEST_STRETCH_MS = 20;

/** Lets a signal end a run, even one that waits for something that ignores signals, or that never waits. */
export class Interrupts {
  private readonly cancels = new Set<(stop: Stop) => void>();
  private stretchStart = performance.now();
  private readonly onAbort = (): void => {
    for (const cancel of this.cancels) cancel(this.stop());
  };

  constructor(private readonly signal: AbortSignal | undefined) {
    signal?.addEventListener('abort', this.onAbort);
  }

  throwIfInterrupted(): void {
    if (this.signal?.aborted) throw this.stop();
  }

  /** Gives the event loop a turn if it has had none for a while. Without one, no signal would arrive. */
  breathe(): Promise<void> | undefined {
    if (performance.now() - this.stretchStart < LONGEST_STRETCH_MS) return undefined;
    return setImmediate().then(() => {
      this.stretchStart = performance.now();
    });
  }

  /** Settles as the work does, unless the run is interrupted or the deadline passes first. Then it aborts the work. */
  race<Value>(
    work: Promise<Value>,
    controller?: AbortController,
    deadline?: { ms: number; error(): Error },
  ): Promise<Value> {
    return new Promise((resolve, reject) => {
      const timer = deadline && setTimeout(() => cancel(deadline.error()), deadline.ms);
      const release = (): void => {
        clearTimeout(timer);
        this.cancels.delete(cancel);
      };
      const cancel = (error: Error): void => {
        release();
        reject(error);
        controller?.abort(error);
      };
      this.cancels.add(cancel);
      work.then(release, release);
      work.then(resolve, reject);
      if (this.signal?.aborted) cancel(this.stop());
    });
  }

  close(): void {
    this.signal?.removeEventListener('abort', this.onAbort);
  }

  /** Whoever aborts may give a Stop of its own as the reason. */
  private stop(): Stop {
    const reason: unknown = this.signal?.reason;
    return reason instanceof Stop ? reason : new Stop('interrupted', 'interrupted', 'The run was interrupted.');
  }
}
