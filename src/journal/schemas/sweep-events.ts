import * as z from 'zod';
import { MAX_TRIALS, METRIC_KINDS, PRIORITIES } from '../format.js';
import { callChange } from './branch.js';
import { count, object, runFields, taints, text } from './event-fields.js';
import { badTask, budget, usage } from './report-shapes.js';
import { describedScorer, gap, score } from './score-shapes.js';

/** Which variants a race dropped, by their places, and how many rows it has taken. */
const raceState = z.object({
  dropped: z.array(z.object({ variant: z.int(), rows: z.int(), by: z.int() })),
  rows: z.int(),
});

/** An optimisation's fixed schedule. Its rows stand in the order of `split`, and each child has a place among `variants`. */
const schedule = z.object({
  scorer: text,
  split: z.object({ feedback: z.int(), selection: z.int(), test: z.int() }),
  /** How many of `variants` the experiment declares. */
  declared: z.int(),
  generations: z.int(),
  children: z.int(),
  /** How many feedback rows a parent runs for each child. */
  feedbackRows: z.int(),
  /** The cap that the search keeps clear of. A record of format 2 may have none. */
  capUsd: count.nullable(),
  /** Where each declared variant's plan lies in a folder that holds all its files. */
  planPaths: z.array(text),
  /** How many optimisations in the journal directory had some of these test rows before. */
  earlierUses: z.int(),
});

/** The most samples in a pool. */
export const MAX_POOL = 1000;

/** A plan of two agents, of which one draws so many samples and the other votes on them. */
const sampling = z.object({ agent: text, vote: text, samples: z.int().min(1).max(MAX_POOL) });

/** Without `sampling`, a whole trial is one sample. */
const curve = z.object({ variant: z.int().nonnegative(), sampling: sampling.optional() });

/** What each sample of a pool took. */
const sampleCosts = z.object({ calls: z.array(count), costUsd: z.array(count), tokens: z.array(count) });

const declaredMetric = z.object({
  name: text,
  kind: z.enum(METRIC_KINDS),
  scorer: text.optional(),
  bins: z.int().min(1).max(100).optional(),
});

/** What a `why` is about. `changes` are all that its trials make to their calls. Without reruns, each has a variant. */
const basis = z.object({ sweep: text, variant: text, scorer: text, changes: z.array(callChange) });

/** A failed run that is explained. Its path is from the record's folder, and `calls` are the keys of its model calls. */
const subject = z.object({
  path: text,
  seed: z.int(),
  digest: text,
  score: z.number(),
  calls: z.array(text),
  changes: z.array(callChange),
});

/** Each row is a subject's, and each repeat one of its reruns. `cautions` were said before any call. */
const why = z.object({ subjects: z.array(subject), mostCalls: count, cautions: z.array(text) });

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
    /** The files that its rows were read from, where the dataset is an address. */
    downloads: z.array(z.object({ address: text, sha256: text, bytes: count })).optional(),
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
        /** Only with `(models …)`: its name without the model, and the model as that list names it. */
        base: text.optional(),
        model: text.optional(),
        /** Only if its study gives it a limit on calls or tokens, or its plan goes on after one. */
        budget: budget.optional(),
      }),
    ),
    scorers: z.array(describedScorer),
    metrics: z.array(declaredMetric).optional(),
    comparisons: z.array(z.tuple([z.int(), z.int()])),
    curves: z.array(curve).optional(),
    by: z.array(text).optional(),
    cluster: text.optional(),
    requirements: z
      .array(z.object({ scorer: text, variant: z.int(), atLeast: z.number().optional(), baseline: z.int().optional() }))
      .optional(),
    /** A rescoring keeps the `result` of the race that chose its trials. */
    race: z.object({ scorer: text, result: raceState.optional() }).optional(),
    overrides: z.array(z.object({ trial: z.int(), scorer: text, score: z.number(), note: text })).optional(),
    /** How many rows there would be without `--limit-rows`. */
    wholeRows: z.int().optional(),
    /** How many rows `(unreadable skip)` kept out of `rows`. */
    skippedRows: z.int().positive().optional(),
    /** The tasks that failed their check, and are not among `rows`. */
    badTasks: z.array(badTask).optional(),
    /** In a rescoring: the positions among `rows`, from 0, of those that its own `(unreadable skip)` leaves out. */
    leftOut: z.array(z.int().nonnegative()).optional(),
    optimize: schedule.optional(),
    basis: basis.optional(),
    why: why.optional(),
    /** What a script gave in place of files. */
    plans: z.record(text, text).optional(),
    hasGivenRows: z.literal(true).optional(),
  })
  .refine(({ rows, repeats, variants }) => variants.length > 0 && rows * repeats * variants.length <= MAX_TRIALS, {
    path: ['variants'],
  })
  .refine(
    ({ scorers, rows, repeats }) =>
      scorers.every(({ labelLines = [] }) => labelLines.every(({ row, repeat }) => row < rows && repeat < repeats)),
    { path: ['scorers'] },
  )
  .refine(
    ({ curves = [], variants, repeats }) =>
      curves.every(({ variant }) => variant < variants.length && repeats <= MAX_POOL),
    { path: ['curves'] },
  )
  .refine(
    ({ basis, why, rows, variants }) =>
      why ? basis && why.subjects.length === rows : !basis || basis.changes.length === variants.length - 1,
    {
      path: ['basis'],
    },
  );

