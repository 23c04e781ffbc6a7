import { DivergenceError, JournalError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import { compile } from '../compiler/compile.js';
import type { Compiled } from '../compiler/compiled.js';
import { Replaying } from '../effects/recorded/replaying.js';
import type { Observers } from '../effects/services.js';
import { type RunRecord, readRecord } from '../journal/record.js';
import { withLimitsRaised } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import type { RunResult } from '../records/result.js';
import { PlanError } from '../syntax/diagnostics.js';
import type { FinishedRun } from './execute.js';
import { execute } from './execute.js';
import type { ReplayOptions } from './options.js';
import { driversFor, findPlanFolder, modelFor, readPlan, recordedOverrides, recordedPlan } from './plan-text.js';
import { checkCopies } from './source-copies.js';

export async function replay(folder: string, options: ReplayOptions = {}): Promise<RunResult> {
  const record = readRecord(folder);
  if (options.plan === undefined) checkCopies(folder, record.start);
  const { result } = await replayRecord(
    record,
    options.plan === undefined ? {} : { plan: compileOther(record, options.plan).plan, runsHooks: true },
  );
  expectDigest(result, options.expect);
  return result;
}

export function expectDigest(
  { journal, digest }: { journal: string; digest: string },
  expected: string | undefined,
): void {
  if (expected === undefined || expected.trim().toLowerCase() === digest) return;
  throw new DivergenceError(`${journal} replays, but it is another run: its digest is ${digest}, not ${expected}.`);
}

/** Without a `plan`, the recorded one is compiled. */
export async function replayRecord(
  record: RunRecord,
  how: { plan?: Plan; runsHooks?: boolean; observers?: Observers } = {},
): Promise<FinishedRun> {
  const { start, end, folder } = record;
  const plan = withLimitsRaised(how.plan ?? compileRecorded(record).plan, record.raisedLimits);
  const recorded = new Replaying(record, how.runsHooks === true);
  const run = await execute({ plan, start, folder, recorded, services: { observers: how.observers } });
  recorded.checkEnd(run.result);
  return { ...run, result: { ...run.result, error: end?.error ?? run.result.error } };
}

/** Compiles each plan once, however many records have it. */
export function recordCompiler(): (record: RunRecord) => Plan {
  const plans = new Map<string, Plan>();
  return (record) => {
    const { plan: place, sources, set, model, texts, variantLimits = '' } = record.start;
    const key = hashJson([place.text, sources.map(({ hash }) => hash), set, model, texts, variantLimits]);
    const plan = plans.get(key) ?? compileRecorded(record).plan;
    plans.set(key, plan);
    return plan;
  };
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
  return compile(text, {
    ...overrides,
    model: modelFor(overrides.model, text, findPlanFolder(record)),
    drivers: driversFor(overrides.drivers, text, findPlanFolder(record)),
  });
}
