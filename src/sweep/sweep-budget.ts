import { roundFloatNoise } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { SharedBudget } from '../effects/services.js';
import { Spending } from '../journal/spending.js';

/** A sweep's limit on cost. Like a run's, it counts reused calls too. */
export class SweepBudget implements SharedBudget {
  /** Set once a call was refused. */
  stop: Stop | undefined;

  constructor(
    readonly maxUsd: number,
    /** Whether the limit was declared, so that list prices count against it. */
    readonly isDeclared: boolean,
    private readonly spending = new Spending(),
  ) {}

  /** What counts against the limit. */
  get spentUsd(): number {
    return this.spending.cappedUsd(this.isDeclared);
  }

  /** With the list prices that `spentUsd` may leave out. */
  get totalUsd(): number {
    return this.spending.costUsd;
  }

  admit(elsewhereUsd = 0): void {
    const spentUsd = roundFloatNoise(this.spentUsd + elsewhereUsd);
    if (spentUsd >= this.maxUsd && spentUsd > 0) throw this.reach();
  }

  reach(): Stop {
    this.stop ??= new Stop('sweep_cost', `The sweep reached its max_cost_usd of ${this.maxUsd}.`);
    return this.stop;
  }

  count(costUsd: number, listedUsd = 0): void {
    this.spending.addCost(costUsd, listedUsd);
  }
}
