import { roundFloatNoise } from '../../base/json.js';
import type { SweepEvent } from '../../journal/schemas/sweep-events.js';
import { listMeans, type ScoresByRow } from '../../stats/columns.js';
import { isOpen, type Paired } from '../../stats/comparison.js';
import type { Side } from '../../stats/readings.js';
import { holm, type Interval, mean, SIGNIFICANCE } from '../../stats/statistics.js';
import type { LabelledScores } from '../labels/labelled-scores.js';
import type { RequirementResult, VariantReport } from '../reports/report-types.js';
import type { SweepPlace } from '../rows/sweep-rows.js';
import { type Doubts, describeColumnDoubts, describePairDoubts, type Pairing } from './doubts.js';
import type { ScoreTable } from './score-table.js';

type Requirement = NonNullable<SweepEvent['requirements']>[number];

type Finding = {
  passed: boolean;
  /** With each doubtful score as it was read. */
  passedAsRead: boolean;
  found: number | null;
  range: Interval | null;
  doubts: Doubts | undefined;
};

/** A requirement holds only if it would whatever the missing scores were, and however the doubtful ones are read. */
export function checkRequirements(
  record: SweepPlace,
  table: ScoreTable,
  variants: VariantReport[],
  pairings: Pairing[],
  labelled: LabelledScores,
): RequirementResult[] {
  return (record.start.requirements ?? []).map((requirement) => {
    const { scorer, variant: place, atLeast = 0, baseline } = requirement;
    const report = variants[place] as VariantReport;
    const variant = report.name;
    const scorerPlace = record.start.scorers.findIndex((each) => each.name === scorer);
    // Otherwise a change that drops a variant's labels would have it pass on the judge's word.
    const needsLabels = [place, baseline ?? []].flat().some((each) => labelled.hasLostLabels(each, scorerPlace));
    const describe = (words: string, { passed, passedAsRead, found, range, doubts }: Finding): RequirementResult => ({
      name: `${variant}: ${scorer} is ${words}`,
      scorer,
      variant,
      passed: passed && !needsLabels,
      found,
      ...(needsLabels && { needsLabels }),
      ...(isOpen(range) && { range }),
      ...(doubts && { doubts: { ...doubts, passedAsRead: passedAsRead && !needsLabels } }),
    });
    if (baseline === undefined)
      return describe(`at least ${atLeast}`, checkFloor(record, table.column(place, scorerPlace), report, requirement));
    const rival = variants[baseline]?.name;
    const between = (left = '', right = ''): Pairing | undefined =>
      pairings.find((each) => each.scorer === scorer && each.baseline === left && each.variant === right);
    const own = (between(rival, variant) ?? between(variant, rival)) as Pairing;
    const others = pairings.filter((each) => each !== own);
    return describe(
      `no worse than ${rival}`,
      checkNoLoss(record, own, own.baseline === rival ? 'variant' : 'baseline', others),
    );
  });
}

function checkFloor(
  record: SweepPlace,
  column: ScoresByRow,
  { name, scores }: VariantReport,
  { scorer, atLeast = 0 }: Requirement,
): Finding {
  const { mean: found = null, range = null, corrected } = scores[scorer] ?? {};
  if (corrected) {
    const allowed = corrected.range ?? [corrected.mean, corrected.mean];
    const passed = allowed[0] >= atLeast;
    return { passed, passedAsRead: passed, found: corrected.mean, range: allowed, doubts: undefined };
  }
  return {
    passed: range !== null && range[0] >= atLeast,
    passedAsRead: range !== null && roundFloatNoise(mean(listMeans(column, 0))) >= atLeast,
    found,
    range,
    doubts: describeColumnDoubts(record, column, { scorer, variant: name }),
  };
}

function checkNoLoss(record: SweepPlace, own: Pairing, side: Side, others: Pairing[]): Finding {
  const { paired } = own;
  const { difference, range: given } = paired.figures;
  const turn = (value: number): number => (side === 'variant' ? value : 0 - value);
  const found = difference && turn(difference);
  let doubts = describePairDoubts(record, own);
  if (!given) return { passed: false, passedAsRead: false, found, range: null, doubts };

  const showsNoLoss = (rows: Paired, otherPValues: number[]): boolean => {
    const { difference: worst, p, detectable } = rows.assumeLoser(side).figures;
    const [pAdjusted = 1] = holm([p, ...otherPValues]);
    // A test that could find no loss at all must not excuse one.
    return turn(worst ?? 0) >= 0 || (pAdjusted >= SIGNIFICANCE && detectable !== null);
  };
  // Missing scores or doubts may raise the p of another comparison, and through Holm's correction that would excuse a loss in this one.
  const complete = others.filter((each) => each.paired.missing === 0 && each.paired.figures.range !== null);
  const pValuesAsRead = complete.map((each) => each.paired.figures.p);
  const leastPValues = complete.map((each) => each.paired.findLeastP());
  const passedAsRead = showsNoLoss(paired, pValuesAsRead);
  const passed = passedAsRead && showsNoLoss(paired.readAgainst(side), leastPValues);
  const culprit = complete.find((_, at) => leastPValues[at] !== pValuesAsRead[at]);
  if (passed !== passedAsRead && culprit) doubts ??= describePairDoubts(record, culprit);
  const range = given.map(turn).sort((left, right) => left - right) as Interval;
  return { passed, passedAsRead, found, range, doubts };
}
