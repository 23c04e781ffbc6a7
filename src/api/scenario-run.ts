import type { JsonObject } from '../base/json.js';
import { compile } from '../compiler/compile.js';
import type { Scenario } from '../journal/events.js';
import { RUN_LIMITS, withLimitsRaised } from '../runner/limits.js';
import type { Prepared } from './execute.js';
import { jsonOption, type RunOptions } from './options.js';
import { driversFor, modelFor, readPlan } from './plan-text.js';
import { checkRaised } from './raised-limits.js';
import { startRun } from './start.js';

export interface ScenarioOptions extends Omit<RunOptions, 'input'> {
  /** The model of a judge or a driver: a model string or a declared name. The default is the subject's. */
  driverModel?: string;
  /** A model that sums the run up in its report. */
  roundup?: string;
  /** @internal Run-wide limits above the plan's own, or where it has none. */
  limits?: Record<string, number>;
}

/** Compiles a plan as the subject of scenarios, and gives what makes each a run. */
export function prepareSubject(options: ScenarioOptions): (scenario: Scenario) => Prepared {
  const text = readPlan(options);
  const models = driversFor({ driver: options.driverModel, roundup: options.roundup }, text);
  const compiled = compile(text, {
    params: jsonOption('params', options.params ?? {}) as JsonObject,
    model: modelFor(options.model, text),
    drivers: models,
  });

  const raisedLimits = checkRaised(options.limits ?? {}, compiled.plan.limits, RUN_LIMITS, true);
  compiled.plan = withLimitsRaised(compiled.plan, raisedLimits);
  return (unplaced) => {
    const scenario = { ...unplaced, models };

    return {
      compiled,
      scenario,
      policy: options.policy,
      run: (live) => startRun(compiled, { ...options, ...live }, { scenario, raisedLimits }),
    };
  };
}
