import type { SweepEvent } from '../journal/sweep-events.js';
import { SIGNIFICANCE } from '../stats/statistics.js';
import type { Comparison, RequirementResult, VariantReport } from './report-types.js';

export function checkRequirements(
  { requirements = [] }: SweepEvent,
  variants: VariantReport[],
  comparisons: Comparison[],
): RequirementResult[] {
  return requirements.map(({ scorer, variant: place, atLeast = 0, baseline }) => {
    const { name: variant, scores } = variants[place] as VariantReport;
    if (baseline === undefined) {
      const found = scores[scorer]?.mean ?? null;
      return {
        name: `${variant}: ${scorer} is at least ${atLeast}`,
        scorer,
        variant,
        passed: found !== null && found >= atLeast,
        found,
      };
    }
    const rival = variants[baseline]?.name;
    const between = (left = '', right = ''): Comparison | undefined =>
      comparisons.find((each) => each.scorer === scorer && each.baseline === left && each.variant === right);
    const comparison = (between(rival, variant) ?? between(variant, rival)) as Comparison;
    const { difference, pAdjusted, detectable } = comparison;
    const found = difference && (comparison.baseline === rival ? difference : -difference);
    // A test that could find no loss at all must not excuse one.
    const passed = found !== null && (found >= 0 || (pAdjusted >= SIGNIFICANCE && detectable !== null));
    return { name: `${variant}: ${scorer} is no worse than ${rival}`, scorer, variant, passed, found };
  });
}
