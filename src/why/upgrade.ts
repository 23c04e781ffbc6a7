// A sweep's rows again, once for each agent, with only that agent on another model.

import { SimAgentError } from '../base/errors.js';
import type { CallChange } from '../journal/branch.js';
import type { Basis } from '../journal/sweep-events.js';
import { splitOptions } from '../models/providers/providers.js';
import type { SweepReport } from '../records/report-types.js';
import { modelFor } from '../runs/plan-text.js';
import { overrideFor } from '../study/model-axis.js';
import { parseExperiment, type Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { GRID, type SweepKind } from '../sweep/sweep-kind.js';
import { allowChanges, narrowStudy } from './narrowed-study.js';

/** The kind of a record that has begun. A new one adds how it opens. */
export function makeUpgradeKind(basis: Omit<Basis, 'sweep'>): SweepKind<SweepReport> {
  return { ...GRID, prefix: 'why', adapt: (declared) => addUpgrades(narrowStudy(declared, basis), basis.changes) };
}

/** The plan as it was stays the first variant. */
export function addUpgrades(study: Study, changes: CallChange[]): Study {
  const before = study.variants[0] as Variant;
  const able = allowChanges(study, before, changes);
  const upgraded = changes.map((change) => ({
    ...able,
    name: `${before.name}+${change.at}`,
    branch: { changes: [change] },
  }));
  return {
    ...study,
    variants: [before, ...upgraded],
    analysis: { ...study.analysis, comparisons: upgraded.map((_, at) => [0, at + 1]) },
  };
}

/** One for each agent that may call a model. */
export function listUpgradeChanges(study: Study, given: string): CallChange[] {
  const { name: variant, compiled } = study.variants[0] as Variant;
  const [name, options] = splitOptions(given);
  const declared = overrideFor(name, parseExperiment(study));
  const model = modelFor(
    [declared, options].filter(Boolean).join('\n'),
    compiled,
    declared === name ? undefined : study.sources.folder,
  ) as string;
  const agents = [...compiled.plan.agents.values()].filter(({ behaviour }) => behaviour.calls > 0);
  if (agents.length === 0)
    throw new SimAgentError(`No agent of ${variant} calls a model, so there is none to upgrade.`);
  return agents.map((agent) => ({ at: agent.name, model }));
}
