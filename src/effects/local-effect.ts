import { codeOf, messageOf, SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import type { Json, JsonObject } from '../base/json.js';
import type { StopReason } from '../base/stop.js';
import { Stop } from '../base/stop.js';
import type { EffectKind } from '../journal/effect-kinds.js';
import { SandboxError } from '../sandbox/backend.js';
import type { EffectEnvironment } from './effect.js';
import type { Effects } from './effects.js';

/** An effect on this machine's files or on a person, for which no other run's outcome can stand. */
export function performLocal<Value extends Json>(
  effects: Effects,
  kind: EffectKind,
  request: JsonObject,
  work: (outside: EffectEnvironment) => Value | Promise<Value>,
): Promise<Value> {
  return effects.perform({
    kind,
    request,
    perform: async (outside) => ({ value: await orStop(effects, `${kind}_error`, async () => work(outside)) }),
  });
}

/** Turns what can go wrong with files and sandboxes into the end of the run. */
export async function orStop<Value>(effects: Effects, reason: StopReason, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    const isExpected = error instanceof SimAgentError || error instanceof SandboxError;
    if (!isExpected && codeOf(error) === undefined) throw error;
    const message = isExpected
      ? messageOf(error)
      : fileError('use', (error as NodeJS.ErrnoException).path ?? 'a file', error).message;
    throw new Stop(reason, `${effects.agent}: ${message}`, error);
  }
}
