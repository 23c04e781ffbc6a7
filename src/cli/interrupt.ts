import { messageOf, Stop } from '../base/errors.js';
import { EXIT } from './errors.js';

/** Runs work that the first Ctrl-C stops cleanly. The second ends the process at once. */
export async function interruptibly<Value>(work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= performance.now();
    // npx passes on the signal that the terminal has sent to both, so one key can arrive twice.
    if (performance.now() - firstAt > 500) process.exit(EXIT.interrupted);
    controller.abort();
  };
  // Node would otherwise exit in silence when all that is left is a promise that nothing will settle.
  const onIdle = (): void =>
    controller.abort(
      new Stop('failed', 'stray_error', 'A hook returned a promise that never settles. Make it return or throw.'),
    );
  const onStray = (error: unknown): void =>
    controller.abort(
      new Stop(
        'failed',
        'stray_error',
        `A hook or a function model threw outside its call: ${messageOf(error)}. Make it await all that it starts.`,
        error,
      ),
    );
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal).on('beforeExit', onIdle).on('uncaughtException', onStray);
  try {
    return await work(controller.signal);
  } finally {
    process.off('beforeExit', onIdle);
  }
}
