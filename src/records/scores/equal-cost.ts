// Each design against a plain vote that spends as much.

import { roundFloatNoise } from '../../base/json.js';
import { listRepeats } from '../../journal/grid.js';
import type { TrialEvent } from '../../journal/schemas/sweep-events.js';
import { isWhole } from '../../stats/columns.js';
import { PairedRows } from '../../stats/comparison.js';
import type { VariantReport } from '../reports/report-types.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import type { ScoreCurve } from './curves.js';
import { compareTogether, type Pairing } from './doubts.js';
import { averageCosts, COST_UNITS, chooseUnit, identifyModel, type Pricing, toCost } from './pools.js';
import type { ScoreTable } from './score-table.js';

/** Costs vary from run to run, so one this far beyond the whole pool's is still held against that. */
const COST_TOLERANCE = 1.05;

/** Gives each variant's scores their `atEqualCost`. */
export function addEqualCosts(
  record: SweepRecord,
  table: ScoreTable,
  curves: ScoreCurve[],
  variants: VariantReport[],
): void {
  const compared: (Pairing & { pricing: Pricing; summary: VariantReport['scores'][string] })[] = [];
  for (const [place, { name: variant, scores }] of variants.entries()) {
    for (const curve of findBaseline(curves, variants, place)) {
      const [pricing, summary] = [price(record, table, curve, variants, place), scores[curve.scorerName]];
      if (!pricing || !summary) continue;
      const { k, baseline } = pricing;
      if (k > curve.pools.size) {
        summary.atEqualCost = { ...pricing, difference: null, interval: null, p: null, samplesNeeded: Math.ceil(k) };
        continue;
      }
      const paired = new PairedRows(curve.mixVotes(k), table.column(place, curve.scorer), curve.options);
      compared.push({ scorer: curve.scorerName, baseline, variant, paired, pricing, summary });
    }
  }
  // A row's score is seldom just what was expected of the vote, so counts of wins and losses would mislead.
  for (const [{ pricing, summary }, { wins: _, losses: __, ...figures }] of compareTogether(record, compared))
    summary.atEqualCost = { ...pricing, ...figures };
}

/** The curves of the first variant that has some on the same models, or else of the first of all. None, if that is itself. */
function findBaseline(curves: ScoreCurve[], variants: VariantReport[], place: number): ScoreCurve[] {
  const nameModels = (at: number): string =>
    variants[at]?.model ?? String(variants[at]?.models.map(identifyModel).sort());
  const owners = curves.map(({ pools }) => pools.curve.variant);
  const baseline = owners.find((owner) => nameModels(owner) === nameModels(place)) ?? owners[0];
  return baseline === place ? [] : curves.filter((_, at) => owners[at] === baseline);
}

/** On the rows that both have. A variant that costs less than one sample is held against one. */
function price(
  { start, trials }: SweepRecord,
  table: ScoreTable,
  { pools, rows: pooled, scorer }: ScoreCurve,
  variants: VariantReport[],
  place: number,
): Pricing | undefined {
  const column = table.column(place, scorer);
  const rows = pooled.filter((row) => isWhole(column[row]));
  const [baseline, variant] = [variants[pools.curve.variant], variants[place]] as [VariantReport, VariantReport];
  const shared = chooseUnit([baseline.usage, variant.usage]);
  // Where only one of the two has a price, any number of free samples would cost the same.
  const isHalfPriced =
    shared === 'dollars' && [baseline, variant].some(({ usage }) => usage.calls > 0 && !usage.costUsd);
  const unit = isHalfPriced ? 'tokens' : shared;
  const own = rows.flatMap((row) => listRepeats(start, row, place)).map((trial) => trials[trial] as TrialEvent);
  const cost = averageCosts(own.map(({ usage }) => toCost(usage)))[COST_UNITS[unit]];
  const each = pools.computeSampleCost(rows)[COST_UNITS[unit]];
  if (!(each > 0)) return undefined;
  // Sums of dollars carry more noise than the last digits of a double.
  const equal = Number((cost / each).toFixed(6));
  const k = equal > pools.size * COST_TOLERANCE ? equal : Math.min(Math.max(equal, 1), pools.size);
  return { k, baseline: baseline.name, unit, cost: roundFloatNoise(cost), baselineCost: roundFloatNoise(k * each) };
}
