import { Stop } from '../base/errors.js';
import type { Agent } from './plan.js';

/** One line of effects, each after the other. */
export class Lane {
  /** The keys of the effects whose outcomes this lane has received. */
  readonly keys: string[] = [];
  /** The effect that is under way. */
  pending: Promise<unknown> | undefined;
  private halted: { error: unknown } | undefined;

  constructor(
    readonly agent: Agent,
    /** The reasons for which the activation taints its packet. */
    readonly taints: Set<string>,
    private readonly parent?: Lane,
  ) {}

  /** A lane for the effects that are nested in one of this lane's. */
  inner(): Lane {
    return new Lane(this.agent, this.taints, this);
  }

  /** The first error stays, so that no hook or role can swallow it and go on. */
  halt(error: unknown): unknown {
    this.halted ??= { error };
    return this.halted.error;
  }

  throwIfHalted(): void {
    if (this.halted) throw this.halted.error;
    this.parent?.throwIfHalted();
  }

  throwIfBusy(): void {
    if (!this.pending) return;
    const cure = 'Await each one before the next, and do not use Promise.all.';
    throw this.halt(
      new Stop('failed', 'hook_error', `${this.agent.name} overlapped two calls, which could not be replayed. ${cure}`),
    );
  }

  /** Runs whatever touches the run's totals or its digest. */
  inOrder(action: () => void): void {
    action();
  }
}
