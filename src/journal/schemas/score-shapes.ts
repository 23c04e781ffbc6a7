// What a sweep's events say of its scorers, and of each score.

import * as z from 'zod';
import { text } from './event-fields.js';
import { doubt } from './report-shapes.js';

/** `row` and `repeat` are places from 0. `output` is the hash of what was labelled. Without one, that is whatever the trial gave. */
const labelLine = z.object({
  variant: text,
  row: z.int().nonnegative(),
  repeat: z.int().nonnegative(),
  /** It is null for an output that was drawn, and passed over. */
  label: z.number().min(0).max(1).nullable(),
  output: text.optional(),
  /** Only if `label` drew it: how many rows it drew among. */
  among: z.int().optional(),
});

const criterion = z.object({ text, weight: z.number() });

export const describedScorer = z.object({
  name: text,
  each: text.nullable(),
  /** The agent whose output it scores in place of the plan's. */
  of: text.optional(),
  /** Only if it gives each trial one of these in place of a score. */
  classes: z.array(text).optional(),
  /** A column of labels, and the place of the variant whose outputs it labels. */
  labels: text.optional(),
  labelsOf: z.int().optional(),
  /** The labels of a file, or those of a column where a fork has tied them to its parent's outputs. */
  labelLines: z.array(labelLine).optional(),
  /** As the study names it. */
  labelFile: text.optional(),
  labelWarnings: z.array(text).optional(),
  /** A model gives its scores. */
  isJudge: z.literal(true).optional(),
  /** For a pairwise judge: the place of each variant's rival, or else how many pairs meet on each row. */
  against: z.array(z.int()).optional(),
  pairs: z.int().optional(),
  /** For a rubric: those that every row has. */
  criteria: z.array(criterion).optional(),
  inEnvironment: z.literal(true).optional(),
  /** A `(command …)` or `(tests …)` gives its scores. */
  isCommand: z.literal(true).optional(),
});

/** For each sample: those with the same ballot count together, and its score is that of a vote which it wins. */
const scoredBallots = { ballots: z.array(text.nullable()), scores: z.array(z.number()) };

/** In a ranking: the shares that a trial won against a variant, that the first place won, and that the longer output won. */
const game = z.object({
  rival: z.int(),
  score: z.number().min(0).max(1),
  firstWon: z.number().optional(),
  longerWon: z.number().optional(),
});

export const score = z.object({
  score: z.number(),
  unextracted: z.boolean(),
  steps: z.array(z.number()).optional(),
  /** Only in a variant with a curve. `other` is how a vote of only the first samples reads them, for each of `sizes`. */
  pool: z
    .object({ ...scoredBallots, other: z.object({ sizes: z.array(z.int()), ...scoredBallots }).optional() })
    .optional(),
  /** The scorer looked at the run's result, which no smaller vote would share. */
  readsResult: z.literal(true).optional(),
  /** What was read from the output, by a scorer that reads an answer. */
  answer: text.optional(),
  counted: z.enum(['unparsed', 'inferred']).optional(),
  doubt: doubt.optional(),
  /** A second reader was asked, and gave nothing that could be used. */
  isUnread: z.literal(true).optional(),
  reason: text.optional(),
  /** Whether a pairwise judge said the same in both orders. */
  ordersAgree: z.boolean().optional(),
  /** In a ranking: the games that were judged with this trial. */
  games: z.array(game).optional(),
  /** It has no score, and lacks none: a ranking drew no game for it, its plan lacks the scorer's agent, or the scorer classifies. */
  isIdle: z.literal(true).optional(),
  class: text.optional(),
  criteria: z.array(criterion.extend({ met: z.boolean(), reason: text })).optional(),
  /** Only if its scorer has labels: the hash that a label for this output has. */
  outputHash: text.optional(),
  overridden: z.literal(true).optional(),
});

/** In place of a score that a scorer could not give. `missing` is the reason, like `refused`. */
export const gap = z.object({ missing: text, error: text, games: z.array(game).optional() });

export type Criterion = z.infer<typeof criterion>;
export type DescribedScorer = z.infer<typeof describedScorer>;
export type Game = z.infer<typeof game>;
export type LabelLine = z.infer<typeof labelLine>;
export type Doubt = z.infer<typeof doubt>;
export type Gap = z.infer<typeof gap>;
export type Score = z.infer<typeof score>;
