import { roundFloatNoise } from '../base/json.js';
import { mean } from './statistics.js';

/** How well a scorer's scores match labels. */
export type Agreement = {
  /** One less the mean distance. */
  agreement: number;
  /** Cohen's, weighted by distance. It is null where chance alone would agree fully. */
  kappa: number | null;
  /** The number of trials, by label and then by score. */
  confusion: Record<string, Record<string, number>>;
};

/** With more values than this, the table rounds them to tenths. */
const MOST_VALUES = 11;

export function computeAgreement(pairs: { score: number; label: number }[]): Agreement {
  const [scores, labels] = [pairs.map(({ score }) => score), pairs.map(({ label }) => label)];
  const distance = mean(pairs.map(({ score, label }) => Math.abs(score - label)));
  const byChance = roundFloatNoise(meanDistance(scores, labels));
  const decimals = Math.max(new Set(scores).size, new Set(labels).size) > MOST_VALUES ? 1 : 3;
  const shown = (value: number): string => String(Number(value.toFixed(decimals)));
  const confusion: Agreement['confusion'] = {};
  for (const { score, label } of pairs) {
    const counts = confusion[shown(label)] ?? {};
    confusion[shown(label)] = { ...counts, [shown(score)]: (counts[shown(score)] ?? 0) + 1 };
  }
  return {
    agreement: roundFloatNoise(1 - distance),
    kappa: byChance === 0 ? null : roundFloatNoise(1 - distance / byChance),
    confusion,
  };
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
