// What a frontier takes from a sweep's record.

import { SimAgentError } from '../base/errors.js';
import { listJournals } from '../journal/folders.js';
import { locateTrial, trialNumber } from '../journal/grid.js';
import { readSweepStart } from '../journal/reader.js';
import { findScore } from '../journal/trial-scores.js';
import { READS_RESULT } from '../records/scores/curves.js';
import {
  averageCosts,
  COST_UNITS,
  type CostUnit,
  findCurve,
  listSampleCosts,
  Pools,
  toCost,
} from '../records/scores/pools.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { Played, RowTrials } from './choose.js';
import type { Source } from './designs.js';
import type { BasePlan } from './plans.js';

export function requirePools({ folder, start }: SweepRecord): void {
  if (start.curves?.some(({ sampling }) => sampling)) return;
  const rescoring = listJournals(folder).findLast((each) =>
    readSweepStart(each)?.curves?.some(({ sampling }) => sampling),
  );
  if (rescoring) throw new SimAgentError(`${folder} has no pool of samples, but its rescoring has. Name ${rescoring}.`);
  const cause = start.curves ? 'a curve only of repeats, which no single plan can draw again' : 'no pool of samples';
  throw new SimAgentError(
    `${folder} has ${cause}. Add (curve VARIANT) to its experiment for each variant that samples and votes, and run "sim-agent fork ${folder}", which pays for no reply again.`,
  );
}

export function requireScoredPools(record: SweepRecord, scorer: number): void {
  const { curves = [], scorers } = record.start;
  if (curves.some((curve) => new Pools(record, curve).isUnscorable(scorer)))
    throw new SimAgentError(
      `No design can be scored by ${scorers[scorer]?.name}. ${READS_RESULT} Or name another with --scorer.`,
    );
}

/** Nothing, if any trial of the row lacks its score or its pool. */
export function readRowTrials({ start, trials }: SweepRecord, row: number, scorer: number): RowTrials | undefined {
  const repeats = Array.from({ length: start.repeats }, (_, repeat) =>
    start.variants.map((_, variant): Played | undefined => {
      const trial = trials[trialNumber(start, { row, repeat, variant })];
      const score = findScore(trial, scorer);
      // No plan would get a score that a person gave.
      if (!trial || !score || score.overridden) return undefined;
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

/** An oracle is no real design. A plan of one agent may end a cascade, as a pool of one. */
export function listSources(record: SweepRecord, bases: BasePlan[], rows: RowTrials[], unit: CostUnit): Source[] {
  return bases.flatMap((base, variant) => {
    if (record.start.variants[variant]?.oracles.length) return [];
    const { sampling, compiled } = base;
    const firstCall = compiled.plan.agents.get(compiled.plan.entry.join())?.behaviour.firstCalls?.id;
    const played = rows.flat().map((each) => each[variant] as Played);
    const stageCost = averageCosts(played.flatMap(({ own, costs }) => (sampling ? costs : own)))[COST_UNITS[unit]];
    const isStage = isCascadeShaped(base) && findCascadeProblem(record, base, variant) === undefined;
    return { variant, pool: sampling?.samples, stageCost: isStage ? stageCost : undefined, firstCall };
  });
}

function isCascadeShaped({ sampling, compiled: { plan } }: BasePlan): boolean {
  return sampling !== undefined || (plan.agents.size === 1 && !plan.environment);
}

/** Why a pool, or a plan of one agent, is in no cascade. */
export function findCascadeProblem(
  { start, trials }: SweepRecord,
  base: BasePlan,
  variant: number,
): string | undefined {
  if (!isCascadeShaped(base)) return undefined;
  if (!base.hasModel) return 'its model cannot be written into its plan. Declare it there, as (model default "…")';
  const isLimited = trials.some(
    (trial) => trial?.status === 'limit' && locateTrial(start, trial.trial).variant === variant,
  );
  return isLimited && !base.sampling
    ? 'some of its trials hit a limit, and would end another way there. Raise that'
    : undefined;
}
