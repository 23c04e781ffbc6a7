import { availableParallelism } from 'node:os';
import PQueue from 'p-queue';
import type { CommandResult } from '../backend.js';
import { JAVA_NOTICE } from '../backends/threads.js';

// A command's timeout runs by the clock, so commands that shared a core could fail for that alone.
const cores = new PQueue({ concurrency: availableParallelism() });

/** Runs a command once a core is free. What stopped it is said at the end of its output, where a model will read it. */
export async function runOnCore<Result extends CommandResult>(
  run: () => Promise<Result>,
  timeoutS: number,
  signal: AbortSignal,
): Promise<Result> {
  const result = await cores.add(() => {
    signal.throwIfAborted();
    return run();
  });
  const { exitCode, stopped } = result;
  const output = result.output.replace(JAVA_NOTICE, '');
  const why =
    stopped === 'timeout'
      ? `stopped after ${timeoutS} s`
      : stopped
        ? 'stopped for printing too much'
        : `ended with ${exitCode ?? 'a signal'}`;
  return stopped || (exitCode !== 0 && output.trim() === '')
    ? { ...result, output: `${output}\n[${why}]`.trimStart() }
    : { ...result, output };
}
