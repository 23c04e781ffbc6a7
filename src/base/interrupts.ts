import { setImmediate } from 'node:timers/promises';
import { Stop } from './stop.js';

const LONGEST_STRETCH_MS = 20;

/** As the reason of an abort, it starts nothing new, but lets the calls in flight finish, since they are paid for. */
export class Drain {
  constructor(
    /** Ends the wait for them. */
    readonly cutOff: AbortSignal = new AbortController().signal,
    /** Is told of each run that has such calls. */
    readonly onWait?: () => void,
    /** What the run ends with, if it was not just interrupted. */
    readonly stop?: Stop,
  ) {}

  /** After a stray error, a function may never answer: it may be the one that threw. */
  waitsFor(paidTo: RaceOptions['paidTo']): boolean {
    return !this.cutOff.aborted && (paidTo === 'server' || (paidTo === 'function' && !this.stop));
  }
}

/** Whoever aborts may give a `Stop` of its own as the reason. */
export function stopIn(signal: AbortSignal | undefined): Stop | undefined {
  const reason: unknown = signal?.reason;
  return reason instanceof Drain ? reason.stop : reason instanceof Stop ? reason : undefined;
}

interface RaceOptions {
  timeout?: { ms: number; error(): Error };
  /** Who is answering a call that is paid for, and that a `Drain` waits for. */
  paidTo?: 'server' | 'function';
}

/** Lets a signal end a run, even one that waits for something that ignores signals, or that never waits. */
export class Interrupts {
  /** One for each piece of work that is being waited for, with whom it is paid to. */
  private readonly cancels = new Map<(error: Error) => void, RaceOptions['paidTo']>();
  private stretchStart = performance.now();
  private readonly onAbort = (): void => {
    const { drain } = this;
    for (const [cancel, paidTo] of this.cancels) if (!drain?.waitsFor(paidTo)) cancel(this.stop());
    if (this.cancels.size === 0) return;
    drain?.onWait?.();
    drain?.cutOff.addEventListener('abort', this.onAbort);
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
    { timeout, paidTo }: RaceOptions = {},
  ): Promise<Value> {
    return new Promise((resolve, reject) => {
      const timer = timeout && setTimeout(() => cancel(timeout.error()), timeout.ms);
      const stopWaiting = (): void => {
        // Node takes down its list of timers when the last one is cleared, unless that is unreferenced.
        clearTimeout(timer?.unref());
        this.cancels.delete(cancel);
      };
      const cancel = (error: Error): void => {
        stopWaiting();
        reject(error);
        controller?.abort(error);
      };
      this.cancels.set(cancel, paidTo);
      work.then(resolve, reject).then(stopWaiting);
      if (this.signal?.aborted) this.onAbort();
    });
  }

  close(): void {
    this.signal?.removeEventListener('abort', this.onAbort);
    this.drain?.cutOff.removeEventListener('abort', this.onAbort);
  }

  private get drain(): Drain | undefined {
    return this.signal?.reason instanceof Drain ? this.signal.reason : undefined;
  }

  private stop(): Stop {
    return stopIn(this.signal) ?? new Stop('interrupted', 'The run was interrupted.');
  }
}
