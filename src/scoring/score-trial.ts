import type { Json } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { RecordedEffects } from '../effects/effect.js';
import { Effects } from '../effects/effects.js';
import { Gateway } from '../effects/gateway.js';
import type { RunServices } from '../effects/services.js';
import type { RunSettings } from '../effects/settings.js';
import type { SweepUsage } from '../journal/spending.js';
import { Spending } from '../journal/spending.js';
import type { Score, TrialEvent } from '../journal/sweep-events.js';
import type { Model } from '../models/model.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import type { Needs } from '../plan/plan.js';
import type { Scored } from './method.js';
import type { Scorer, Seen } from './scorer.js';

/** An experiment's scorers, and what they need. */
export interface Scorers {
  list: Scorer[];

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
  { list, models }: Scorers,
  scored: Scored,
  seen: Seen,
  { services, recorded, overrides, ...settings }: ScoringSetup,
): Promise<Scoring> {
  let gateway: Gateway | undefined;
  const sumUsage = (): SweepUsage => (gateway?.spending ?? recorded?.spending ?? new Spending()).toSweepUsage();
  const effectsFor = ({ name }: Scorer): Effects => {
    gateway ??= outsideGateway({ ...settings, models }, services, recorded);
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
    return { scores, scoring: sumUsage() };
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    return { scores: null, scoring: sumUsage(), stop: error };
  } finally {
    await gateway?.close();
  }
}

/** For calls that belong to no plan, which answer to the sweep's own limit alone. */
export function outsideGateway(
  settings: Omit<RunSettings, 'limits'>,
  services: RunServices,
  recorded?: RecordedEffects,
): Gateway {
  return new Gateway({ ...settings, isOutsidePlan: true, limits: NO_LIMITS }, services, recorded);
}