export const trial = z.object({
  type: z.literal('trial'),
  /** Its number in the grid. */
  trial: z.int().nonnegative(),
  status: z.enum(['completed', 'limit', 'failed', 'unfinished']),
  reason: text.nullable(),
  error: text.nullable(),
  taints,
  digest: text,
  usage,
  scoring: usage,
  /** Only in a variant whose curve is of its samples. */
  sampleCosts: sampleCosts.optional(),
  /** The part of `usage` that was sent and not reused. Each is left out if it is 0, and before format 3. */
  paidCalls: count.optional(),
  paidUsd: count.optional(),
  marginUsd: count.optional(),
  estimatedUsd: count.optional(),
  retries: count.optional(),
  invalidReplies: count.optional(),
  /** A short example of each kind of reply that a report warns of. */
  examples: z.partialRecord(z.enum(['unparsed', 'refused', 'truncated', 'invalid']), text).optional(),
  /** A reply was cut off by the context, and not by `max-tokens`. */
  filledContext: z.literal(true).optional(),
  /** The versions that answered for each model. */
  versions: z.record(text, z.array(text)).optional(),
  /** The commands that timed out, its scorers' too. */
  timeouts: count.optional(),
  warnings: z.array(text).optional(),
  /** In the order of the scorers. An unfinished trial has none. */
  scores: z.array(score).nullable(),
  /** In the order of the metrics, if there are any: how sure its plan was. */
  confidences: z.array(z.number().min(0).max(1).nullable()).optional(),
  /** In the same order, if a metric is of classes: its row's gold, as that metric's scorer reads it. */
  classes: z.array(text.nullable()).optional(),
  /** Only if it is unfinished for want of some scores: how its run ended, and what each scorer made of it. */
  partial: z
    .object({ status: z.enum(['completed', 'limit', 'failed']), scores: z.array(z.union([gap, score])) })
    .optional(),
});

/** A plan as some variant's with other text, and with other text in some of its templates' files. */
export const planEdit = z.object({ variant: z.int(), text, files: z.record(text, text) });

/** One of an optimisation's plans. A child that is rejected has an `edit` only if it got as far as one. */
export const candidate = z.object({
  type: z.literal('candidate'),
  place: z.int().nonnegative(),
  parent: z.int().nullable(),
  change: text,
  /** The proposer's own words. */
  reason: text.nullable(),
  edit: planEdit.nullable(),
  rejected: text.nullable(),
  /** Whether any of the declared changes applies to it. */
  canBeParent: z.boolean(),
  /** What proposing it took. */
  proposing: usage,
});

/** Where the trials go from here on. `url` has no password, and null is this machine. */
export const queue = z.object({
  type: z.literal('queue'),
  url: text.nullable(),
  id: z.uuid(),
  priority: z.enum(PRIORITIES),
  /** Every trial has been taken back, so Redis holds nothing of the sweep. */
  isEmpty: z.literal(true).optional(),
  /** Shows its maker that the queue is their own choice. */
  signature: text.optional(),
});

/** What a metric's hook gave for one variant, and again without each part of its trials. `basis` is a hash of which those were. */
export const metric = z.object({
  type: z.literal('metric'),
  metric: z.int(),
  variant: z.int(),
  basis: text,
  value: z.number().nullable(),
  replicates: z.array(z.number().nullable()).max(100),
  /** The first NaN or infinity that the hook returned, which stands as null above, and the hook's path. */
  notFinite: z.object({ hook: text, value: text }).optional(),
  error: text.optional(),
});

/** A race drops a variant after so many rows. Both variants go by their places. */
export const drop = z.object({ type: z.literal('drop'), variant: z.int(), rows: z.int(), by: z.int() });

/** What an optimisation decided: who is `kept` after a round, the `best` so far, to `stop` at its cap, or the `winner`. */
export const choice = z.object({
  type: z.literal('choice'),
  generation: z.int(),
  what: z.enum(['kept', 'best', 'stop', 'winner']),
  candidates: z.array(z.int()),
});

/** The next repeats of a row are so many reruns, which keep its subject's first calls. */
export const probe = z.object({
  type: z.literal('probe'),
  row: z.int().nonnegative(),
  purpose: z.enum(['check', 'search', 'confirm']),
  kept: z.int().nonnegative(),
  reruns: z.int().min(1).max(MAX_TRIALS),
});

export type Basis = z.infer<typeof basis>;
export type Subject = z.infer<typeof subject>;
export type ProbeEvent = z.infer<typeof probe>;
export type BadTask = z.infer<typeof badTask>;
export type Curve = z.infer<typeof curve>;
export type Sampling = z.infer<typeof sampling>;
export type SampleCosts = z.infer<typeof sampleCosts>;
export type Metric = z.infer<typeof declaredMetric>;
export type MetricEvent = z.infer<typeof metric>;
export type ChoiceEvent = z.infer<typeof choice>;
export type CandidateEvent = z.infer<typeof candidate>;
export type PlanEdit = z.infer<typeof planEdit>;
export type Schedule = z.infer<typeof schedule>;
export type RaceState = z.infer<typeof raceState>;
export type QueueEvent = z.infer<typeof queue>;
export type SweepEvent = z.infer<typeof sweep>;
export type TrialEvent = z.infer<typeof trial>;
