import * as z from 'zod';
import type { JsonObject } from '../base/json.js';
import { type FilePart, isFileRef } from './files/file-ref.js';
import { POLICIES } from './format.js';
import type { Message } from './message.js';
import { branch } from './schemas/branch.js';
import { experience, inner, invalid, node, output, runResult, topology } from './schemas/conclusions.js';
import { environment } from './schemas/environment-event.js';
import { count, json, object, runFields, taints, text, time } from './schemas/event-fields.js';
import { report } from './schemas/report-shapes.js';
import { candidate, choice, drop, metric, probe, queue, sweep, trial } from './schemas/sweep-events.js';

// Only readers load this file: a run imports its types alone, and so starts without zod.
// Unknown fields pass, so that a later release may add some.

const limits = z.record(text, count.nullable());
const raised = z.record(text, count);
const stopped = z.enum(['limit', 'failed', 'interrupted']);
const spent = {
  costUsd: count,
  inputTokens: count,
  outputTokens: count,
  cachedTokens: count.optional(),
  reasoningTokens: count.optional(),
  cacheWriteTokens: count.optional(),
  hourCacheWriteTokens: count.optional(),
  serviceTier: text.optional(),
  billedUsd: count.optional(),
  listPrice: object.optional(),
  estimated: z.literal(true).optional(),
  unreported: z.literal(true).optional(),
};
/** A correction holds differences, which may be negative. */
const lost = z
  .object({
    ...spent,
    costUsd: z.number(),
    inputTokens: z.number(),
    outputTokens: z.number(),
    /** With `replyBytes`, what the estimate of a lost try rests on. */
    promptBytes: count.optional(),
    replyBytes: count.optional(),
    /** What a cap adds to the estimate, for a reply that was not seen. */
    marginUsd: z.number().optional(),
    correction: z.literal(true).optional(),
    /** The tries that it corrects were before a resume. */
    earlier: z.literal(true).optional(),
    sweepPays: z.literal(true).optional(),
  })
  .refine(
    ({ correction, ...usage }) => correction || Math.min(usage.costUsd, usage.inputTokens, usage.outputTokens) >= 0,
  );

/** A run's driver, with all that it was given. */
const scenario = z.object({
  driver: text,
  name: text,
  config: object,
  models: z.record(text, text),
  memory: z.array(json),
  findings: z.array(text),
});

const start = z.object({
  type: z.literal('start'),
  ...runFields,
  limits,
  raisedLimits: raised,
  /** The text of a variant's `(limits …)`. */
  variantLimits: text.optional(),
  /** The text of its study's `(environment …)` and `(tasks …)`, and the study's folder as a path from the plan's. */
  environment: z.object({ text, folder: text }).optional(),
  params: object,
  /** The parameters that were set from outside the plan. */
  set: object,
  input: json,
  oracle: z.object({ agents: z.array(text), gold: json }).nullable(),
  scenario: scenario.nullable(),
  policy: z.enum(POLICIES),
  branch: branch.optional(),
  /** From format 3 on. */
  topology: topology.optional(),
});

const activation = z.object({
  type: z.literal('activation'),
  agent: text,
  activation: z.int(),
  from: text.nullable(),
  rejected: z.boolean(),
});

const route = z.object({
  type: z.literal('route'),
  agent: text,
  activation: z.int(),
  verdict: text,
  route: text.nullable(),
  to: z.array(text),
  critique: text.nullable(),
  packets: z.array(z.object({ author: text, outputHash: text, taints })),
});

const percept = z.object({ type: z.literal('percept'), agent: text, activation: z.int(), data: object });
const action = percept.extend({ type: z.literal('action') });

const message = z.object({
  type: z.literal('message'),
  id: text,
  previous: text.nullable(),
  ...({
    role: z.enum(['system', 'user', 'assistant', 'tool']),
    content: text,
    parts: z.array(z.custom<FilePart>((part) => isFileRef(part) && Number.isInteger((part as FilePart).at))).optional(),
    toolCalls: z.array(z.object({ id: text, name: text, arguments: json })).optional(),
    toolCallId: text.optional(),
    name: text.optional(),
    providerData: object.optional(),
  } satisfies Record<keyof Message, z.ZodType>),
});

