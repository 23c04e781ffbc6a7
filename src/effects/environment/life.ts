// The start and the end of a live environment. A replay loads none of this.

import { resolve } from 'node:path';
import { redact } from '../../base/secrets/redaction.js';
import { FatalStop } from '../../base/stop.js';
import type { EnvironmentEvent } from '../../journal/schemas/environment-event.js';
import type { RunResult } from '../../records/runs/result.js';
import { SandboxError } from '../../sandbox/backend.js';
import { Environment, type Surroundings } from '../../sandbox/environment/environment.js';
import { checkTask } from '../../sandbox/environment/harbor/check-task.js';
import { hashApartCommand, loadApartCommand, loadSpec } from '../../sandbox/environment/requests.js';
import type { EnvironmentRequest } from '../../sandbox/environment/spec.js';
import type { EffectEnvironment } from '../effect.js';
import { requireSandbox } from '../kinds/command.js';
import { untilInterrupted } from '../until-interrupted.js';
import { runApart } from './commands.js';
import type { PlacedRequest, RunEnvironment } from './run-environment.js';
import { requireUnchanged } from './unchanged.js';

/** It ends with the run's other connections. */
export async function openEnvironment(
  { request, folder }: PlacedRequest,
  mounts: Pick<Surroundings, 'mounted' | 'apartFolders'>,
  outside: EffectEnvironment,
): Promise<Environment> {
  const { sweep, scratch, connections } = outside;
  const sandbox = requireSandbox(outside);
  const spec = loadSpec(request, folder);
  const hidden = [folder, ...(request.task ? [resolve(folder, request.task, '..')] : []), ...(sweep?.withheld ?? [])];
  return untilInterrupted(outside, async (signal) => {
    const [image, stamped] = [await sandbox.prepareImage(spec, signal), spec.image && sweep?.images?.get(spec.image)];
    if (stamped && image?.digest !== stamped)
      throw new FatalStop(
        'source_changed',
        `The image ${spec.image} is ${image?.digest} here, and the sweep began with ${stamped}. Get that one and resume, or fork the sweep.`,
      );
    const opened = await Environment.open(spec, { sandbox, scratch, hidden, ...mounts }, signal);
    return connections.of(opened, () => opened);
  });
}

/** The sweep has checked it, but a worker is another machine, and a rescoring may have other tests. */
export async function requireSoundTask({ request, folder }: PlacedRequest, outside: EffectEnvironment): Promise<void> {
  const surroundings = { sandbox: requireSandbox(outside), scratch: outside.scratch, hidden: [] };
  const problem = await untilInterrupted(outside, (signal) => checkTask(request, folder, surroundings, signal));
  if (problem) throw new SandboxError(`The task ${request.task} fails its check here: ${problem}.`);
}

export async function startRunEnvironment(run: RunEnvironment, outside: EffectEnvironment): Promise<void> {
  const { folder, mounts } = run;
  const request = run.request as EnvironmentRequest;
  const { sweep, scoring } = outside;
  const sandbox = requireSandbox(outside);
  requireUnchanged(request, folder, outside);
  await sandbox.origin(mounts.mounted, sweep !== undefined);
  if (request.task) await requireSoundTask({ request, folder }, outside);
  const apartFolders = [...mounts.apartFolders, ...(scoring?.mounted ?? [])];
  run.live = await openEnvironment({ request, folder }, { ...mounts, apartFolders }, outside);
}

/** Journals what the agents left, and what the scorers' commands make of it while the agents' servers still run. */
export async function endRunEnvironment(
  live: Environment,
  result: RunResult,
  outside: EffectEnvironment,
): Promise<void> {
  const { scoring, journal } = outside;
  const aftermath = await live.takeAftermath();
  // The scorers' commands run here, while the agents' servers are alive, so a queue's worker needs no further step.
  const verdicts: EnvironmentEvent['verdicts'] = {};
  const requests = scoring?.listCommands(result) ?? [];
  for (const request of requests) {
    const folder = scoring?.folder ?? '';
    requireUnchanged(request, folder, outside);
    const command = loadApartCommand(request, folder);
    // The next scorer should see the agents' work too. But a test has to share its files with a server that runs.
    const leavesNoTrace = request !== requests.at(-1) && aftermath.running.length === 0;
    verdicts[hashApartCommand(command)] ??= await runApart(live, command, outside, leavesNoTrace);
  }
  journal?.append(redact({ type: 'environment', ...aftermath, verdicts }));
}
