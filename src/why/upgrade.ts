// A sweep's rows again, once for each agent, with only that agent on another model.

import { SimAgentError } from '../base/errors.js';
import type { RunRecord } from '../journal/record.js';
import type { CallChange } from '../journal/schemas/branch.js';
import type { Basis } from '../journal/schemas/sweep-events.js';
import { withModulePath } from '../models/providers/providers.js';
import type { SweepReport } from '../records/reports/report-types.js';
import type { SweepPlace } from '../records/rows/sweep-rows.js';
import { findPlanFolder } from '../runs/plan-text.js';
import { compileRecorded } from '../runs/run-again.js';
import type { Analysis } from '../study/analysis.js';
import type { Variant } from '../study/variants.js';
import { findStudyModel } from '../sweep/study-model.js';
import { GRID, type SweepKind } from '../sweep/sweep-kind.js';
import { portablePath } from '../syntax/sources.js';
import { allowChanges, narrowStudy } from './narrowed-study.js';

/** The plan as it was stays the first variant. */
export function makeUpgradeKind(basis: Omit<Basis, 'sweep'>, repeats: number): SweepKind<SweepReport> {
  return {
    ...GRID,
    prefix: 'why',
    adapt(declared) {
      const study = narrowStudy(declared, basis, repeats);
      const before = study.variants[0] as Variant;
      const able = allowChanges(study, before, basis.changes);
      const upgraded = basis.changes.map((change) => ({
        ...able,
        name: `${before.name}+${change.at}`,
        branch: { changes: [change] },
      }));
      const analysis: Analysis = { ...study.analysis, comparisons: upgraded.map((_, at) => [0, at + 1]) };
      return { ...study, variants: [before, ...upgraded], analysis };
    },
  };
}

/** One for each agent of a trial's plan that may call a model. */
export function listUpgradeChanges(sweep: SweepPlace, trial: RunRecord, given: string): CallChange[] {
  const model = withModulePath(findStudyModel(sweep, given), (path) => portablePath(findPlanFolder(trial), path));
  const agents = [...compileRecorded(trial).plan.agents.values()].filter(({ behaviour }) => behaviour.calls > 0);
  if (agents.length === 0)
    throw new SimAgentError('No agent of that variant calls a model, so there is none to upgrade.');
  return agents.map((agent) => ({ at: agent.name, model }));
}
