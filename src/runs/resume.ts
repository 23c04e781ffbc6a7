import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { compile } from '../compiler/compile.js';
import type { Compiled } from '../compiler/compiled.js';
import { describeTopology } from '../compiler/graph.js';
import { admitPlanHosts } from '../compiler/reach.js';
import { findOwnChange } from '../effects/branching.js';
import { checkServers } from '../effects/calls/check-servers.js';
import { findListedModels, KnownModels } from '../effects/calls/known-models.js';
import { BUDGET_LIMITS } from '../effects/limits/usage.js';
import { EarlierAttempts } from '../effects/recorded/earlier-attempts.js';
import { Resuming } from '../effects/recorded/resuming.js';
import type { SweepServices } from '../effects/services.js';
import { Cache } from '../effects/stores/cache.js';
import { makeAncestorStores, makeRelatedStores } from '../effects/stores/parent-store.js';
import { openJournal, parseTrialAddress } from '../journal/address.js';
import { findContinuation, loadAncestry } from '../journal/ancestors.js';
import type { StartEvent } from '../journal/events.js';
import { REPORT_FILE, RESULT_FILE, SWEEP_VIEWS } from '../journal/format.js';
import { Ledger } from '../journal/ledger.js';
import { refuseLinkedLedger } from '../journal/links.js';
import type { RunRecord } from '../journal/record.js';
import { rewriteViews, Views } from '../journal/views/views.js';
import type { ModelOverride } from '../models/declaration.js';
import type { GivenModel } from '../models/model.js';
import { withLimitsRaised } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import { isCurrent, readRun } from '../records/runs/read-run.js';
import type { RunResult } from '../records/runs/result.js';
import { foldPastResult, foldResult, renderResultFiles, writeFiles } from '../records/runs/result.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { refuseStrangersModels } from './branch.js';
import type { Execution } from './execute.js';
import { executeLive } from './execute.js';
import { forkRun } from './fork.js';
import type { FindScoring } from './fork-scoring.js';
import { refuseStrangersEnvironment } from './in-environment.js';
import type { JournalWork } from './life-cycle.js';
import { openInFolder, withJournal, withTrialJournal } from './life-cycle.js';
import { chooseToStartOver, hasLostState } from './lost-state.js';
import { meetNeeds, sandboxChoice } from './needs.js';
import type { ResumeOptions } from './options.js';
import { changedFile, findPlanFolder, recordedOverrides, requireFunction } from './plan-text.js';
import { checkRaised } from './raised-limits.js';
import { Relatives } from './relatives.js';
import { deriveConclusions, tryReplay } from './run-again.js';
import { trialServices } from './start.js';
import { describeChosen, requireSameChoices } from './trust/choices.js';
import { chooseCache, demandCap, readResumedPlan, requireHandOver } from './trust/hand-over.js';
import { listPlanRisks } from './trust/risks.js';
import { Ownership, signRaise } from './trust/signature.js';
import { changedError, loadStampedFiles, requireSameSandbox, requireSameStamps } from './unchanged.js';
import type { Watch, Watcher } from './watch.js';
import { servicesFor } from './watch.js';

