import { findDifference } from '../base/difference.js';
import { DivergenceError, JournalError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import { compile } from '../compiler/compile.js';
import type { Compiled } from '../compiler/compiled.js';
import { describeTopology } from '../compiler/graph.js';
import { Replaying } from '../effects/recorded/replaying.js';
import { conclusionId } from '../journal/hashing.js';
import type { RunRecord } from '../journal/record.js';
import type { Conclusion } from '../journal/schemas/conclusions.js';
import { withLimitsRaised } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import { findOutputEvent } from '../records/runs/outputs.js';
import { PlanError } from '../syntax/diagnostics.js';
import type { FinishedRun } from './execute.js';
import { execute } from './execute.js';
import { recordedOverrides, recordedPlan } from './plan-text.js';

/** Every branch may then run ahead, as any may have in the run. */
const ALL_AT_ONCE = 1_000_000;

/** A run's logic, run again on its recorded outcomes. `derived` is what it concluded that the journal lacks. */
type RunAgain = FinishedRun & { plan: Plan; derived: Conclusion[]; hasUsedAll: boolean };

/** Throws a `DivergenceError` where the plan, which is the recorded one unless another is given, goes another way. */
export async function replayRecord(record: RunRecord, given?: Plan, runsHooks = false): Promise<RunAgain> {
  const { start, end, folder } = record;
  const plan = withLimitsRaised(given ?? compileRecorded(record).plan, record.raisedLimits);
  const recorded = new Replaying(record, runsHooks);
  const jobs = runsHooks || end?.status === 'completed' ? 1 : ALL_AT_ONCE;
  const run = await execute({ plan, start, folder, recorded, services: { jobs } });
  recorded.checkEnd(run.result);
  return { ...run, plan, derived: recorded.derived, hasUsedAll: recorded.hasUsedAll };
}

/** The same where today's rules need not agree. */
export async function tryReplay(
  record: RunRecord,
  compilePlan = (each: RunRecord): Plan => compileRecorded(each).plan,
): Promise<RunAgain | { divergence: string }> {
  try {
    return await replayRecord(record, compilePlan(record));
  } catch (error) {
    if (error instanceof DivergenceError || error instanceof JournalError) return { divergence: error.message };
    throw error;
  }
}

/** For a record that holds no conclusions: adds those that today's rules give, if they reproduce it. What it stored stays. */
export async function deriveConclusions(
  record: RunRecord,
  compilePlan?: (record: RunRecord) => Plan,
): Promise<RunRecord> {
  const again = record.topology ? undefined : await tryReplay(record, compilePlan);
  if (again && !('divergence' in again)) adoptConclusions(record, again);
  return record;
}

export function adoptConclusions(record: RunRecord, { plan, derived, concluded }: RunAgain): void {
  for (const event of derived) {
    const id = conclusionId(event);
    const stored = findOutputEvent(record, id);
    // A page's extras belong to today's details, and might contradict others.
    const isAlike = event.type === 'output' && !findDifference(stored?.details ?? event.details, event.details);
    record.conclusions.delete(id);
    record.conclusions.set(
      id,
      stored && !isAlike ? ({ ...event, details: stored.details, view: undefined } as Conclusion) : event,
    );
  }
  record.topology ??= describeTopology(plan);
  const { scenario = concluded.scenario, state = concluded.state, files } = record.result ?? {};
  if (record.end?.result) return;
  record.result = { ...concluded, scenario, state, files: { ...concluded.files, ...files } };
}

/** Compiles each plan once, however many records have it. */
export function recordCompiler(): (record: RunRecord) => Plan {
  const plans = new Map<string, Plan>();
  return (record) => {
    const { plan: place, sources, model } = record.start;
    const overrides = { ...recordedOverrides(record.start), model, drivers: undefined };
    const key = hashJson([place.text, sources.map(({ hash }) => hash), overrides]);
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
      `The plan in ${folder}, from sim-agent ${start.version}, does not compile. Use that release to run it again.\n${error.message}`,
    );
  }
}
