import { roundFloatNoise } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { SharedBudget } from '../effects/services.js';

/** A sweep's limit on cost. Like a run's, it counts reused calls too. */
export class SweepBudget implements SharedBudget {
  /** Set once a call was refused. */
  stop: Stop | undefined;

  /** With the list prices that `spentUsd` may leave out. */
  totalUsd = 0;

  constructor(
    readonly maxUsd: number,
    /** Whether the limit was declared, so that list prices count against it. */
    readonly isDeclared: boolean,
    public spentUsd = 0,
  ) {}

  admit(elsewhereUsd = 0): void {
    const spentUsd = roundFloatNoise(this.spentUsd + elsewhereUsd);
    if (spentUsd >= this.maxUsd && spentUsd > 0) throw this.reach();
  }

  reach(): Stop {
    this.stop ??= new Stop('sweep_cost', `The sweep reached its max_cost_usd of ${this.maxUsd}.`);
    return this.stop;
  }

  /** How much of a cost counts against the limit. */
  cappedPart(costUsd: number, listedUsd: number): number {
    return this.isDeclared ? costUsd : roundFloatNoise(costUsd - listedUsd);
  }

  count(costUsd: number, listedUsd = 0): void {
    this.totalUsd = roundFloatNoise(this.totalUsd + costUsd);
    this.spentUsd = roundFloatNoise(this.spentUsd + this.cappedPart(costUsd, listedUsd));
  }
}
