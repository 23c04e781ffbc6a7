import { roundFloatNoise } from '../base/json.js';
import { placesByKey, roundInterval } from './columns.js';
import { computeMeanInterval } from './inference.js';
import { clusterValues, type Interval, mean } from './statistics.js';

/** How well a scorer's scores match labels. */
export type Agreement = {
  /** One less the mean distance. */
  agreement: number;
  agreementInterval: Interval;
  /** Cohen's, weighted by distance. It is null where chance alone would agree fully. */
  kappa: number | null;
  /** That of the agreement, on kappa's scale. */
  kappaInterval: Interval | null;
  /** The number of trials, by label and then by score. */
  confusion: Record<string, Record<string, number>>;
};

/** With more values than this, the table rounds them to tenths. */
const MOST_VALUES = 11;

/** `unit` is the same for the pairs of one row, or of one cluster. */
type Pair = { score: number; label: number; unit: string };

export function computeAgreement(pairs: Pair[]): Agreement {
  const [scores, labels] = [pairs.map(({ score }) => score), pairs.map(({ label }) => label)];
  const distance = mean(pairs.map(({ score, label }) => Math.abs(score - label)));
  const byChance = meanDistance(scores, labels);
  const isChanceExact = roundFloatNoise(byChance) === 0;
  const decimals = Math.max(new Set(scores).size, new Set(labels).size) > MOST_VALUES ? 1 : 3;
  const shown = (value: number): string => String(Number(value.toFixed(decimals)));
  const confusion: Agreement['confusion'] = {};
  for (const { score, label } of pairs) {
    const counts = confusion[shown(label)] ?? {};
    confusion[shown(label)] = { ...counts, [shown(score)]: (counts[shown(score)] ?? 0) + 1 };
  }
  const interval = computeAgreementInterval(pairs);
  const onKappasScale = interval.map((end) => Math.max(-1, 1 - (1 - end) / byChance)) as Interval;
  return {
    agreement: roundFloatNoise(1 - distance),
    agreementInterval: interval,
    kappa: isChanceExact ? null : roundFloatNoise(1 - distance / byChance) + 0,
    kappaInterval: isChanceExact ? null : roundInterval(onKappasScale),
    confusion,
  };
}

/** Outputs that were not labelled may be wrong by a whole score, however well the others agree. */
function computeAgreementInterval(pairs: Pair[]): Interval {
  const agreements = pairs.map(({ score, label }) => 1 - Math.abs(score - label));
  const units = [...placesByKey(pairs.map(({ unit }) => unit)).values()];
  const areClusters = units.some((places) => places.length !== units[0]?.length);
  const values = clusterValues(units.map((places) => places.map((place) => agreements[place] as number)));
  return roundInterval(computeMeanInterval(values, { areShares: true, areClusters, areExpected: true })) as Interval;
}

/** Over all pairs of a score and a label. Each gap between neighbouring values counts once for every pair that spans it. */
function meanDistance(scores: number[], labels: number[]): number {
  const points = [
    ...scores.map((value) => ({ value, isScore: true })),
    ...labels.map((value) => ({ value, isScore: false })),
  ];
  points.sort((left, right) => left.value - right.value);
  const count = scores.length;
  let [scoresBelow, labelsBelow, sum] = [0, 0, 0];
  for (const [at, { value, isScore }] of points.entries()) {
    const gap = value - (points[at - 1]?.value ?? value);
    sum += gap * (scoresBelow * (count - labelsBelow) + labelsBelow * (count - scoresBelow));
    if (isScore) scoresBelow += 1;
    else labelsBelow += 1;
  }
  return sum / count ** 2;
}
