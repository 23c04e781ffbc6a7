// Figures of all of a variant's trials together, which are no mean of scores. Each is null where it is not defined.

import { mean } from './statistics.js';

/** A trial's score, from 0 to 1, and how sure the plan was of it. Trials of one `unit` are not independent. */
export type Forecast = { score: number; confidence: number; unit: number };

/** The classes of a row's gold and of a trial's answer. */
export type Prediction = { gold: string; predicted: string | undefined };

/** The trials whose confidence is above `from` and at most `to`. The first bin also has those of 0. */
export type Bin = { from: number; to: number; trials: number; confidence: number; score: number };

export function computeBrier(forecasts: Forecast[]): number | null {
  return forecasts.length > 0 ? mean(forecasts.map(({ score, confidence }) => (confidence - score) ** 2)) : null;
}

/** The bins that have any trials, of `count` that are equally wide. */
export function listBins(forecasts: Forecast[], count: number): Bin[] {
  return groupByBin(forecasts, count).map(([at, members]) => ({
    from: at / count,
    to: (at + 1) / count,
    trials: members.length,
    confidence: mean(members.map(({ confidence }) => confidence)),
    score: mean(members.map(({ score }) => score)),
  }));
}

/** The expected calibration error. */
export function computeEce(forecasts: Forecast[], count: number): number | null {
  const gaps = listBins(forecasts, count).map(({ trials, confidence, score }) => trials * Math.abs(confidence - score));
  return forecasts.length > 0 ? sum(gaps) / forecasts.length : null;
}

/** How much chance alone can add to that error, on average. Each bin's gap counts without its sign, so noise never cancels. */
export function computeEceNoise(forecasts: Forecast[], count: number): number {
  const deviations = groupByBin(forecasts, count).map(([, members]) => {
    const byUnit = new Map<number, number>();
    for (const { unit, score, confidence } of members) byUnit.set(unit, (byUnit.get(unit) ?? 0) + score - confidence);
    return Math.sqrt(sum([...byUnit.values()].map((gap) => gap ** 2)));
  });
  return (Math.sqrt(2 / Math.PI) * sum(deviations)) / Math.max(1, forecasts.length);
}

/** The chance that a right trial is surer than a wrong one, with a tie as half. Every score has to be 0 or 1. */
export function computeAuroc(forecasts: Forecast[]): number | null {
  const counts = new Map<number, [wrong: number, right: number]>();
  for (const { score, confidence } of forecasts) {
    const [wrong, right] = counts.get(confidence) ?? [0, 0];
    counts.set(confidence, [wrong + 1 - score, right + score]);
  }
  let [wrongSoFar, rightSoFar, wins] = [0, 0, 0];
  for (const [, [wrong, right]] of [...counts].sort(([left], [other]) => left - other)) {
    wins += right * (wrongSoFar + wrong / 2);
    [wrongSoFar, rightSoFar] = [wrongSoFar + wrong, rightSoFar + right];
  }
  return wrongSoFar > 0 && rightSoFar > 0 ? wins / (wrongSoFar * rightSoFar) : null;
}

/** The mean F1 of the classes that some gold has. An answer of no such class is only a miss. */
export function computeMacroF1(predictions: Prediction[]): number | null {
  const classes = new Map(predictions.map(({ gold }) => [gold, { hits: 0, mentions: 0 }]));
  for (const { gold, predicted } of predictions) {
    const [own, other] = [classes.get(gold), predicted === undefined ? undefined : classes.get(predicted)];
    for (const counts of [own, other]) if (counts) counts.mentions += 1;
    if (own && own === other) own.hits += 1;
  }
  return classes.size > 0 ? mean([...classes.values()].map(({ hits, mentions }) => (2 * hits) / mentions)) : null;
}

function groupByBin(forecasts: Forecast[], count: number): [at: number, members: Forecast[]][] {
  const bins: Forecast[][] = Array.from({ length: count }, () => []);
  // A share like 3 of 10 lies on an edge, and must not cross it through rounding.
  for (const each of forecasts) bins[Math.max(0, Math.ceil(each.confidence * count - 1e-9) - 1)]?.push(each);
  return [...bins.entries()].filter(([, members]) => members.length > 0);
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
