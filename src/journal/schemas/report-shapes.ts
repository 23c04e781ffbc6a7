// The fields of a recorded report that are shown. A forged one must not bring a reader down.
import * as z from 'zod';
import { METRIC_KINDS } from '../format.js';
import { count, text } from './event-fields.js';

const figure = z.number().nullable();
const interval = z.tuple([z.number(), z.number()]).nullable();
const figures = z.array(z.number()).optional();
const rowId = z.union([text, z.number()]);
const estimate = { rows: count, mean: figure, interval, range: interval };

/** Another fair reading of an output, with the score that it would give. */
export const doubt = z.object({
  cause: z.enum(['markers', 'unmarked', 'sentence', 'rounding', 'spelling', 'wording', 'readers']),
  answer: text,
  score: z.number(),
});

const doubtExample = z.object({
  scorer: text,
  variant: text,
  row: rowId,
  answer: text.nullable(),
  score: z.number(),
  doubt,
});
const doubts = z.object({ trials: count, missing: count, example: doubtExample });
const verdict = z.enum(['higher', 'lower', 'unclear']);

const difference = {
  rows: count,
  difference: figure,
  range: interval,
  interval,
  wins: count,
  losses: count,
  p: count,
  detectable: figure,
  labels: count.optional(),
  uncorrected: z.object({ difference: figure, interval, p: count }).optional(),
  doubts: doubts.extend({ verdictAgainst: verdict, verdictFor: verdict, changesVerdict: z.boolean() }).optional(),
};

export const badTask = z.object({ id: text, problem: text });

export const budget = z.object({ calls: count.optional(), tokens: count.optional() });

export const usage = z.object({
  calls: count,
  liveCalls: count,
  inputTokens: count,
  outputTokens: count,
  costUsd: count,
  unreportedCalls: count.optional(),
});

const cause = z.object({ trials: count, error: text, rows: z.array(rowId) });

const outcome = {
  status: z.enum(['completed', 'limit', 'failed', 'interrupted']),
  error: text.nullable(),
  digest: text,
  journal: text,
  skippedRows: count.optional(),
  badTasks: z.array(badTask).optional(),
  paid: z
    .object({
      calls: count,
      costUsd: count,
      estimatedUsd: count,
      marginUsd: count.optional(),
      retries: count.nullable(),
    })
    .optional(),
  problems: z.array(
    cause.extend({
      status: text,
      reason: text,
      otherCauses: z.array(cause).optional(),
      unnamedCauses: count.optional(),
    }),
  ),
  flaws: z.array(
    z.object({
      kind: z.enum(['unparsed', 'refused', 'truncated', 'invalid', 'missing_labels', 'doubtful']),
      trials: z.record(text, count),
      row: rowId,
      example: text.nullable(),
      filledContext: count.optional(),
      readings: doubtExample.optional(),
    }),
  ),
};

const pricing = {
  k: count,
  baseline: text,
  unit: z.enum(['dollars', 'tokens', 'calls']),
  cost: count,
  baselineCost: count,
};
const equalCost = z.union([
  z.object({ ...pricing, samplesNeeded: count }),
  z
    .object({ ...pricing, ...difference, pAdjusted: count, intervalAdjusted: interval })
    .omit({ wins: true, losses: true }),
]);
const level = z.object({ mean: figure, interval });
const curvePoint = z.object({ k: count, vote: level, any: level, tokens: count, costUsd: count });

const summary = z.object({
  ...estimate,
  missing: count,
  doubtful: count.optional(),
  atEqualCost: equalCost.optional(),
  passAtK: figures,
  passAllK: figures,
  steps: z.array(z.object({ mean: z.number() })).optional(),
  groups: z.record(text, z.record(text, z.object(estimate))).optional(),
  macro: z.record(text, figure).optional(),
  orderAgreement: figure.optional(),
  corrected: z.object({ mean: z.number(), interval, labels: count, range: interval.optional() }).optional(),
  labelled: count.optional(),
  criteria: z.array(z.object({ text, weight: z.number(), mean: figure })).optional(),
  agreement: figure.optional(),
  agreementInterval: interval.optional(),
  kappa: figure.optional(),
  kappaInterval: interval.optional(),
  confusion: z.record(text, z.record(text, count)).optional(),
});

