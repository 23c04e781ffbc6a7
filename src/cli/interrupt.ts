import { messageOf } from '../base/errors.js';
import { Stop } from '../base/stop.js';
import { EXIT } from './errors.js';

/** The controller of the run, the sweep or the worker that is going on. */
let current: AbortController | undefined;
let firstSignalAt: number | undefined;

/** A signal that the first Ctrl-C aborts, so that work can stop cleanly. The second ends the process at once. */
export function interruptSignal(): AbortSignal {
  if (!current)
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal).on('beforeExit', onIdle).on('uncaughtException', onStray);
  current = new AbortController();
  return current.signal;
}

function onSignal(): void {
  firstSignalAt ??= performance.now();
  // npx passes on the signal that the terminal has sent to both, so one key can arrive twice.
  if (performance.now() - firstSignalAt > 500) process.exit(EXIT.interrupted);
  current?.abort();
}

/** Node would otherwise exit in silence when all that is left is a promise that nothing will settle. */
function onIdle(): void {
  current?.abort(new Stop('stray_error', 'A hook returned a promise that never settles. Make it return or throw.'));
}

function onStray(error: unknown): void {
  const message = `A hook or a function model threw outside its call: ${messageOf(error)}. Make it await all that it starts.`;
  current?.abort(new Stop('stray_error', message, error));
}
