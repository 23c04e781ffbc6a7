import { roundFloatNoise } from '../../base/json.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import type { SweepUsage } from '../../journal/spending.js';
import type { Comparison } from '../scores/doubts.js';
import { computePerTrial } from './per-trial.js';
import type { Upgrade, VariantReport } from './report-types.js';

/** Nothing, unless the sweep is that of `why --upgrade`. Its first variant is the plan as it was. */
export function listUpgrades(
  { basis, why }: SweepEvent,
  [before, ...variants]: VariantReport[],
  comparisons: Comparison[],
): Upgrade[] | undefined {
  if (!basis || why || !before) return undefined;
  return basis.changes.map(({ at: agent, model = '' }, at) => {
    const variant = variants[at] as VariantReport;
    const { difference, intervalAdjusted = null, pAdjusted } = comparisons[at] as Comparison;
    const findExtra = (amount: (usage: SweepUsage) => number): number | null => {
      const [own, earlier] = [computePerTrial(variant, amount), computePerTrial(before, amount)];
      return own === null || earlier === null ? null : roundFloatNoise(own - earlier);
    };
    const costUsd = computePerTrial(variant, (usage) => usage.costUsd);
    return {
      agent,
      model: model.split('\n')[0] as string,
      variant: variant.name,
      gain: difference,
      interval: intervalAdjusted,
      p: pAdjusted,
      costUsd: costUsd && roundFloatNoise(costUsd),
      extraCostUsd: findExtra((usage) => usage.costUsd),
      extraTokens: findExtra((usage) => usage.inputTokens + usage.outputTokens),
    };
  });
}
