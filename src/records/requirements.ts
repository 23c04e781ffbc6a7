import type { SweepEvent } from '../journal/sweep-events.js';
import type { PairedRows } from '../stats/comparison.js';
import { isOpen } from '../stats/comparison.js';
import type { Interval } from '../stats/statistics.js';
import { holm, SIGNIFICANCE } from '../stats/statistics.js';
import type { RequirementResult, VariantReport } from './report-types.js';

/** One of a report's comparisons, with its rows. */
type Pairing = { scorer: string; baseline: string; variant: string; paired: PairedRows };

type Finding = { passed: boolean; found: number | null; range: Interval | null };

/** A requirement holds only if it would whatever the missing scores were. */
export function checkRequirements(
  { requirements = [] }: SweepEvent,
  variants: VariantReport[],
  pairings: Pairing[],
): RequirementResult[] {
  return requirements.map(({ scorer, variant: place, atLeast = 0, baseline }) => {
    const { name: variant, scores } = variants[place] as VariantReport;
    const describe = (words: string, { range, ...finding }: Finding): RequirementResult => ({
      name: `${variant}: ${scorer} is ${words}`,
      scorer,
      variant,
      ...finding,
      ...(isOpen(range) && { range }),
    });
    if (baseline === undefined) {
      const { mean: found = null, range = null } = scores[scorer] ?? {};
      return describe(`at least ${atLeast}`, { passed: range !== null && range[0] >= atLeast, found, range });
    }
    const rival = variants[baseline]?.name;
    const between = (left = '', right = ''): Pairing | undefined =>
      pairings.find((each) => each.scorer === scorer && each.baseline === left && each.variant === right);
    const own = (between(rival, variant) ?? between(variant, rival)) as Pairing;
    const others = pairings.filter((each) => each !== own).map(({ paired }) => paired);
    return describe(
      `no worse than ${rival}`,
      checkNoLoss(own.paired, own.baseline === rival ? 'variant' : 'baseline', others),
    );
  });
}

function checkNoLoss(paired: PairedRows, side: 'baseline' | 'variant', others: PairedRows[]): Finding {
  const { difference, range: given } = paired.figures;
  const turn = (value: number): number => (side === 'variant' ? value : 0 - value);
  const found = difference && turn(difference);
  if (!given) return { passed: false, found, range: null };
  const range = given.map(turn).sort((left, right) => left - right) as Interval;
  const { p, detectable } = paired.assumeLoser(side).figures;
  // Missing scores raise the p of another comparison, and through Holm's correction that would excuse a loss in this one.
  const [pAdjusted = 1] = holm([
    p,
    ...others.filter(({ figures }) => !isOpen(figures.range)).map(({ figures }) => figures.p),
  ]);
  // A test that could find no loss at all must not excuse one.
  return { passed: range[0] >= 0 || (pAdjusted >= SIGNIFICANCE && detectable !== null), found, range };
}
