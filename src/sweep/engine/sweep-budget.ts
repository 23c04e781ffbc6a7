import { roundFloatNoise } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { Waiters } from '../../base/waiters.js';
import type { Claim, Release, SharedBudget } from '../../effects/services.js';

/** A sweep's limit on what it pays. A call that is reused costs it nothing. */
export class SweepBudget implements SharedBudget {
  /** Set once a call was refused. */
  stop: Stop | undefined;
  private inFlight = 0;
  private reservedUsd = 0;
  private readonly waiters = new Waiters();

  constructor(
    readonly maxUsd: number,
    public spentUsd = 0,
    private readonly makeStop = capReached,
  ) {}

  async reserve(claim: Claim): Promise<Release> {
    for (;;) {
      // A free model reserves nothing, so a cap of 0 still allows it.
      if (this.spentUsd >= this.maxUsd) throw this.reach();
      if (this.inFlight === 0 || roundFloatNoise(this.spentUsd + this.reservedUsd) < this.maxUsd) break;
      await claim.wait(this.waiters.wait());
    }
    const mostUsd = claim.computeMostUsd();
    this.inFlight += 1;
    this.reservedUsd += mostUsd;
    return () => {
      this.inFlight -= 1;
      this.reservedUsd = this.inFlight === 0 ? 0 : this.reservedUsd - mostUsd;
      this.waiters.wake();
    };
  }

  reach(): Stop {
    this.stop ??= this.makeStop(this.maxUsd);
    return this.stop;
  }

  count(paidUsd: number): void {
    this.spentUsd = roundFloatNoise(this.spentUsd + paidUsd);
  }
}

export function capReached(maxUsd: number): Stop {
  return new Stop('sweep_cost', `The sweep reached its max_cost_usd of ${maxUsd}.`);
}
