import { type Context, createContext, Script } from 'node:vm';
import { codeOf } from './errors.js';

// The timeout of a `vm.Script` is the only way to interrupt synchronous code.
let guard: { script: Script; context: Context } | undefined;

const MOST_TRIES = 4;

/** On a busy machine, time may run out on work that hardly had the processor. Then it starts again, with twice the time. */
export function withinTime<Value>(seconds: number, work: () => Value): Value {
  guard ??= { script: new Script('work()'), context: createContext() };
  guard.context.work = work;
  for (let tries = 0; ; tries++) {
    const before = process.cpuUsage();
    try {
      return guard.script.runInContext(guard.context, { timeout: seconds * 1000 * 2 ** tries });
    } catch (error) {
      const { user, system } = process.cpuUsage(before);
      if (!isOutOfTime(error) || tries + 1 === MOST_TRIES || (user + system) / 1e6 > 0.75 * seconds) throw error;
    }
  }
}

export function isOutOfTime(error: unknown): boolean {
  return codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
}
