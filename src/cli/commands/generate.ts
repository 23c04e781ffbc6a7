import { SimAgentError } from '../../base/errors.js';
import { drive } from '../../library/drive.js';
import { scenarioOf } from '../../scenario/load.js';
import type { DriveFlags } from '../drive-flags.js';
import { driveOptionsFrom } from '../drive-flags.js';
import { showLiveRun } from '../live/live-run.js';

/** Every run has a plan, though this one is never activated. */
const NO_SUBJECT = '(system (entry Nobody) (agent Nobody (role actor) (model test)))';

export default async function generate(description: string, given: DriveFlags): Promise<number> {
  const flags = { ...given, driverModel: given.driverModel ?? given.model, model: undefined };
  if (flags.driverModel === undefined)
    throw new SimAgentError('Say which model writes the scenario, like --driver-model llama3.2:1b.');
  const scenario = scenarioOf('generate', description, { description, turns: flags.turns ?? 100 });
  const options = { ...(await driveOptionsFrom(undefined, flags)), source: NO_SUBJECT };
  return showLiveRun((watcher) => drive(scenario, options, watcher), flags);
}
