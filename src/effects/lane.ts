import { Stop } from '../base/stop.js';
import { Waiters } from '../base/waiters.js';
import type { UsageCounter } from './limits/usage.js';
import type { Spent } from './performed.js';

/**
 * A sequence of effects, each after the other. An activation has one. Under `--jobs`, each of its samples has a lane that
 * may run ahead of its turn. Such a lane puts off its counting until the samples before it are done, so that the digest
 * and the limits come out as in a serial run.
 */
export class Lane {
  /** The keys of the effects whose outcomes this lane has received. */
  readonly keys: string[] = [];
  /** The effect that is under way. */
  pending: Promise<unknown> | undefined;
  /** What its latest call used. */
  lastSpent: Spent | undefined;
  /** Its calls come when a program makes them, so they are held to the limits at once, and only the digest waits. */
  isFreeRunning = false;
  private halted: { error: unknown } | undefined;
  /** While the lane runs ahead of its turn: what it has put off, and who waits for that turn. */
  private ahead: { actions: (() => void)[]; waiters: Waiters } | undefined;

  constructor(
    readonly agent: string,
    /** The most calls that the activation may make. */
    readonly mostCalls = 0,
    /** The reasons for which the activation taints its packet. */
    readonly taints = new Set<string>(),
    private readonly parent?: Lane,
    /** The counters of the inner plans that it is in, whose limits hold besides the run's. */
    readonly innerUsage: readonly UsageCounter[] = parent?.innerUsage ?? [],
  ) {}

  get isAhead(): boolean {
    return this.ahead !== undefined || (this.parent?.isAhead ?? false);
  }

  /** A lane for the effects that are nested in one of this lane's. */
  inner(): Lane {
    return new Lane(this.agent, this.mostCalls, this.taints, this);
  }

  /** A lane for one request of a program. */
  freeBranch(): Lane {
    return Object.assign(this.branch(), { isFreeRunning: true });
  }

  /** Runs whatever touches the totals that limits go by. */
  forLimits(action: () => void): void {
    if (this.isFreeRunning) action();
    else this.inOrder(action);
  }

  /** A lane that may start before its turn. */
  branch(): Lane {
    const lane = this.inner();
    lane.ahead = { actions: [], waiters: new Waiters() };
    return lane;
  }

  /** Runs whatever touches the run's totals or its digest, once all that is declared before it has done so. */
  inOrder(action: () => void): void {
    if (this.ahead) this.ahead.actions.push(action);
    else if (this.parent) this.parent.inOrder(action);
    else action();
  }

  takeTurn(): void {
    for (const action of this.ahead?.actions ?? []) this.parent?.inOrder(action);
    this.ahead?.waiters.wake();
    this.ahead = undefined;
  }

  /** Waits until the lane is ahead no longer, or is halted. */
  async turn(): Promise<void> {
    const { ahead } = this;
    if (ahead && !this.halted) await ahead.waiters.wait();
    if (!this.halted) await this.parent?.turn();
  }

  /** The first error stays, so that no hook or role can swallow it and go on. */
  halt(error: unknown): unknown {
    this.halted ??= { error };
    this.ahead?.waiters.wake();
    return this.halted.error;
  }

  throwIfHalted(): void {
    if (this.halted) throw this.halted.error;
    this.parent?.throwIfHalted();
  }

  throwIfBusy(): void {
    if (!this.pending) return;
    const cure = 'Await each one before the next, and do not use Promise.all.';
    throw this.halt(new Stop('hook_error', `${this.agent} overlapped two calls, which could not be replayed. ${cure}`));
  }
}
