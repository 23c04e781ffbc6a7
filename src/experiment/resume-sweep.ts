import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { KnownModels } from '../effects/known-models.js';
import type { RunServices } from '../effects/services.js';
import { Cache } from '../effects/stores/cache.js';
import { ParentStore } from '../effects/stores/parent-store.js';
import { Ledger } from '../journal/ledger.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { FunctionModel } from '../models/model.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import { Texts } from '../roles/kit/texts.js';
import { withJournal } from '../runs/life-cycle.js';
import { changedFile, currentPlan } from '../runs/plan-text.js';
import { checkRaised } from '../runs/raised-limits.js';
import { sameModel } from '../runs/resume.js';
import { openSandbox, sandboxChoice } from '../runs/sandbox.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { unscoredTrials } from './grid.js';
import { eventsOfTrial, liveTrial } from './live-trials.js';
import type { SweepReport } from './report.js';
import { archivesOf, compileStudy, modelsOf, needsOf, type Study } from './study.js';
import type { PlaceTrials, Sweep, SweepControl, SweepWatcher } from './sweep.js';
import { runSweep } from './sweep.js';
import { SweepBudget } from './sweep-budget.js';
import { forgetLiveCalls, groupsOf, readSweep, type SweepRecord } from './sweep-record.js';

export interface SweepResumption extends SweepControl, SandboxOptions {
  /** A higher budget on the sweep's cost. */
  limits?: { max_cost_usd?: number };
  /** The same function again, if the sweep's model was one. */
  model?: FunctionModel;
  /** The default is the one that the sweep began with. */
  cache?: string;
}

/** Runs, in a sweep's own folder, each trial that has no scores yet. */
export function resumeSweep(
  folder: string,
  options: SweepResumption,
  place: PlaceTrials,
  watcher?: SweepWatcher,
): Promise<SweepReport> {
  return withJournal(folder, 'existing', async () => {
    const judged = new ParentStore();
    const record = readSweep(folder, judged.add);
    const { start, tail, maxCostUsd } = record;
    const study = compileUnchanged(folder, start, options);
    const raisedLimits = checkRaised(options.limits ?? {}, { ...DEFAULT_LIMITS, max_cost_usd: maxCostUsd }, [
      'max_cost_usd',
    ]);
    const budget = budgetSoFar(record, raisedLimits.max_cost_usd ?? maxCostUsd);
    const cache = options.cache ?? (start.cache && resolve(folder, start.cache));
    const placement = await place(record.queue);
    const services: RunServices = {
      stores: cache ? [new Cache(cache)] : [],
      sandbox: await openSandbox(needsOf(study, placement), sandboxChoice(options, start)),
      ledger: new Ledger(dirname(resolve(folder))),
      sweep: archivesOf(study, start),
    };
    forgetLiveCalls(record.trials);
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
          models: modelsOf(study),
          services: { ...services, knownModels: new KnownModels(record.digests, journal) },
          tasks: unscoredTrials(
            record,
            (trial) => liveTrial(record, study, trial),
            (trial) => eventsOfTrial(record, trial).filter((event) => event.type === 'outcome'),
          ),
        };
        return runSweep(sweep, control, placement.dispatcherFor(sweep, study));
      },
    };
  });
}

function compileUnchanged(folder: string, start: SweepEvent, { model }: SweepResumption): Study {
  if (start.parent !== null)
    throw new SimAgentError(
      `${folder} is a rescoring. Run "sim-agent report --rescore" again, which reuses what its judges said.`,
    );
  const text = currentPlan({ folder, start });
  const changed = changedFile(start, text);
  if (changed)
    throw new SimAgentError(
      `${changed} has changed since the sweep began, so it cannot be resumed. Undo that, or start a new sweep.`,
    );
  return compileStudy(text, sameModel(start, model), new Texts(start.texts), start.format);
}

/** A trial that was under way at a kill has spent money that only its own journal knows of. */
function budgetSoFar(record: SweepRecord, maxUsd: number): SweepBudget {
  const budget = new SweepBudget(maxUsd);
  for (const group of groupsOf(record)) {
    for (const trial of group) {
      const settled = record.trials[trial.number];
      if (settled?.scores) budget.count(settled.usage.costUsd + settled.scoring.costUsd);
      else
        for (const event of eventsOfTrial(record, trial)) if ('usage' in event) budget.count(event.usage?.costUsd ?? 0);
    }
  }
  return budget;
}
