import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { KnownModels } from '../effects/known-models.js';
import type { RunServices } from '../effects/services.js';
import { Cache } from '../effects/stores/cache.js';
import type { JournalEvent } from '../journal/events.js';
import { Ledger } from '../journal/ledger.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { GivenModel } from '../models/model.js';
import { hasListPrice, listedPart } from '../models/prices.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import { forgetLiveCalls, readGroups, readSweep, type SweepRecord } from '../records/sweep-record.js';
import { withJournal } from '../runs/life-cycle.js';
import { meetNeeds, needsToResume, sandboxChoice } from '../runs/needs.js';
import { changedFile, currentPlan, readPlan } from '../runs/plan-text.js';
import { checkRaised } from '../runs/raised-limits.js';
import { sameModel } from '../runs/resume.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { compileStudy, freezeArchives, listModels, listNeeds, type Study } from '../study/study.js';
import { refuseGivenTexts } from '../study/study-options.js';
import { Inheritance } from './inheritance.js';
import { eventsOfTrial, liveTrial } from './live-trials.js';
import type { PlaceTrials, Sweep, SweepControl, SweepWatcher } from './sweep.js';
import { runSweep } from './sweep.js';
import { SweepBudget } from './sweep-budget.js';
import type { SweepKind, SweepOutcome } from './sweep-kind.js';

export interface SweepResumption extends SweepControl, SandboxOptions {
  /** A higher budget on the sweep's cost. */
  limits?: { max_cost_usd?: number };
  /** Where the experiment's file is now, if it has moved without its journal. */
  file?: string;
  /** Takes the sweep from a process on another machine, which must have ended. */
  takeOver?: boolean;
  /** The same function again, if the sweep's model was one. */
  model?: GivenModel;
  /** The default is the one that the sweep began with. */
  cache?: string;
}

/** Runs, in a sweep's own folder, each trial that has no scores yet. */
export function resumeSweep<Report extends SweepOutcome>(
  kind: SweepKind<Report>,
  folder: string,
  options: SweepResumption,
  place: PlaceTrials,
  watcher?: SweepWatcher,
): Promise<Report> {
  return withJournal(folder, options.takeOver ? 'taken over' : 'existing', async () => {
    const scorerOutcomes: JournalEvent[] = [];
    const record = readSweep(folder, (event) => event.type === 'outcome' && scorerOutcomes.push(event));
    const { start, tail, maxCostUsd } = record;
    const inheritance = new Inheritance(start.forkedFrom && resolve(folder, start.forkedFrom));
    const { judged } = inheritance;
    for (const event of scorerOutcomes) judged.add(event);
    const study = compileUnchanged(folder, start, options);
    const strategy = kind.strategy(study);
    const models = [...listModels(study), ...strategy.models];
    const raisedLimits = checkRaised(options.limits ?? {}, { ...DEFAULT_LIMITS, max_cost_usd: maxCostUsd }, [
      'max_cost_usd',
    ]);
    const maxUsd = raisedLimits.max_cost_usd ?? maxCostUsd;
    const budget = new SweepBudget(maxUsd, study.hasCostCap || maxUsd !== start.maxCostUsd);
    countSoFar(budget, record, scorerOutcomes, [...models, ...study.scorers.models].some(hasListPrice));
    const cache = options.cache ?? (start.cache && resolve(folder, start.cache));
    const placement = await place(record.queue);
    if (!placement.isLocal)
      refuseGivenTexts({ source: start.plan.file === null ? start.plan.text : undefined, plans: start.plans });
    const services: RunServices = {
      stores: cache ? [new Cache(cache)] : [],
      sandbox: await meetNeeds(needsToResume(listNeeds(study, placement), start), sandboxChoice(options, start)),
      ledger: new Ledger(dirname(resolve(folder))),
      sweep: freezeArchives(study, start),
    };
    forgetLiveCalls(record);
    const control = { ...options, ...watcher?.({ study, record, maxCostUsd: budget.maxUsd }) };
    return {
      opening: { tail, raisedLimits },
      work(journal) {
        const sweep: Sweep = {
          record,
          journal,
          budget,
          judged,
          scorers: study.scorers,
          models,
          writeViews: strategy.writeViews,
          services: { ...services, knownModels: new KnownModels(record.digests, journal) },
          stages: (outside) =>
            strategy.stages(
              record,
              {
                runOf: (trial) => liveTrial(record, study, trial),
                inheritance,
                paidBefore: (trial) => eventsOfTrial(record, trial).filter((event) => event.type === 'outcome'),
              },
              outside,
            ),
        };
        return runSweep(sweep, kind, control, placement.dispatcherFor(sweep, study));
      },
    };
  });
}

function compileUnchanged(folder: string, start: SweepEvent, { model, file }: SweepResumption): Study {
  if (start.parent !== null)
    throw new SimAgentError(
      `${folder} is a rescoring. Run "sim-agent report --rescore" again, which reuses what its judges scorerOutcomes.`,
    );
  const { document, sources } = file === undefined ? currentPlan({ folder, start }) : readPlan({ plan: file });
  const text = { document, sources: sources.with(start.plans) };
  const changed = changedFile(start, text);
  if (changed)
    throw new SimAgentError(
      `${changed} has changed since the sweep began, so it cannot be resumed. Undo that, or run "sim-agent fork ${folder}", which pays only for the calls that differ.`,
    );
  // The sweep has its own copy of the rows.
  const rows = start.hasGivenRows && [];
  return compileStudy(text, { model: sameModel(start, model), texts: start.texts, format: start.format, rows });
}

/**
 * A trial that was under way at a kill has spent money that only its own journal knows of.
 * Which costs came from list prices is known only to the journals too, the sweep's own among them.
 */
function countSoFar(budget: SweepBudget, record: SweepRecord, judged: JournalEvent[], hasListPrices: boolean): void {
  const count = (events: JournalEvent[]): void => {
    for (const event of events)
      if ('usage' in event && event.usage) budget.count(event.usage.costUsd, listedPart(event.usage));
  };
  if (hasListPrices) count(judged);
  else for (const candidate of record.candidates ?? []) budget.count(candidate?.proposing.costUsd ?? 0);
  for (const group of readGroups(record)) {
    for (const trial of group) {
      const settled = record.trials[trial.number];
      if (settled?.scores && !hasListPrices) budget.count(settled.usage.costUsd + settled.scoring.costUsd);
      else count(eventsOfTrial(record, trial));
    }
  }
}