/** Continues a run with the plan's files as they were: in its own journal, or else as a fork. */
export function resumeRun(
  address: string,
  options: ResumeOptions,
  findScoring: FindScoring,
  watcher?: Watcher,
): Promise<RunResult> {
  const trial = parseTrialAddress(address);
  const home = trial?.sweep ?? address;
  const journalDir = join(home, '..');
  return withJournal(home, options.takeOver ? 'taken over' : 'existing', async () => {
    const ownership = new Ownership();
    const record = readRun(openJournal(address), ownership.add);
    const { isOwn } = ownership;
    const { start } = record;
    const compiled = compileUnchanged(record, isOwn, options);
    const before = withLimitsRaised(compiled.plan, record.raisedLimits);
    const raisedLimits = checkRaised(options.limits ?? {}, before.limits);
    if (before.finishesOnLimit && BUDGET_LIMITS.some((name) => name in raisedLimits))
      throw new SimAgentError(
        'With (on-limit finish), max_calls and max_total_tokens decide what a run does, so a resume cannot raise them. Change the plan, and fork the run.',
      );
    const plan = withLimitsRaised(before, raisedLimits);
    const { cache, warning } = chooseCache(record, isOwn, options.cache);
    const preview = {
      compiled: { ...compiled, plan },
      scenario: start.scenario,
      policy: start.policy,
      calls: record.spending.calls,
    };
    if (record.end?.status === 'completed') {
      await watcher?.(preview);
      if (!trial && record.topology) restoreFiles(record);
      return { result: foldPastResult(await deriveConclusions(record)) };
    }
    refuseStrangersEnvironment(record, isOwn);
    refuseStrangersModels(address, start.branch?.changes, isOwn);
    const sweep = trial && readSweep(trial.sweep);
    const earlier = findContinuation(address, journalDir);
    const why = earlier
      ? `${address} has gone on as a fork, in ${earlier}, so that is resumed.`
      : await findObstacle(record, sweep && trial && { sweep, trial: trial.trial });
    if (earlier)
      return {
        result: await resumeRun(earlier, options, findScoring, watcher && ((run) => watcher({ ...run, notice: why }))),
      };
    requireHandOver({
      record,
      isOwn,
      text: compiled,
      given: options,
      chosen: describeChosen(start),
      demands: isOwn
        ? []
        : demandCap(before.limits.max_cost_usd, compiled.plan.limits.max_cost_usd, raisedLimits.max_cost_usd),
      listRisks: () => listPlanRisks(compiled, isOwn),
    });
    if (!isOwn) refuseLinkedLedger(journalDir);
    admitPlanHosts(compiled, options.allowHosts);
    const events = record.effects.values();
    await checkServers(plan.models, { folder: address, digests: record.digests, events }, options.serverMoved);
    if (why)
      return {
        result: await forkRun(address, { ...options, cache, journalDir }, findScoring, watcher, { raisedLimits, why }),
      };
    // The hooks are as they were, and a run that one of them stops can be resumed again, so none is loaded early.
    const sandbox = await meetNeeds([{ ...plan.needs, hooks: [] }], sandboxChoice(options, start));
    const resumed = { folder: address, what: 'run' } as const;
    requireSameSandbox(sandbox, sweep?.start ?? start, resumed);
    if (!sweep) await requireSameStamps(compiled.sources.folder, start, resumed, statSync(record.source.file).mtimeMs);
    const parent = start.parent ? resolve(address, start.parent) : undefined;
    const ancestors = loadAncestry(parent);
    const keepsAll = start.continues ?? findOwnChange(start.branch) !== undefined;
    const stores = [
      ...makeAncestorStores(ancestors, keepsAll),
      ...makeRelatedStores(new Relatives(address).outcomesFor(start.seed)),
      ...(cache ? [new Cache(cache)] : []),
    ];
    const { scoring, warning: unscored } = parent
      ? await findScoring(parent, start, { ...options, ...sandboxChoice(options, start) })
      : {};
    const warnings = [warning, unscored].filter((text) => text !== undefined);
    const watch = { ...options, ...(await watcher?.({ ...preview, warnings })) };
    const services = {
      ...servicesFor(watch),
      sandbox,
      stores,
      knownModels: new KnownModels(record.digests, undefined, findListedModels(ancestors)),
      scoring: scoring?.inEnvironment,
      ledger: new Ledger(journalDir),
      ...(sweep ? { sweep: await loadSweepFiles(sweep) } : start.continues && parent && trialServices(parent)),
    };
    const startsOver = sweep ? hasLostState(record) : chooseToStartOver(record, options);
    const work = prepareResume(
      record,
      plan,
      { services, isTrial: trial !== undefined, scoring, startsOver },
      raisedLimits,
      watch,
    );
    return sweep && trial ? { result: await resumeTrialAlone(sweep, trial.trial, record, work) } : work;
  });
}

