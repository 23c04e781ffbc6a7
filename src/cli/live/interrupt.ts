import { setMaxListeners } from 'node:events';
import { messageOf } from '../../base/errors.js';
import { Drain } from '../../base/interrupts.js';
import { Stop } from '../../base/stop.js';
import { EXIT } from '../errors.js';
import { exit } from '../process.js';

/** npx passes on the signal that the terminal has sent to both, so one key can arrive twice within this time. */
const ECHO_MS = 500;

/** The controller of the run, the sweep or the worker that is going on. */
let current: AbortController | undefined;
let lastSignalAt = Number.NEGATIVE_INFINITY;
let hasSaidWait = false;
const cutOff = new AbortController();

/** A signal that the first Ctrl-C aborts, so that only the calls in flight finish. The second gives those up too. */
export function interruptSignal(): AbortSignal {
  if (!current) {
    setMaxListeners(0, cutOff.signal);
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, onSignal);
    process.on('uncaughtException', onStray);
    process.exit = onUserExit;
  }
  current = new AbortController();
  return current.signal;
}

function onSignal(): void {
  if (performance.now() - lastSignalAt < ECHO_MS) return;
  lastSignalAt = performance.now();
  if (!current?.signal.aborted) drain();
  else {
    cutOff.abort();
    // The journals get a moment to end in good order.
    setTimeout(() => exit(EXIT.interrupted), ECHO_MS);
  }
}

function drain(stop?: Stop): void {
  current?.abort(new Drain(cutOff.signal, sayWait, stop));
}

function sayWait(): void {
  if (hasSaidWait) return;
  hasSaidWait = true;
  process.stderr.write('\nWaiting for the calls in flight, which are paid for. Press Ctrl-C again to stop at once.\n');
}

function onStray(error: unknown): void {
  const message = `A hook or a function model threw outside its call: ${messageOf(error)}. Make it await all that it starts.`;
  drain(new Stop('stray_error', message, error));
}

/** The process would end with the code that the user's module chose, and lose the replies in flight. */
function onUserExit(code?: number | string | null): never {
  const stop = new Stop(
    'stray_error',
    `A hook or a function model called process.exit(${code ?? ''}). Make it return or throw.`,
  );
  drain(stop);
  throw stop;
}
