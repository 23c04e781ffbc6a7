// The effects on a run's environment. Each loads the code that performs it, so that a replay needs no sandbox.

import type { Json, JsonObject } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { CommandVerdict } from '../../journal/schemas/environment-event.js';
import type { RunResult } from '../../records/runs/result.js';
import type { CommandResult } from '../../sandbox/backend.js';
import type { Environment } from '../../sandbox/environment/environment.js';
import type { ApartRequest, EnvironmentRequest, OwnScript } from '../../sandbox/environment/spec.js';
import type { EditOutcome, TextEdit } from '../../sandbox/files/text-edit.js';
import type { EffectEnvironment } from '../effect.js';
import type { Effects } from '../effects.js';
import type { RunEnvironment } from '../environment/run-environment.js';
import { orStop } from '../local-effect.js';

/** The time of a file in a listing, and how long tests took. */
const TIMES = /\b[A-Z][a-z]{2} [ \d]\d \d\d:\d\d(?= )|(?<=\bin )\d+(\.\d+)? ?(m?s|seconds)\b/g;

export async function startEnvironment(effects: Effects, request: EnvironmentRequest): Promise<void> {
  const run = effects.environment as RunEnvironment;
  run.request = request;
  await performStep(effects, 'its start', run.follow(request), async (outside) => {
    await (await import('../environment/life.js')).startRunEnvironment(run, outside);
  });
}

/** `result` is what the scorers' commands are made from. */
export async function endEnvironment(effects: Effects, result: RunResult): Promise<void> {
  const run = effects.environment as RunEnvironment;
  await performStep(effects, 'its end', {}, async (outside) => {
    await (await import('../environment/life.js')).endRunEnvironment(run.live as Environment, result, outside);
  });
}

function performStep(
  effects: Effects,
  label: string,
  request: JsonObject,
  work: (outside: EffectEnvironment) => Promise<void>,
): Promise<null> {
  return effects.perform({
    kind: 'environment',
    label,
    request,
    async perform(outside) {
      await orStop(effects, 'environment_error', () => work(outside));
      return { value: null };
    },
  });
}

export function callInEnvironment(
  effects: Effects,
  command: { argv: string[]; input?: string; timeoutS: number },
  mounted: string[],
): Promise<CommandResult> {
  return performAnew(effects, command.argv.join(' '), command, async (run, outside) =>
    (await import('../environment/commands.js')).runForAgents(
      run,
      { ...command, variables: { PATH: (run.live as Environment).makePath(mounted) } },
      outside,
    ),
  );
}

export function editInEnvironment(
  effects: Effects,
  edit: TextEdit & { path: string; timeoutS: number },
): Promise<EditOutcome> {
  return performAnew(effects, `edit ${edit.path}`, edit, async (run, outside) =>
    (await import('../environment/commands.js')).editForAgents(run, edit, outside),
  );
}

/** A critic's command or a scorer's. Its paths start from `folder`. */
export function callApart(
  effects: Effects,
  request: ApartRequest,
  folder: string,
  script?: OwnScript,
): Promise<CommandVerdict> {
  const label = 'task' in request ? `the tests of ${request.task}` : request.argv.join(' ');
  if (effects.environment)
    return performAnew(effects, label, request, async (run, outside) =>
      (await import('../environment/commands.js')).runCritic(run, request, folder, outside),
    );
  return effects.perform({
    kind: 'environment',
    label: clip(label, 80),
    request,
    perform: async (outside) => ({
      value: await orStop(effects, 'environment_error', async () =>
        (await import('../environment/scoring.js')).runScorer(request, folder, outside, script),
      ),
    }),
  });
}

/**
 * A command has to run for what it does to the environment. Where it says what it said in an earlier run, but for the
 * time, the earlier words are used, so that the replies which follow can be reused.
 */
function performAnew<Value extends CommandResult & Json>(
  effects: Effects,
  label: string,
  request: JsonObject,
  work: (run: RunEnvironment, outside: EffectEnvironment) => Promise<Value>,
): Promise<Value> {
  const run = effects.environment as RunEnvironment;
  const withoutTimes = (value: Json): string =>
    JSON.stringify(value, Object.keys(value ?? {}).sort()).replace(TIMES, '');
  return effects.perform<Value>({
    kind: 'command',
    label: clip(label, 80),
    request: run.follow(request),
    saysTheSame: (stored, live) => withoutTimes(stored) === withoutTimes(live),
    perform: async (outside) => ({ value: await orStop(effects, 'environment_error', () => work(run, outside)) }),
  });
}