/** The rest of a run that is not complete. The caller has compiled and checked its plan. */
export function prepareResume(
  record: RunRecord,
  plan: Plan,
  {
    services,
    isTrial,
    scoring,
    startsOver,
  }: Pick<Execution, 'services' | 'isTrial' | 'scoring'> & { startsOver: boolean },
  raisedLimits: Record<string, number> = {},
  watch: Watch = {},
): JournalWork<RunResult> {
  const { folder, start, tail, digests } = record;
  const staleFiles = [RESULT_FILE, REPORT_FILE, ...Object.keys(record.result?.files ?? {})];
  if (startsOver) record.startOver();
  const earlier = record.earlierOutcomes.length > 0 ? [new EarlierAttempts(record.earlierOutcomes)] : [];
  const signature = signRaise(start, raisedLimits);
  const execution: Execution = {
    plan: withLimitsRaised(plan, record.raisedLimits),
    start,
    folder,
    isTrial,
    scoring,
    services: {
      ...services,
      stores: [...earlier, ...(services.stores ?? [])],
      knownModels: services.knownModels ?? new KnownModels(digests),
    },
    recorded: new Resuming(record),
    onScenario: watch.onScenario,
  };
  return {
    opening: { tail, raisedLimits, signature, startsOver, topology: describeTopology(plan), staleFiles },
    listeners: watch,
    work: (journal) => executeLive({ ...execution, journal }, watch.dev),
  };
}

/** Why a run cannot go on in its own journal, if it cannot. */
async function findObstacle(
  record: RunRecord,
  place: { sweep: SweepRecord; trial: number } | undefined,
): Promise<string | undefined> {
  const goesOn = 'so it goes on as a fork, in a new folder. That pays only for the requests that are new.';
  if (place?.sweep.trials[place.trial]?.scores) return `${record.folder} has been scored in its sweep, ${goesOn}`;
  if (isCurrent(record)) return undefined;
  const from = `${record.folder} is from sim-agent ${record.version}`;
  if (place) return `${from}, ${goesOn}`;
  const again = await tryReplay(record);
  return 'divergence' in again || !again.hasUsedAll
    ? `${from}, and today's rules take it another way, ${goesOn}`
    : undefined;
}

/** For a trial that is resumed by itself. */
async function loadSweepFiles(sweep: SweepRecord): Promise<SweepServices> {
  const base = findPlanFolder(sweep);
  await requireSameStamps(base, sweep.start, { folder: sweep.folder, what: 'sweep', basis: sweep.start.basis });
  return loadStampedFiles(existsSync(base) ? realpathSync(base) : base, sweep.start.stamps);
}

/** The sweep's report and tables would be out of date, so its journal gets a resume too. */
async function resumeTrialAlone(
  sweep: SweepRecord,
  trial: number,
  { start, tail }: RunRecord,
  work: JournalWork<RunResult>,
): Promise<RunResult> {
  const journal = openInFolder(sweep.folder, {
    opening: { tail: sweep.tail, raisedLimits: {}, staleFiles: SWEEP_VIEWS },
  });
  journal.close();
  const store = sweep.openForWriting();
  try {
    return await withTrialJournal(store.target(trial, start.transcripts, tail), work);
  } finally {
    store.close();
  }
}

function restoreFiles(record: RunRecord): void {
  try {
    rewriteViews(record, new Views(record.folder));
    writeFiles(record.folder, renderResultFiles(foldResult(record), record.result));
  } catch (error) {
    throw fileError('write to', record.folder, error);
  }
}

function compileUnchanged(record: RunRecord, isOwn: boolean, options: ResumeOptions): Compiled {
  const { folder, start } = record;
  const text = readResumedPlan(record, isOwn, options);
  const changed = changedFile(start, text);
  if (changed) throw changedError(changed, { folder, what: 'run' });
  requireSameChoices(options, describeChosen(start), text.sources.folder);
  return compile(text, { ...recordedOverrides(start), model: sameModel(start, options.model) });
}

/** A resume takes another model only where the run's own was a function, which no journal can hold. */
export function sameModel(
  start: Pick<StartEvent, 'model'>,
  given: string | GivenModel | undefined,
): ModelOverride | undefined {
  requireFunction(start, given);
  if (typeof start.model === 'object' && start.model) return given;
  // A string has been held to the record already.
  if (given && typeof given !== 'string')
    throw new SimAgentError('A resume cannot change the model. Leave the option model out, or fork the run.');
  return start.model ?? undefined;
}
