import type { EffectEnvironment } from './effect.js';

/** If the run is interrupted, this aborts the work and waits for it to end, so that it leaves no process behind. */
export async function untilInterrupted<Value>(
  { interrupts }: EffectEnvironment,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const control = new AbortController();
  const working = work(control.signal);
  try {
    return await interrupts.race(working, control);
  } finally {
    await working.catch(() => {});
  }
}
