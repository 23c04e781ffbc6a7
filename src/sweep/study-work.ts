import { KnownModels } from '../effects/calls/known-models.js';
import type { RunServices } from '../effects/services.js';
import { learnVersion } from '../models/cost/prices.js';
import { type Model, modelString } from '../models/model.js';
import type { SweepOutcome } from '../records/reports/report-types.js';
import type { Trial } from '../records/rows/sweep-rows.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { JournalOpening, JournalWork } from '../runs/life-cycle.js';
import { makeBlindTrialCheck } from '../study/file-needs.js';
import { freezeArchives, listModels, type Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { liveTrial } from './engine/live-trials.js';
import type { TaskSetup } from './engine/stages.js';
import type { SweepBudget } from './engine/sweep-budget.js';
import type { RunTrial } from './engine/trial.js';
import type { Inheritance } from './inheritance.js';
import { type Placement, runSweep, type Sweep, type SweepControl } from './sweep.js';
import type { SweepKind, SweepStrategy } from './sweep-kind.js';

/** All that a new sweep and a resumed one have in common. */
interface StudyWork<Report extends SweepOutcome> extends Pick<TaskSetup, 'ownEffects'> {
  kind: SweepKind<Report>;
  study: Study;
  strategy: SweepStrategy;
  record: SweepRecord;
  budget: SweepBudget;
  inheritance: Inheritance;
  placement: Placement;
  services: RunServices;
  control: SweepControl;
}

export function prepareStudy<Report extends SweepOutcome>(
  opening: JournalOpening,
  given: StudyWork<Report>,
): JournalWork<Report> {
  const { kind, study, strategy, record, budget, inheritance, ownEffects, placement, services, control } = given;
  const { start } = record;
  const store = record.openForWriting();
  learnRecordedVersions(record, [...listModels(study), ...study.scorers.models]);
  const wasQueued = record.queue !== undefined;
  const runOf = (trial: Trial): RunTrial =>
    liveTrial(start, store, study.variants[trial.variant] as Variant, trial, wasQueued);
  return {
    opening,
    listeners: { onAppend: record.add },
    async work(journal) {
      const sweep: Sweep = {
        record,
        store,
        journal,
        budget,
        judged: inheritance.judged,
        damage: inheritance.damage,
        scorers: study.scorers,
        findProblem: makeBlindTrialCheck(study),
        findPlan: ({ variant }) => study.variants[variant]?.compiled.plan,
        models: [...listModels(study), ...strategy.models],
        services: {
          ...services,
          knownModels: new KnownModels(new Map(record.digests), journal, inheritance.listedModels),
          sweep: { ...services.sweep, ...freezeArchives(study, start) },
        },
        stages: (outside) => strategy.stages(record, { runOf, inheritance, ownEffects }, outside),
        makeFiles: strategy.makeFiles,
      };
      return runSweep(sweep, kind, control, await placement.dispatcherFor(sweep, study, control.signal));
    },
  };
}

/** A gateway's own name for a model is priced by what it answered as, also before a resume's first reply. */
function learnRecordedVersions({ trials }: SweepRecord, models: Model[]): void {
  for (const model of models) {
    const name = modelString(model);
    const [version] = trials.find((trial) => trial?.versions?.[name])?.versions?.[name] ?? [];
    if (version !== undefined) learnVersion(model, version);
  }
}
