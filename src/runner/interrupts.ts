import { setImmediate } from 'node:timers/promises';
import { Stop } from '../base/errors.js';

const LONGEST_STRETCH_MS = 20;

type Deadline = { ms: number; error(): Error };

/** Work that is being waited for. */
interface Wait {
  cancel(error: Error): void;
  deadline: Deadline | undefined;
  dueAt: number;
}

/** Lets a signal end a run, even one that waits for something that ignores signals, or that never waits. */
export class Interrupts {
  private readonly waits: Wait[] = [];
  /** One timer serves all deadlines, since setting one for each call would cost a twentieth of the call. */
  private timer: NodeJS.Timeout | undefined;
  private timerDueAt = Number.POSITIVE_INFINITY;
  private stretchStart = performance.now();
  private readonly onAbort = (): void => {
    for (const { cancel } of [...this.waits]) cancel(this.stop());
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
  race<Value>(work: Promise<Value>, controller?: AbortController, deadline?: Deadline): Promise<Value> {
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => {
        this.release(wait);
        reject(error);
      };
      const cancel = (error: Error): void => {
        fail(error);
        controller?.abort(error);
      };
      const wait = { cancel, deadline, dueAt: deadline ? performance.now() + deadline.ms : Number.POSITIVE_INFINITY };
      this.waits.push(wait);
      if (deadline) this.wakeBy(wait.dueAt);
      work.then((value) => {
        this.release(wait);
        resolve(value);
      }, fail);
      if (this.signal?.aborted) cancel(this.stop());
    });
  }

  close(): void {
    clearTimeout(this.timer);
    this.signal?.removeEventListener('abort', this.onAbort);
  }

  private release(wait: Wait): void {
    const at = this.waits.indexOf(wait);
    if (at < 0) return;
    this.waits[at] = this.waits.at(-1) as Wait;
    this.waits.pop();
    if (!this.waits.some(({ deadline }) => deadline)) this.timer?.unref();
  }

  private wakeBy(dueAt: number): void {
    if (dueAt < this.timerDueAt) {
      clearTimeout(this.timer);
      [this.timer, this.timerDueAt] = [setTimeout(() => this.expire(), Math.max(1, dueAt - performance.now())), dueAt];
    }
    this.timer?.ref();
  }

  private expire(): void {
    this.timerDueAt = Number.POSITIVE_INFINITY;
    for (const { cancel, deadline, dueAt } of [...this.waits]) {
      if (deadline && dueAt <= performance.now()) cancel(deadline.error());
      else if (deadline) this.wakeBy(dueAt);
    }
  }

  /** Whoever aborts may give a Stop of its own as the reason. */
  private stop(): Stop {
    const reason: unknown = this.signal?.reason;
    return reason instanceof Stop ? reason : new Stop('interrupted', 'interrupted', 'The run was interrupted.');
  }
}
