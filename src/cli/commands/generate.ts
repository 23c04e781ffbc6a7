import { prepareDriven } from '../../api/driven-run.js';
import { SimAgentError } from '../../base/errors.js';
import { scenarioOf } from '../../scenario/load.js';
import type { DriveFlags } from '../drive.js';
import { driveOptionsFrom } from '../drive.js';
import { showLiveRun } from '../live-run.js';

/** Every run has a plan, though this one is never activated. */
const NO_SUBJECT = '(system (entry Nobody) (agent Nobody (role actor) (model test)))';

export default async function generate(description: string, given: DriveFlags): Promise<number> {
  const flags = {
    ...given,

    driverModel: given.driverModel ?? given.model,
    model: undefined,
  };
  if (flags.driverModel === undefined)
    throw new SimAgentError('Say which model writes the scenario, like --driver-model llama3.2:1b.');
  const scenario = scenarioOf('generate', description, { description, turns: flags.turns ?? 100 });
  return showLiveRun(
    await prepareDriven(scenario, { ...(await driveOptionsFrom(undefined, flags)), source: NO_SUBJECT }),
    flags,
  );
}
