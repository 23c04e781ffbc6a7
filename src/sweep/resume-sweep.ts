import { dirname, join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { tell } from '../base/listener.js';
import { checkServers } from '../effects/calls/check-servers.js';
import type { RunServices } from '../effects/services.js';
import { Cache } from '../effects/stores/cache.js';
import { findContinuation } from '../journal/ancestors.js';
import type { JournalEvent, OutcomeEvent } from '../journal/events.js';
import { SWEEP_VIEWS } from '../journal/format.js';
import { Ledger } from '../journal/ledger.js';
import { refuseLinkedLedger } from '../journal/links.js';
import type { GivenModel } from '../models/model.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import { loadReport, withoutLiveCalls } from '../records/reports/load-report.js';
import type { SweepOutcome } from '../records/reports/report-types.js';
import { readGroups } from '../records/rows/sweep-rows.js';
import { isCurrent } from '../records/runs/read-run.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { refuseStrangersModels } from '../runs/branch.js';
import { withJournal } from '../runs/life-cycle.js';
import { meetNeeds, sandboxChoice } from '../runs/needs.js';
import { changedFile } from '../runs/plan-text.js';
import { checkRaised } from '../runs/raised-limits.js';
import { sameModel } from '../runs/resume.js';
import { requireSameChoices } from '../runs/trust/choices.js';
import { chooseCache, demandCap, readResumedPlan, requireHandOver } from '../runs/trust/hand-over.js';
import { Ownership, signRaise } from '../runs/trust/signature.js';
import { changedError, loadStampedFiles, requireSameSandbox, requireSameStamps } from '../runs/unchanged.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { compileStudy, listModels, listNeeds, type Study } from '../study/study.js';
import type { StudyOptions } from '../study/study-options.js';
import { planTextsOf, refuseGivenTexts } from '../study/study-options.js';
import { admitStudyHosts } from '../study/study-reach.js';
import { beginContinuation } from './continuation.js';
import { readPaidOutcomes } from './engine/live-trials.js';
import { OwnEffects } from './engine/own-effects.js';
import { SweepBudget } from './engine/sweep-budget.js';
import { Inheritance } from './inheritance.js';
import { demandQueue, listCarriedPlans, listStudyRisks } from './study-hand-over.js';
import { prepareStudy } from './study-work.js';
import type { PlaceTrials, SweepControl, SweepWatcher } from './sweep.js';
import type { SweepKind } from './sweep-kind.js';

export interface SweepResumption extends SweepControl, SandboxOptions, Pick<StudyOptions, 'source' | 'plans'> {
  /** A higher budget on the sweep's cost. */
  limits?: { max_cost_usd?: number };
  /** Where the experiment's file is now, if it has moved without its journal, or if the record is not your own. */
  file?: string;
  /** Takes the sweep from a process on another machine, which must have ended. */
  takeOver?: boolean;
  /** The same function again, if the sweep's model was one, or the same string, if the record is not your own. */
  model?: string | GivenModel;
  /** The default is the one that the sweep began with. */
  cache?: string;
  /** Hosts that keys and headers may go to, besides their own services' and this machine. */
  allowHosts?: string[];
  /** Is told if it goes on as a fork, or without its cache. */
  onNotice?: (text: string) => void;
}

/** Runs, in a sweep's own folder, each trial that has no scores yet. A sweep of an earlier version goes on as a fork. */
export function resumeSweep<Report extends SweepOutcome>(
  kind: SweepKind<Report>,
  folder: string,
  options: SweepResumption & { queue?: string },
  place: PlaceTrials,
  watcher?: SweepWatcher,
): Promise<Report> {
  return withJournal(folder, options.takeOver ? 'taken over' : 'existing', async () => {
    const ownEffects = new OwnEffects();
    const ownership = new Ownership();
    const scorerOutcomes: JournalEvent[] = [];
    const record = readSweep(folder, (event) => {
      ownEffects.add(event);
      ownership.add(event);
      if (event.type === 'outcome') scorerOutcomes.push(event);
    });
    const { start, tail, maxCostUsd } = record;
    const { isOwn } = ownership;
    refuseStrangersModels(folder, start.basis?.changes, isOwn);
    const { study: declared, carriedPlans } = compileUnchanged(record, isOwn, options);
    const study = kind.adapt?.(declared) ?? declared;
    const strategy = kind.strategy(study);
    const limits = { ...DEFAULT_LIMITS, max_cost_usd: maxCostUsd };
    const raisedLimits = checkRaised(options.limits ?? {}, limits, ['max_cost_usd']);
    const ownModels = [...study.scorers.models, ...strategy.models];
    const allModels = [...listModels(study), ...ownModels];
    const demands = [
      ...demandCap(maxCostUsd, study.maxCostUsd, raisedLimits.max_cost_usd),
      ...demandQueue(record.queue, options.queue),
    ];
    const requireUsersWord = (): boolean => {
      if (!isOwn) refuseLinkedLedger(dirname(resolve(folder)));
      return requireHandOver({
        record,
        isOwn,
        text: study,
        given: { ...options, plan: options.file },
        chosen: { model: start.model, image: start.image },
        carriedPlans,
        demands: isOwn ? [] : demands,
        listRisks: () => listStudyRisks(study, strategy, isOwn),
      });
    };
    const { cache, warning } = chooseCache(record, isOwn, options.cache);
    if (!isCurrent(start)) {
      if (record.end?.status === 'completed')
        return { result: withoutLiveCalls(loadReport(record)) as SweepOutcome as Report };
      const earlier = findContinuation(folder, join(folder, '..'));
      const isSigned = !earlier && requireUsersWord();
      if (!earlier && warning) tell(options.onNotice, warning);
      if (!earlier && !record.queue) {
        admitStudyHosts(study, options.allowHosts);
        const events = readAllOutcomes(record);
        await checkServers(allModels, { folder, digests: record.digests, events }, options.serverMoved);
      }
      const fork = earlier ?? (await beginContinuation(record, study, kind.prefix, { cache, isSigned }));
      tell(
        options.onNotice,
        `${folder} is from sim-agent ${start.version}, and one table never mixes two versions' scores. So it goes on as a fork, in ${fork}, which pays only for the requests that are new.`,
      );
      return { result: await resumeSweep(kind, fork, options, place, watcher) };
    }
    requireUsersWord();
    strategy.checkRecord?.(record);
    if (warning) tell(options.onNotice, warning);
    const inheritance = new Inheritance(start.forkedFrom && resolve(folder, start.forkedFrom), start.continues);
    inheritance.addRescorings(folder);
    inheritance.addRelatives(folder);
    for (const event of scorerOutcomes) inheritance.judged.add(event);
    const maxUsd = raisedLimits.max_cost_usd ?? maxCostUsd;
    const budget = new SweepBudget(maxUsd, inheritance.continuedUsd + record.sumSpending().mostPaidUsd);
    const placement = await place(record.queue, record.isLeftOnQueue ? { isOwn } : undefined);
    if (!placement.isLocal)
      refuseGivenTexts({ source: start.plan.file === null ? start.plan.text : undefined, plans: start.plans });
    // Even a record that says it is complete may lack trials.
    admitStudyHosts(study, options.allowHosts, placement);
    // On a queue, each worker has hosts of its own.
    if (record.end?.status !== 'completed')
      await checkServers(placement.isLocal ? allModels : ownModels, record, options.serverMoved);
    const services: RunServices = {
      stores: cache ? [new Cache(cache)] : [],
      sandbox: await meetNeeds(listNeeds(study, placement), sandboxChoice(options, start)),
      ledger: new Ledger(dirname(resolve(folder))),
    };
    if (record.end?.status !== 'completed') {
      const resumed = { folder, what: 'sweep', basis: start.basis } as const;
      requireSameSandbox(services.sandbox, start, resumed);
      await requireSameStamps(study.sources.folder, start, resumed);
      if (placement.isLocal) services.sweep = await loadStampedFiles(study.sources.folder, start.stamps);
    }
    const control = { ...options, ...(await watcher?.({ study, record, maxCostUsd: budget.maxUsd })) };
    const work = { kind, study, strategy, record, budget, inheritance, ownEffects, placement, services, control };
    return prepareStudy(
      { tail, raisedLimits, signature: signRaise(start, raisedLimits), staleFiles: SWEEP_VIEWS },
      work,
    );
  });
}

function* readAllOutcomes(record: SweepRecord): Generator<OutcomeEvent> {
  for (const group of readGroups(record)) for (const trial of group) yield* readPaidOutcomes(record, trial);
}

/** `carriedPlans` are the paths of those whose texts come from the record. */
function compileUnchanged(
  record: SweepRecord,
  isOwn: boolean,
  options: SweepResumption,
): { study: Study; carriedPlans: string[] } {
  const { folder, start } = record;
  const { model, file, source } = options;
  if (start.parent !== null)
    throw new SimAgentError(
      `${folder} is a rescoring. Run "sim-agent report --rescore" again, which reuses what its judges said.`,
    );
  const { document, sources } = readResumedPlan(record, isOwn, { plan: file, source });
  const given = planTextsOf(options) ?? {};
  const carried = listCarriedPlans(start.plans, sources, given);
  const text = { document, sources: sources.with({ ...carried, ...given }) };
  const changed = changedFile(start, text);
  if (changed) throw changedError(changed, { folder, what: 'sweep', basis: start.basis });
  requireSameChoices({ model }, { model: start.model }, sources.folder);
  // The sweep has its own copy of the rows.
  const rows = start.hasGivenRows && [];
  const study = compileStudy(text, { model: sameModel(start, model), texts: start.texts, rows });
  return { study, carriedPlans: Object.keys(carried) };
}