const settings = z.object({ type: z.literal('settings'), id: text, settings: object });

const effect = {
  key: text,
  kind: text,
  requestHash: text,
  request: object,
  label: text.optional(),
  trial: z.int().optional(),
  nested: z.array(text).optional(),
  time,
  durationMs: count,
};

const outcome = z
  .object({
    type: z.literal('outcome'),
    ...effect,
    value: json,
    /** A reply as the server gave it, if reading it may have made `value` differ. */
    raw: object.refine((reply) => typeof reply.text === 'string').optional(),
    usage: z.object(spent).optional(),
    taint: text.optional(),
    /** The model's digest, its host, or `HOST#DIGEST`. */
    origin: text.optional(),
    /** The model, and its server's name for the version that answered. */
    answeredBy: z.object({ model: text, version: text }).optional(),
    adapted: z.object({ instruction: text, toolMode: z.literal('json').optional() }).optional(),
    reused: text.optional(),
  })
  .refine(({ kind, value }) => kind !== 'model' || typeof (value as JsonObject | null)?.text === 'string');

const failure = z.object({ type: z.literal('failure'), ...effect, status: stopped, reason: text, error: text });

const model = z.object({ type: z.literal('model'), model: text, digest: text, version: text });

const retry = z.object({
  type: z.literal('retry'),
  key: text.optional(),
  trial: z.int().optional(),
  time,
  error: text,
  delayMs: count,
  /** The try failed, and was not just turned away by a busy server. */
  failed: z.literal(true).optional(),
});

/** What a try cost that gave no reply, or a correction to the estimates of a call's earlier tries. */
const unused = z.object({ type: z.literal('unused'), key: text, trial: z.int().optional(), usage: lost });

/** A call that may change something outside the journal is about to be sent. */
const change = z.object({ type: z.literal('change'), label: text });

const warning = z.object({ type: z.literal('warning'), text });

const resume = z.object({
  type: z.literal('resume'),
  time,
  raisedLimits: raised,
  /** The steps, outcomes and conclusions before it no longer count. What they cost still does. */
  startsOver: z.literal(true).optional(),
  /** The release that went on. */
  version: text.optional(),
  /** Of a run. Its conclusions so far follow, if the journal lacks them. */
  topology: topology.optional(),
  /** Only if it raises a limit. */
  signature: text.optional(),
});

const end = z.object({
  type: z.literal('end'),
  time,
  status: z.enum(['completed', ...stopped.options]),
  reason: text.nullable(),
  error: text.nullable(),
  digest: text,
  /** Of a run. */
  result: runResult.optional(),
  /** Of a sweep. */
  report: object.refine((value) => report.safeParse(value).success).optional(),
  /** The hash of each file that no fold gives, like an optimisation's `best/`, by its path. */
  files: z.record(text, text).optional(),
});

export const EVENT_SCHEMAS = {
  start,
  activation,
  route,
  percept,
  action,
  message,
  settings,
  outcome,
  failure,
  model,
  retry,
  unused,
  change,
  warning,
  resume,
  end,
  sweep,
  trial,
  queue,
  candidate,
  drop,
  metric,
  choice,
  probe,
  output,
  inner,
  node,
  experience,
  invalid,
  environment,
};

export type StartEvent = z.infer<typeof start>;
export type Oracle = NonNullable<StartEvent['oracle']>;
export type Scenario = z.infer<typeof scenario>;
export type ActivationEvent = z.infer<typeof activation>;
export type RouteEvent = z.infer<typeof route>;
export type MessageEvent = z.infer<typeof message>;
export type OutcomeEvent = z.infer<typeof outcome>;
export type FailureEvent = z.infer<typeof failure>;
export type UnusedEvent = z.infer<typeof unused>;
export type EndEvent = z.infer<typeof end>;

/** What the scheduler did, and what a subject sensed and did. */
export type StepEvent = ActivationEvent | RouteEvent | z.infer<typeof percept> | z.infer<typeof action>;
/** What came of an effect. */
export type EffectEvent = OutcomeEvent | FailureEvent;
export type Event = z.infer<(typeof EVENT_SCHEMAS)[keyof typeof EVENT_SCHEMAS]>;
/** One line of `events.jsonl`. */
export type JournalEvent = Event & { seq: number; hash: string };
