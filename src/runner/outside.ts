import { codeOf, messageOf, SimAgentError, Stop } from '../base/errors.js';
import { fileError } from '../base/files.js';
import type { Json, JsonObject } from '../base/json.js';
import { SandboxError } from '../sandbox/backend.js';
import type { Effects } from './effects.js';
import type { Setup } from './setup.js';

/** An effect on files or a person, which no other run's outcome can stand for. */
export function reachOutside<Value extends Json>(
  effects: Effects,
  kind: string,
  request: JsonObject,
  work: (setup: Setup) => Value | Promise<Value>,
): Promise<Value> {
  return effects.perform(kind, () => ({
    kind,
    request,
    perform: async () => ({
      value: await orStop(effects, `${kind}_error`, async () => work(effects.site.gateway.setup)),
    }),
  }));
}

/** Turns what can go wrong with files and sandboxes into the end of the run. */
export async function orStop<Value>(effects: Effects, reason: string, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    const isExpected = error instanceof SimAgentError || error instanceof SandboxError;
    if (!isExpected && codeOf(error) === undefined) throw error;
    const message = isExpected
      ? messageOf(error)
      : fileError('use', (error as NodeJS.ErrnoException).path ?? 'a file', error).message;
    throw new Stop('failed', reason, `${effects.lane.agent.name}: ${message}`, error);
  }
}

/** What a person types, or null where there is none to ask. */
export function askPerson(effects: Effects, question: string, choices?: string[]): Promise<string | null> {
  const { interrupts } = effects.site.gateway;
  return reachOutside(effects, 'person', { choices: choices ?? null, question }, ({ person, journal }) => {
    journal?.flush();
    const control = new AbortController();
    return person ? interrupts.race(person(question, choices, control.signal), control) : null;
  });
}