export const race = z.object({
  survivors: z.array(text),
  dropped: z.array(z.object({ variant: text, rows: z.int(), by: text })),
});

const metric = z.object({
  kind: z.enum(METRIC_KINDS),
  scorer: text.optional(),
  variants: z.record(
    text,
    z.object({
      value: figure,
      interval,
      trials: count,
      missing: count,
      bins: z.array(z.object({ trials: count, confidence: count, score: count })).optional(),
    }),
  ),
  comparisons: z.array(
    z.object({
      baseline: text,
      variant: text,
      trials: count,
      difference: figure,
      pAdjusted: count,
      intervalAdjusted: interval,
    }),
  ),
});

const standing = z.object({ variant: text, strength: z.number(), interval, rank: z.tuple([count, count]) });
const games = z.object({
  wins: z.record(text, z.record(text, count)),
  played: count,
  firstWon: figure,
  longerWon: figure,
  orderAgreement: figure,
});

const classShares = z.object({
  trials: count,
  shares: z.record(text, z.object({ trials: count, share: figure, interval })),
});
const upgrade = z.object({
  agent: text,
  model: text,
  gain: figure,
  interval,
  costUsd: figure,
  extraCostUsd: figure,
  extraTokens: figure,
});

const sweepReport = z.object({
  ...outcome,
  verdict: z.never().optional(),
  reruns: z.never().optional(),
  rows: count,
  repeats: count,
  variants: z.array(
    z.object({
      name: text,
      models: z.array(text),
      trials: count,
      usage,
      scores: z.record(text, summary),
      taints: z.record(text, count),
      budget: budget.optional(),
      pool: z.object({ of: z.enum(['samples', 'repeats']), size: count, callsPerSample: count }).optional(),
    }),
  ),
  comparisons: z.array(
    z.object({
      scorer: text,
      baseline: text,
      variant: text,
      ...difference,
      pAdjusted: count,
      intervalAdjusted: interval.optional(),
    }),
  ),
  curves: z.record(text, z.record(text, z.array(curvePoint))).optional(),
  metrics: z.record(text, metric).optional(),
  judges: z.array(text).optional(),
  labelFiles: z.record(text, text).optional(),
  ranking: z.record(text, z.array(standing)).optional(),
  games: z.record(text, games).optional(),
  classes: z.record(text, z.record(text, classShares)).optional(),
  upgrades: z.array(upgrade).optional(),
  scoring: usage,
  warnings: z.array(text).optional(),
  requirements: z
    .array(
      z.object({
        name: text,
        passed: z.boolean(),
        found: figure,
        range: interval.optional(),
        doubts: doubts.extend({ passedAsRead: z.boolean() }).optional(),
      }),
    )
    .optional(),
  race: race.optional(),
  forecast: z.object({ rows: count, calls: count, tokens: count, costUsd: count }).optional(),
});

const arm = z.object({ mean: figure, interval, callsPerTrial: count });

const optimizeReport = z.object({
  ...outcome,
  scorer: text,
  reruns: z.never().optional(),
  verdict: z.enum(['improved', 'no_gain_shown', 'worse']).nullable(),
  test: z.object({ baseline: arm, winner: arm, ...difference }).nullable(),
  winner: z.object({ id: text, plan: text, selectionMean: figure }).nullable(),
  candidates: z.array(z.object({ id: text, parent: text.nullable(), change: text, rows: count, mean: figure })),
  usage,
  warnings: z.array(text),
});

const fall = z.object({
  key: text,
  agent: text,
  before: figure,
  after: figure,
  fall: figure,
  interval,
  prompt: text,
  reply: text,
  better: z.object({ reply: text, trial: text }).nullable(),
});

const explanation = z.object({
  trial: text,
  row: rowId,
  calls: count,
  reruns: count,
  verdict: z.enum(['step', 'always_fails', 'unclear']).nullable(),
  step: fall.optional(),
  suspect: fall.optional(),
  values: z.array(z.object({ kept: count, purpose: text, reruns: count, mean: figure, interval })),
});

const whyReport = z.object({
  ...outcome,
  scorer: text,
  variant: text,
  reruns: count,
  explanations: z.array(explanation).min(1),
  agents: z.array(z.object({ agent: text, steps: count })),
  usage,
  warnings: z.array(text),
});

export const report = z.union([sweepReport, optimizeReport, whyReport]);
