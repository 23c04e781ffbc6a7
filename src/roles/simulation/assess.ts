import type { ZodMiniType } from 'zod/mini';
import { roundFloatNoise } from '../../base/json.js';
import type { Zod } from '../../effects/kinds/hook.js';

export const OUTCOMES = ['favorable', 'neutral', 'unfavorable', 'uncertain'] as const;
export const MAX_STEPS = 50;

type StepOutcome = (typeof OUTCOMES)[number];
export type Recommendation = 'proceed' | 'caution' | 'abort';

export type SimulationStep = {
  description: string;
  outcome: StepOutcome;
  /** The chance that the step goes as labelled. The default is 1. */
  probability?: number;
};

export type Assessment = {
  state: 'pending' | 'completed' | 'failed' | 'aborted';
  confidence: number;
  risk: number;
  confidenceLabel: string;
  riskLabel: string;
  recommendation: Recommendation;
  odds: Record<Recommendation, number>;
  /** The steps that were walked, with the figures after each. */
  steps: (Required<SimulationStep> & { confidence: number; risk: number })[];
};

/** In hundredths, which keeps the figures exact. */
type Figures = { confidence: number; risk: number };

const START: Figures = { confidence: 50, risk: 0 };
const CONFIDENCE_LABELS = ['very_low', 'low', 'moderate', 'high', 'very_high'];
const RISK_LABELS = ['minimal', 'low', 'moderate', 'high', 'critical'];

export const STEP_SHAPE = `{description: string, outcome: ${OUTCOMES.map((outcome) => `'${outcome}'`).join(' | ')}, probability?: 0 to 1}`;

export function stepSchema(z: Zod): ZodMiniType<SimulationStep> {
  const probability = z.nullish(z.number().check(z.gte(0), z.lte(1)));
  // Null is as good as no probability.
  return z.object({ description: z.string(), outcome: z.enum(OUTCOMES), probability }) as ZodMiniType<SimulationStep>;
}

export function assess(steps: SimulationStep[]): Assessment {
  let figures = START;
  const walked: Assessment['steps'] = [];
  for (const { description, outcome, probability } of steps) {
    if (figures.confidence === 0) break;
    figures = after(figures, outcome);
    walked.push({
      description,
      outcome,
      probability: probability ?? 1,
      confidence: figures.confidence / 100,
      risk: figures.risk / 100,
    });
  }
  return {
    state: figures.confidence === 0 ? 'failed' : 'completed',
    confidence: figures.confidence / 100,
    risk: figures.risk / 100,
    confidenceLabel: labelFor(figures.confidence, CONFIDENCE_LABELS),
    riskLabel: labelFor(figures.risk, RISK_LABELS),
    recommendation: recommend(figures),
    odds: oddsOf(steps),
    steps: walked,
  };
}

function after(figures: Figures, outcome: StepOutcome): Figures {
  const { confidence, risk } = figures;
  if (confidence === 0) return figures;
  if (outcome === 'favorable') return { confidence: Math.min(100, confidence + 10), risk };
  return outcome === 'unfavorable'
    ? { confidence: Math.max(0, confidence - 15), risk: Math.min(100, risk + 10) }
    : figures;
}

function labelFor(hundredths: number, labels: string[]): string {
  return labels[Math.min(4, Math.floor(hundredths / 20))] as string;
}

function recommend({ confidence, risk }: Figures): Recommendation {
  if (risk >= 60 || confidence < 30) return 'abort';
  return confidence >= 60 && risk < 30 ? 'proceed' : 'caution';
}

/** Follows the chance of every pair of figures. There are at most 21 × 11 pairs, however many steps. */
function oddsOf(steps: SimulationStep[]): Record<Recommendation, number> {
  let spread = [{ figures: START, chance: 1 }];
  for (const step of steps) {
    const merged = new Map<number, { figures: Figures; chance: number }>();
    for (const before of spread) {
      for (const [outcome, chance] of waysOf(step)) {
        const figures = after(before.figures, outcome);
        const key = figures.confidence * 1000 + figures.risk;
        merged.set(key, { figures, chance: (merged.get(key)?.chance ?? 0) + before.chance * chance });
      }
    }
    spread = [...merged.values()];
  }
  const odds = { proceed: 0, caution: 0, abort: 0 };
  for (const { figures, chance } of spread) odds[recommend(figures)] += chance;
  return {
    proceed: roundFloatNoise(odds.proceed),
    caution: roundFloatNoise(odds.caution),
    abort: roundFloatNoise(odds.abort),
  };
}

function waysOf({ outcome, probability }: SimulationStep): [StepOutcome, number][] {
  const chance = probability ?? 1;
  const otherwise: [StepOutcome, number] = [outcome === 'favorable' ? 'unfavorable' : 'neutral', 1 - chance];
  if (outcome !== 'uncertain') return [[outcome, chance], otherwise];
  return [['favorable', chance / 2], ['unfavorable', chance / 2], otherwise];
}
