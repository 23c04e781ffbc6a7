import { resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { blameFor, Stop } from '../base/stop.js';
import { RunEnvironment } from '../effects/environment/run-environment.js';
import { endEnvironment, startEnvironment } from '../effects/kinds/environment.js';
import type { RunRecord } from '../journal/record.js';
import type { Plan } from '../plan/plan.js';
import type { RunResult } from '../records/runs/result.js';
import type { Runner } from '../runner/runner.js';

const STEP = '(environment)';

export function makeRunEnvironment({ environment, needs }: Plan): RunEnvironment | undefined {
  const mounts = { mounted: needs.environmentMounts, apartFolders: needs.apartMounts };
  return environment && new RunEnvironment(resolve(environment.folder), mounts);
}

/** The environment starts before any call, and what it holds counts also if the plan fails or meets a limit. */
export async function runInEnvironment(
  runner: Runner,
  input: Json,
  work: () => Promise<void>,
  conclude: (stop?: Stop) => RunResult,
): Promise<void> {
  const { environment } = runner.plan;
  if (!environment) return work();
  await startEnvironment(runner.effectsFor(STEP, input), environment.describe(input));
  let stop: Stop | undefined;
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Stop && blameFor(error.reason) === 'plan')) throw error;
    stop = error;
  }
  await endEnvironment(runner.effectsFor(STEP, input), conclude(stop));
  if (stop) throw stop;
}

/** No plan that the user hands over covers this, and it could copy any file of theirs. */
export function refuseStrangersEnvironment({ folder, start }: RunRecord, isOwn: boolean): void {
  if (start.environment && !isOwn)
    throw new SimAgentError(
      `${folder} was not made by you on this machine, and its environment is its study's. Go on from the whole sweep, with --plan and the study's file.`,
    );
}
