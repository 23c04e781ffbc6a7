import { DivergenceError, Stop } from '../../base/errors.js';
import type { Json } from '../../base/json.js';
import type { OutcomeEvent } from '../../journal/events.js';
import type { Score, TrialEvent } from '../../journal/sweep-events.js';
import type { Model } from '../../models/model.js';
import type { Reading } from '../../replies/reading.js';
import type { Past } from '../../runner/effect.js';
import { Effects } from '../../runner/effects.js';
import { Gateway } from '../../runner/gateway.js';
import { DEFAULT_LIMITS } from '../../runner/limits.js';
import type { Needs } from '../../runner/plan.js';
import type { Setup } from '../../runner/setup.js';
import type { Scored, Scorer, Seen } from './scorer.js';

export interface Panel {
  scorers: Scorer[];
  reading: Reading;
  /** Those that the scorers call. */
  models: Model[];
  needs: Needs;
}

export type Scoring = Pick<TrialEvent, 'scores' | 'scoring'> & { stop?: Stop };

// Scoring answers to the sweep's own limit.
const NO_LIMITS = { ...DEFAULT_LIMITS, max_cost_usd: Number.POSITIVE_INFINITY };

/** Why a scorer could not use this gold. */
export function goldProblem({ scorers }: Panel, gold: Json): string | undefined {
  return scorers.map(({ method }) => method.problemWith?.(gold)).find(Boolean);
}

/** Scores a trial. Hooks and judges go through a gateway as in a run, with the sweep's journal for their own. */
export async function scoreTrial(
  { scorers, models, reading }: Panel,
  scored: Scored,
  seen: Seen,
  setup: Omit<Setup, 'plan' | 'reading'>,
): Promise<Scoring> {
  let gateway: Gateway | undefined;
  const effectsFor = ({ name }: Scorer): Effects => {
    gateway ??= new Gateway({ ...setup, reading, plan: { limits: NO_LIMITS, models } });
    return Effects.apart(gateway, name, scored.input);
  };
  const usage = (): Scoring['scoring'] => {
    const { calls = 0, liveCalls = 0, inputTokens = 0, outputTokens = 0, costUsd = 0 } = gateway?.tally.usage() ?? {};
    return { calls, costUsd, inputTokens, liveCalls, outputTokens };
  };
  try {
    const scores: Score[] = [];
    for (const scorer of scorers) {
      let effects: Effects | undefined;
      scores.push(await scorer.score(scored, seen, () => (effects ??= effectsFor(scorer))));
    }
    return { scores, scoring: usage() };
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    return { scores: null, scoring: usage(), stop: error };
  } finally {
    gateway?.interrupts.close();
  }
}

/** Serves one trial's scoring from a sweep's journal, whose outcomes go by `TRIAL KEY`. */
export function recordedScoring(outcomes: Map<string, OutcomeEvent>, trial: number): Past {
  const nested = (key: string): OutcomeEvent => {
    const outcome = outcomes.get(`${trial} ${key}`);
    if (!outcome) throw new DivergenceError(`the sweep's journal has no record of the scorer's ${key}.`);
    return outcome;
  };
  return {
    nested,
    holds: () => true,
    recall(key, requestHash, { kind }) {
      // A hook saw the trial's folder and its live calls, which differ in a replay.
      if (kind !== 'hook' && nested(key).requestHash !== requestHash)
        throw new DivergenceError(`the scorer's request ${key} differs from the recorded one.`);
      return nested(key);
    },
  };
}
