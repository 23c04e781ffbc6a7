import type { Scenario } from '../journal/events.js';
import { RUN_LIMITS, withLimitsRaised } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import type { RunOptions } from '../runs/options.js';
import { driversFor } from '../runs/plan-text.js';
import { checkRaised } from '../runs/raised-limits.js';
import { compileFor, startRun } from '../runs/start.js';
import type { Launch } from '../runs/watch.js';

export interface ScenarioOptions extends Omit<RunOptions, 'input'> {
  /** The model of a judge or a driver: a model string or a declared name. The default is the subject's. */
  driverModel?: string;
  /** A model that sums the run up in its report. */
  roundup?: string;
  /** @internal Run-wide limits above the plan's own, or where it has none. */
  limits?: Record<string, number>;
}

/** A plan that is compiled to be the subject of scenarios. */
export interface Subject {
  plan: Plan;
  launch(scenario: Scenario, warnings?: string[]): Launch;
}

export function compileSubject(options: ScenarioOptions): Subject {
  const drivers = { driver: options.driverModel, roundup: options.roundup };
  const compiled = compileFor(options, drivers);
  const raisedLimits = checkRaised(options.limits ?? {}, compiled.plan.limits, RUN_LIMITS, true);
  compiled.plan = withLimitsRaised(compiled.plan, raisedLimits);
  const models = driversFor(drivers, compiled);
  return {
    plan: compiled.plan,
    launch: (scenario, warnings) => (watcher) =>
      startRun(compiled, options, { scenario: { ...scenario, models }, raisedLimits, warnings }, watcher),
  };
}
