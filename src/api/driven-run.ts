import { SimAgentError } from '../base/errors.js';
import type { Scenario } from '../journal/events.js';
import { NO_DRIVER_MODEL } from '../scenario/stage.js';
import type { Prepared } from './execute.js';
import { relive } from './inspect.js';
import type { ScenarioOptions } from './scenario-run.js';
import { prepareSubject } from './scenario-run.js';

export interface DriveOptions extends ScenarioOptions {
  /** The folder of a run to take the memory and the findings from. */
  continue?: string;
}

/** Makes a run of a driver other than a script. */
export async function prepareDriven(scenario: Scenario, options: DriveOptions): Promise<Prepared> {
  const earlier = options.continue === undefined ? undefined : await relive(options.continue);
  const prepared = prepareSubject(options)({
    ...scenario,
    memory: earlier?.runner.mind.memory.experiences ?? [],
    findings: earlier?.result.scenario?.findings ?? [],
  });
  const { drivers, limits } = prepared.compiled.plan;
  if (!drivers.has('driver') && ['probe', 'story'].includes(scenario.driver)) throw new SimAgentError(NO_DRIVER_MODEL);
  if (scenario.config.continuous && limits.max_calls === null) {
    throw new SimAgentError(
      '--continuous needs max_calls, so that it is bounded. Give --limit max_calls=N, or set it in the plan.',
    );
  }
  return prepared;
}
