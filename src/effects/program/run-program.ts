import { MEGABYTE } from '../../base/files.js';
import { checkUnchanged } from '../../base/modules.js';
import { FatalStop, Stop } from '../../base/stop.js';
import { oneLine } from '../../base/text.js';
import { openEndpoint } from '../../models/endpoint/endpoint.js';
import { TrustedProcess } from '../../sandbox/trusted-process.js';
import type { EffectEnvironment } from '../effect.js';
import type { Effects } from '../effects.js';
import type { ProgramRun } from './program-call.js';
import { ProgramCalls } from './program-calls.js';

const MAX_OUTPUT_MEGABYTES = 8;

/** Runs a program with an endpoint of its own, which closes with it. */
export async function runProgram(
  run: ProgramRun,
  effects: Effects,
  { models, interrupts }: EffectEnvironment,
): Promise<string> {
  checkUnchanged(run.files);
  const subject = `${effects.agent}: the program "${oneLine(run.argv.join(' '), 80)}"`;
  let failure: { error: unknown } | undefined;
  let running: TrustedProcess | undefined;
  const fail = (error: unknown): void => {
    failure ??= { error };
    running?.kill();
  };
  const calls = new ProgramCalls(run, effects);
  const endpoint = await openEndpoint({
    answer: (request) => calls.answer(request),
    onRefusal: (why) => models.warn(`${subject} had a request refused: ${why}`),
    onFailure: fail,
  });
  const printed: Buffer[] = [];
  try {
    running = new TrustedProcess(run.argv, {
      cwd: run.folder,
      env: endpoint.environment(models.environmentWithoutKeys()),
    });
    let bytes = 0;
    running.child.stdin.end(run.input);
    running.child.stdout.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= MAX_OUTPUT_MEGABYTES * MEGABYTE) printed.push(chunk);
      else
        fail(
          new Stop(
            'program_error',
            `${subject} printed more than the limit of ${MAX_OUTPUT_MEGABYTES} MB. Send its log to standard error.`,
          ),
        );
    });
    const late = (): Stop =>
      new Stop('program_timeout', `${subject} took longer than its (timeout-s ${run.timeoutS}).${running?.complaint}`);
    const { code, how, couldStart } = await interrupts.race(running.ended, undefined, {
      timeout: { ms: run.timeoutS * 1000, error: late },
    });
    if (!couldStart) fail(new FatalStop('program_blocked', `${subject} ${how}. Install it or mend PATH, and resume.`));
    else if (code !== 0) fail(new Stop('program_error', `${subject} ${how}.${running.complaint}`));
  } catch (error) {
    fail(error);
  }
  await running?.ended;
  endpoint.close();
  // A program that crashed on a refusal is not to blame for it, so the refusal goes first.
  const refusal = await calls.settle();
  if (refusal ?? failure) throw (refusal ?? failure)?.error;
  if (run.nested.length === 0)
    models.warn(
      `${subject} made no request. If it calls a model, those calls are not limited or recorded. Have it read OPENAI_BASE_URL or ANTHROPIC_BASE_URL.`,
    );
  return Buffer.concat(printed).toString().replaceAll('\r\n', '\n').trimEnd();
}
