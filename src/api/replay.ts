import { DivergenceError, JournalError } from '../base/errors.js';
import { type Compiled, compile } from '../compiler/compile.js';
import { type RunRecord, readRecord } from '../journal/record.js';
import { raiseLimits } from '../runner/limits.js';
import { Replaying } from '../runner/replaying.js';
import { type RunResult, runToResult } from '../runner/result.js';
import { PlanError } from '../syntax/diagnostics.js';
import { checkCopies } from './archive.js';
import type { ReplayOptions } from './options.js';
import { modelFor, planFolderOf, readPlan, recordedOverrides, recordedPlan } from './plan-text.js';

export async function replay(folder: string, options: ReplayOptions = {}): Promise<RunResult> {
  const record = readRecord(folder);
  if (options.plan === undefined) checkCopies(folder, record.start);
  const result = await replayRecord(record, options.plan);
  if (options.expect !== undefined && options.expect.trim().toLowerCase() !== result.digest) {
    throw new DivergenceError(
      `${folder} replays, but it is another run: its digest is ${result.digest}, not ${options.expect}.`,
    );
  }
  return result;
}

export async function replayRecord(record: RunRecord, otherPlan?: string): Promise<RunResult> {
  const { start, end, folder } = record;
  const { plan } = otherPlan === undefined ? compileRecorded(record) : compileOther(record, otherPlan);
  raiseLimits(plan.limits, record.raisedLimits);
  const past = new Replaying(record, otherPlan !== undefined);
  const { result } = await runToResult({ plan, seed: start.seed, past }, start.input, folder);
  past.checkEnd(result);
  return { ...result, error: end?.error ?? result.error };
}

export function compileRecorded({ start, folder }: RunRecord): Compiled {
  try {
    return compile(recordedPlan(start), recordedOverrides(start));
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    throw new JournalError(
      `The plan in ${folder}, from sim-agent ${start.version}, does not compile. Upgrade sim-agent, or restore the journal.\n${error.message}`,
    );
  }
}

function compileOther(record: RunRecord, plan: string): Compiled {
  const text = readPlan({ plan });
  const overrides = recordedOverrides(record.start);
  return compile(text, { ...overrides, model: modelFor(overrides.model, text, planFolderOf(record)) });
}
