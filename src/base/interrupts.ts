import { setImmediate } from 'node:timers/promises';
import { Stop } from './stop.js';

const LONGEST_STRETCH_MS = 20;

/** Lets a signal end a run, even one that waits for something that ignores signals, or that never waits. */
export class Interrupts {
  /** One for each piece of work that is being waited for. */
  private readonly cancels = new Set<(error: Error) => void>();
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

  /** A run of scripted calls never waits for anything, so without this no signal would reach it. */
  async yieldToEventLoop(): Promise<void> {
    if (performance.now() - this.stretchStart < LONGEST_STRETCH_MS) return;
    await setImmediate();
    this.stretchStart = performance.now();
  }

  /** Settles as the work does. If the run is interrupted or the timeout passes first, it rejects and aborts the work. */
  race<Value>(
    work: Promise<Value>,
    controller?: AbortController,
    timeout?: { ms: number; error(): Error },
  ): Promise<Value> {
    return new Promise((resolve, reject) => {
      const timer = timeout && setTimeout(() => cancel(timeout.error()), timeout.ms);
      const stopWaiting = (): void => {
        clearTimeout(timer);
        this.cancels.delete(cancel);
      };
      const cancel = (error: Error): void => {
        stopWaiting();
        reject(error);
        controller?.abort(error);
      };
      this.cancels.add(cancel);
      work.then(resolve, reject).then(stopWaiting);
      if (this.signal?.aborted) cancel(this.stop());
    });
  }

  close(): void {
    this.signal?.removeEventListener('abort', this.onAbort);
  }

  /** Whoever aborts may give a Stop of its own as the reason. */
  private stop(): Stop {
    const reason: unknown = this.signal?.reason;
    return reason instanceof Stop ? reason : new Stop('interrupted', 'The run was interrupted.');
  }
}
