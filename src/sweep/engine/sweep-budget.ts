import { roundFloatNoise } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { Waiters } from '../../base/waiters.js';
import type { Pricing } from '../../effects/limits/call-sizes.js';
import type { Claim, Release, SharedBudget } from '../../effects/services.js';

const LEAST_USD = 1e-9;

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
      const pricing = claim.findPricing();
      if (pricing === 'free') return () => {};
      if (this.spentUsd >= findCap(this.maxUsd, pricing)) throw this.reach();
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

/** A cap of 0 allows free models, and only a call can show whether one of unknown price is. */
export function findCap(maxUsd: number, pricing: Pricing): number {
  return pricing === 'unknown' ? Math.max(maxUsd, LEAST_USD) : maxUsd;
}

export function capReached(maxUsd: number): Stop {
  return new Stop('sweep_cost', `The sweep reached its max_cost_usd of ${maxUsd}.`);
}
