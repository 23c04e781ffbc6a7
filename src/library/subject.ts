import { Stop } from '../base/stop.js';
import type { Scenario } from '../journal/events.js';
import { DEFAULT_LIMITS, RUN_LIMITS, withLimitsRaised } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import type { RunOptions } from '../runs/options.js';
import { driversFor } from '../runs/plan-text.js';
import { checkRaised } from '../runs/raised-limits.js';
import { compileFor, startRun } from '../runs/start.js';
import type { Launch } from '../runs/watch.js';
import { SweepBudget } from '../sweep/engine/sweep-budget.js';

export interface ScenarioOptions extends Omit<RunOptions, 'input'> {
  /** The model of a judge or a driver: a model string or a declared name. The default is the subject's. */
  driverModel?: string;
  /** A model that sums the run up in its report. */
  roundup?: string;
  /** @internal Run-wide limits above the plan's own, or where it has none. */
  limits?: Record<string, number>;
}

/** A plan that is compiled to be the subject of scenarios. */
interface Subject {
  plan: Plan;
  launch(scenario: Scenario, warnings?: string[]): Launch;
}

export function compileSubject(options: ScenarioOptions): Subject {
  const drivers = { driver: options.driverModel, roundup: options.roundup };
  const compiled = compileFor(options, drivers);
  const raisedLimits = checkRaised(options.limits ?? {}, compiled.plan.limits, RUN_LIMITS, true);
  compiled.plan = withLimitsRaised(compiled.plan, raisedLimits);
  const models = driversFor(drivers, compiled);
  // A plan's low limit is meant for one scenario, so it does not lower that of them all.
  const budget = new SweepBudget(
    Math.max(compiled.plan.limits.max_cost_usd, DEFAULT_LIMITS.max_cost_usd),
    0,
    suiteCapReached,
  );
  return {
    plan: compiled.plan,
    launch: (scenario, warnings) => (watcher) =>
      startRun(compiled, options, { scenario: { ...scenario, models }, raisedLimits, budget, warnings }, watcher),
  };
}

function suiteCapReached(maxUsd: number): Stop {
  return new Stop(
    'max_cost_usd',
    `The scenarios together reached the limit max_cost_usd of ${maxUsd}. Resume this one, or raise that limit in the plan and test again.`,
  );
}
