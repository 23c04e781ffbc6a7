// What a frontier takes from a sweep's record.

import { SimAgentError } from '../base/errors.js';
import { suggest } from '../base/text.js';
import { trialNumber } from '../journal/grid.js';
import { findScore } from '../journal/trial-scores.js';
import { averageCosts, COST_UNITS, type CostUnit, findCurve, listSampleCosts, toCost } from '../records/pools.js';
import type { SweepRecord } from '../records/sweep-record.js';
import type { Played, RowTrials } from './choose.js';
import type { Source } from './designs.js';
import type { BasePlan } from './plans.js';

export function requirePools({ folder, start }: SweepRecord): void {
  if (start.curves?.some(({ sampling }) => sampling)) return;
  const cause = start.curves ? 'a curve only of repeats, which no single plan can draw again' : 'no pool of samples';
  throw new SimAgentError(
    `${folder} has ${cause}. Add (curve VARIANT) to its experiment for each variant that samples and votes, and run "sim-agent fork ${folder}", which pays for no reply again.`,
  );
}

/** Its place. The default is the first that scores one output at a time. */
export function findScorer({ folder, start }: SweepRecord, wanted: string | undefined): number {
  const usable = start.scorers.flatMap(({ name, against }) => (against ? [] : name));
  const name = wanted ?? usable[0];
  if (name === undefined) throw new SimAgentError(`${folder} has no scorer of single outputs. Add one, and fork it.`);
  if (!usable.includes(name))
    throw new SimAgentError(`${folder} has no scorer "${name}" of single outputs.${suggest(name, usable)}`);
  return start.scorers.findIndex((scorer) => scorer.name === name);
}

/** Nothing, if any trial of the row lacks its score or its pool. */
export function readRowTrials({ start, trials }: SweepRecord, row: number, scorer: number): RowTrials | undefined {
  const repeats = Array.from({ length: start.repeats }, (_, repeat) =>
    start.variants.map((_, variant): Played | undefined => {
      const trial = trials[trialNumber(start, { row, repeat, variant })];
      const score = findScore(trial, scorer);
      if (!trial || !score) return undefined;
      const own = { score: score.score, ...toCost(trial.usage) };
      const samples = findCurve(start, variant)?.sampling?.samples;
      if (samples === undefined) return { own, costs: [] };
      const costs = listSampleCosts(trial);
      return score.pool?.ballots.length === samples && costs.length === samples
        ? { own, pool: score.pool, costs }
        : undefined;
    }),
  );
  return repeats.flat().includes(undefined) ? undefined : (repeats as RowTrials);
}

/** An oracle is no real design. A plan of one agent that never failed may end a cascade, as a pool of one. */
export function listSources(record: SweepRecord, bases: BasePlan[], rows: RowTrials[], unit: CostUnit): Source[] {
  const { start, trials } = record;
  return bases.flatMap(({ sampling, hasModel, compiled: { plan } }, variant) => {
    if (start.variants[variant]?.oracles.length) return [];
    const played = rows.flat().map((each) => each[variant] as Played);
    const stageCost = averageCosts(played.flatMap(({ own, costs }) => (sampling ? costs : own)))[COST_UNITS[unit]];
    const isSound = (): boolean =>
      trials.every(
        (trial, number) => number % bases.length !== variant || !['failed', 'limit'].includes(trial?.status ?? ''),
      );
    const isStage = hasModel && (sampling || (plan.agents.size === 1 && !plan.environment && isSound()));
    return { variant, pool: sampling?.samples, stageCost: isStage ? stageCost : undefined };
  });
}
