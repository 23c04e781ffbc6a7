import { type Context, createContext, Script } from 'node:vm';
import { codeOf } from './errors.js';

// The timeout of a `vm.Script` is the only way to interrupt synchronous code.
let guard: { script: Script; context: Context } | undefined;

export function withinTime<Value>(seconds: number, work: () => Value): Value {
  guard ??= { script: new Script('work()'), context: createContext() };
  guard.context.work = work;
  return guard.script.runInContext(guard.context, { timeout: seconds * 1000 });
}

export function isOutOfTime(error: unknown): boolean {
  return codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
}
