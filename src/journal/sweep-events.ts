import * as z from 'zod';
import { count, object, runFields, taints, text } from './event-fields.js';
import { MAX_TRIALS, PRIORITIES } from './format.js';

const usage = z.object({ calls: count, liveCalls: count, inputTokens: count, outputTokens: count, costUsd: count });

/** The first event of a sweep's own journal. `plan` is the experiment's file. */
export const sweep = z
  .object({
    type: z.literal('sweep'),
    ...runFields,
    /** The sweep that this is a fork of. `parent` is set only for a rescoring. */
    forkedFrom: text.optional(),
    maxCostUsd: count,
    /** The size of each archive at the start, by its path from the experiment. */
    archives: z.record(text, count),
    goldColumns: z.array(text),
    rows: z.int().positive(),
    rowsHash: text,
    repeats: z.int().positive(),
    variants: z.array(
      z.object({
        name: text,
        folder: text.regex(/^\d+[\w=.,-]*$/),
        agents: z.array(text),
        oracles: z.array(text),
        models: z.array(text),
        params: object,
      }),
    ),
    scorers: z.array(z.object({ name: text, each: text.nullable() })),
    comparisons: z.array(z.tuple([z.int(), z.int()])),
  })
  .refine(({ rows, repeats, variants }) => variants.length > 0 && rows * repeats * variants.length <= MAX_TRIALS, {
    path: ['variants'],
  });

const score = z.object({
  score: z.number(),
  unextracted: z.boolean(),
  steps: z.array(z.number()).optional(),
  /** What was read from the output, by a scorer that reads an answer. */
  answer: text.optional(),
  counted: z.enum(['unparsed', 'inferred']).optional(),
});

export const trial = z.object({
  type: z.literal('trial'),
  /** Trials are numbered from 0: by row, then by repeat, then by variant. */
  trial: z.int().nonnegative(),
  status: z.enum(['completed', 'limit', 'failed', 'unfinished']),
  reason: text.nullable(),
  error: text.nullable(),
  taints,
  digest: text,
  usage,
  scoring: usage,
  invalidReplies: count.optional(),
  /** A short example of each kind of reply that a report warns of. */
  examples: z.partialRecord(z.enum(['unparsed', 'refused', 'truncated', 'invalid']), text).optional(),
  /** The versions that answered for each model. */
  versions: z.record(text, z.array(text)).optional(),
  /** The commands that timed out, its scorers' too. */
  timeouts: count.optional(),
  warnings: z.array(text).optional(),
  /** In the order of the scorers. An unfinished trial has none. */
  scores: z.array(score).nullable(),
});

/** Where the trials go from here on. `url` has no password, and null is this machine. */
export const queue = z.object({
  type: z.literal('queue'),
  url: text.nullable(),
  id: z.uuid(),
  priority: z.enum(PRIORITIES),
});

export type QueueEvent = z.infer<typeof queue>;
export type SweepEvent = z.infer<typeof sweep>;
export type TrialEvent = z.infer<typeof trial>;
export type Score = z.infer<typeof score>;
