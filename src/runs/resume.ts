import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { compile } from '../compiler/compile.js';
import type { Compiled } from '../compiler/compiled.js';
import { KnownModels } from '../effects/known-models.js';
import { Resuming } from '../effects/recorded/resuming.js';
import type { RunServices } from '../effects/services.js';
import { Cache } from '../effects/stores/cache.js';
import { storeOfAncestry } from '../effects/stores/parent-store.js';
import type { Store } from '../effects/stores/store.js';
import { BUDGET_LIMITS } from '../effects/usage.js';
import { isCall } from '../journal/effect-kinds.js';
import type { StartEvent } from '../journal/events.js';
import { sweepAround } from '../journal/folders.js';
import { Ledger } from '../journal/ledger.js';
import type { RunRecord } from '../journal/record.js';
import { readRecord } from '../journal/record.js';
import { rewriteViews } from '../journal/views.js';
import type { ModelOverride } from '../models/declaration.js';
import type { GivenModel } from '../models/model.js';
import { withLimitsRaised } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import type { RunResult } from '../records/result.js';
import { writeResult } from '../records/result.js';
import type { Execution } from './execute.js';
import { executeLive } from './execute.js';
import type { JournalWork } from './life-cycle.js';
import { withJournal } from './life-cycle.js';
import { meetNeeds, needsToResume, sandboxChoice } from './needs.js';
import type { ResumeOptions } from './options.js';
import { changedFile, currentPlan, readPlan, recordedOverrides, requireFunction } from './plan-text.js';
import { checkRaised } from './raised-limits.js';
import { replayRecord } from './replay.js';
import type { Watch, Watcher } from './watch.js';
import { servicesFor } from './watch.js';

/** Continues a run in its own folder, with the plan's files as they were. */
export function resumeRun(folder: string, options: ResumeOptions, watcher?: Watcher): Promise<RunResult> {
  return withJournal(folder, options.takeOver ? 'taken over' : 'existing', async () => {
    const record = readRecord(folder);
    const { start } = record;
    const compiled = compileUnchanged(folder, start, options);
    const before = withLimitsRaised(compiled.plan, record.raisedLimits);
    const raisedLimits = checkRaised(options.limits ?? {}, before.limits);
    if (before.finishesOnLimit && BUDGET_LIMITS.some((name) => name in raisedLimits))
      throw new SimAgentError(
        'With (on-limit finish), max_calls and max_total_tokens decide what a run does, so a resume cannot raise them. Change the plan, and fork the run.',
      );
    const plan = withLimitsRaised(before, raisedLimits);
    const sandbox = await meetNeeds(needsToResume([plan.needs], start), sandboxChoice(options, start));
    const stores = storesFor(record, options);

    const calls = [...record.effects.values()].filter(({ type, kind }) => type === 'outcome' && isCall(kind)).length;
    const preview = { compiled: { ...compiled, plan }, scenario: start.scenario, policy: start.policy, calls };
    const watch = { ...options, ...(await watcher?.(preview)) };
    // A trial that is resumed by itself still changes nothing outside its folder.
    const sweep = sweepAround(folder);
    const ledger = new Ledger(dirname(sweep ?? resolve(folder)));
    const services = { ...servicesFor(watch), sandbox, stores, ledger, ...(sweep && { sweep: {} }) };
    return remainingWork(record, plan, services, raisedLimits, watch);
  });
}

/** Continues a run whose plan the caller has compiled and checked, as a sweep has for its trials. */
export function resumeInFolder({ plan }: Compiled, folder: string, services: RunServices): Promise<RunResult> {
  return withJournal(folder, 'existing', () => {
    const record = readRecord(folder);
    return remainingWork(record, withLimitsRaised(plan, record.raisedLimits), services);
  });
}

/** A run that is complete only has its views and its result written again. */
async function remainingWork(
  record: RunRecord,
  plan: Plan,
  services: RunServices,
  raisedLimits: Record<string, number> = {},
  watch: Watch = {},
): Promise<JournalWork<RunResult> | { result: RunResult }> {
  const { folder, start, tail, digests } = record;
  if (record.end?.status === 'completed') {
    const { result, scenario } = await replayRecord(record, { plan, observers: services.observers });
    try {
      rewriteViews(folder, tail);
      writeResult(result, scenario?.files());
    } catch (error) {
      throw fileError('write to', folder, error);
    }
    return { result };
  }
  const execution: Execution = {
    plan,
    start,
    folder,
    services: { ...services, knownModels: services.knownModels ?? new KnownModels(digests) },
    recorded: new Resuming(record),
    onScenario: watch.onScenario,
  };
  return {
    opening: { tail, raisedLimits },
    listeners: watch,
    work: (journal) => executeLive({ ...execution, journal }, watch.dev),
  };
}

/** A fork goes on drawing on its ancestors, and a run on its cache, if they are still there. */
function storesFor({ start, folder }: RunRecord, { cache }: ResumeOptions): Store[] {
  const stores: Store[] = start.parent ? [storeOfAncestry(resolve(folder, start.parent))] : [];
  const cacheDir = cache ?? (start.cache && resolve(folder, start.cache));
  return cacheDir ? [...stores, new Cache(cacheDir)] : stores;
}

function compileUnchanged(folder: string, start: StartEvent, { model, plan }: ResumeOptions): Compiled {
  const text = plan === undefined ? currentPlan({ folder, start }) : readPlan({ plan });
  const changed = changedFile(start, text);
  if (changed) {
    const cure = `Undo that, or run "sim-agent fork ${folder}", which pays only for the calls that differ.`;
    throw new SimAgentError(`${changed} has changed since the run began, so it cannot be resumed. ${cure}`);
  }
  const overrides = recordedOverrides(start);
  return compile(text, { ...overrides, model: sameModel(start, model) });
}

/** A resume takes a model only where the run's own was a function, which no journal can hold. */
export function sameModel(start: Pick<StartEvent, 'model'>, given: GivenModel | undefined): ModelOverride | undefined {
  requireFunction(start, given);
  if (typeof start.model === 'object' && start.model) return given;
  if (given) throw new SimAgentError('A resume cannot change the model. Leave the option model out, or fork the run.');
  return start.model ?? undefined;
}
