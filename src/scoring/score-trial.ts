import { DivergenceError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { RecordedEffects } from '../effects/effect.js';
import { Effects } from '../effects/effects.js';
import { Gateway } from '../effects/gateway.js';
import type { RunServices } from '../effects/services.js';
import type { RunSettings } from '../effects/settings.js';
import type { OutcomeEvent } from '../journal/events.js';
import type { Score, TrialEvent } from '../journal/sweep-events.js';
import type { Model } from '../models/model.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import type { Needs } from '../plan/plan.js';
import { readingFor } from '../replies/reading.js';
import type { Scored } from './method.js';
import type { Scorer, Seen } from './scorer.js';

/** An experiment's scorers, and what they need. */
export interface Scorers {
  list: Scorer[];
  format: number;
  /** Those that the scorers call. */
  models: Model[];
  needs: Needs;
}

export type Scoring = Pick<TrialEvent, 'scores' | 'scoring'> & { stop?: Stop };

export interface ScoringSetup extends Pick<RunSettings, 'seed' | 'journal' | 'trial'> {
  services: RunServices;
  recorded?: RecordedEffects;
  /** Scores that a person gave, by the scorer's name. */
  overrides?: Map<string, Score>;
}

const NO_LIMITS = { ...DEFAULT_LIMITS, max_cost_usd: Number.POSITIVE_INFINITY };

export function listLabelColumns({ list }: Scorers): string[] {
  return [...new Set(list.flatMap(({ labels }) => labels ?? []))];
}

/** Why a scorer could not use this gold. */
export function goldProblem({ list }: Scorers, gold: Json): string | undefined {
  return list.map(({ method }) => method.problemWith?.(gold)).find(Boolean);
}

/** Scores a trial. Hooks and judges go through a gateway as in a run, with the sweep's journal for their own. */
export async function scoreTrial(
  { list, models, format }: Scorers,
  scored: Scored,
  seen: Seen,
  { services, recorded, overrides, ...settings }: ScoringSetup,
): Promise<Scoring> {
  let gateway: Gateway | undefined;
  const effectsFor = ({ name }: Scorer): Effects => {
    gateway ??= outsideGateway({ ...settings, format, models }, services, recorded);
    return Effects.outsidePlan(gateway, name, scored.input);
  };
  try {
    const scores: Score[] = [];
    for (const scorer of list) {
      let effects: Effects | undefined;
      scores.push(
        overrides?.get(scorer.name) ?? (await scorer.score(scored, seen, () => (effects ??= effectsFor(scorer)))),
      );
    }
    return { scores, scoring: usageOf(gateway) };
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    return { scores: null, scoring: usageOf(gateway), stop: error };
  } finally {
    await gateway?.close();
  }
}

/** For calls that belong to no plan, which answer to the sweep's own limit alone. */
export function outsideGateway(
  settings: Omit<RunSettings, 'reading' | 'limits'>,
  services: RunServices,
  recorded?: RecordedEffects,
): Gateway {
  return new Gateway({ ...settings, reading: readingFor(settings.format), limits: NO_LIMITS }, services, recorded);
}

export function usageOf(gateway: Gateway | undefined): TrialEvent['usage'] {
  const { calls = 0, liveCalls = 0, inputTokens = 0, outputTokens = 0, costUsd = 0 } = gateway?.usage.total() ?? {};
  return { calls, costUsd, inputTokens, liveCalls, outputTokens };
}

/** Serves one trial's scoring from a sweep's journal, whose outcomes go by `TRIAL KEY`. */
export function recordedScoring(outcomes: Map<string, OutcomeEvent>, trial: number): RecordedEffects {
  const nested = (key: string): OutcomeEvent => {
    const outcome = outcomes.get(`${trial} ${key}`);
    if (!outcome) throw new DivergenceError(`the sweep's journal has no record of the scorer's ${key}.`);
    return outcome;
  };
  return {
    nested,
    holds: () => true,
    recall({ text: key }, requestHash, { kind }) {
      // A hook saw the trial's folder and its live calls, which differ in a replay.
      if (kind !== 'hook' && nested(key).requestHash !== requestHash)
        throw new DivergenceError(`the scorer's request ${key} differs from the recorded one.`);
      return nested(key);
    },
  };
}
