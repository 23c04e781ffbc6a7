import type { SweepUsage } from '../../journal/spending.js';
import type { VariantReport } from './report-types.js';

/** The trials that ran to their end, whether or not every scorer could score them. */
export function countScored({ trials, unfinished, partlyScored }: VariantReport): number {
  return trials - unfinished + partlyScored;
}

/** Over the scored trials, as the scores are. One that is half done would make its variant look cheaper. */
export function computePerTrial(variant: VariantReport, amount: (usage: SweepUsage) => number): number | null {
  const scored = countScored(variant);
  return scored > 0 ? amount(variant.finishedUsage ?? variant.usage) / scored : null;
}
