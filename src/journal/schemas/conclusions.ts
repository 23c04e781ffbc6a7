// What a run concluded from its effects. A reader takes these as they are, so it needs no role and no reader of replies.

import * as z from 'zod';
import type { Json } from '../../base/json.js';
import { count, json, object, taints, text } from './event-fields.js';

/** A value itself, the text of the outcome with this key, or a list of either. */
export type Stored = { value: Json } | { key: string } | { list: Stored[] };

const stored: z.ZodType<Stored> = z.union([
  z.object({ value: json }),
  z.object({ key: text }),
  z.object({ list: z.array(z.lazy(() => stored)) }),
]);

/** A plan's agents and routes. `result` is the author whose packet is the run's output. */
export const topology = z.object({
  entry: z.array(text),
  result: text.optional(),
  agents: z.array(z.object({ name: text, role: text })),
  routes: z.array(z.object({ from: text, route: text, to: text, rejects: z.boolean() })),
});

/** What an activation made. It stands just before the `route`, which has the output's hash and its taints. */
export const output = z.object({
  type: z.literal('output'),
  agent: text,
  activation: z.int(),
  output: stored.optional(),
  /** All that it wrote on the way, unless that is just the output. */
  drafts: z.array(stored).optional(),
  /** The reply that the output comes from, if that has log-probabilities. */
  source: stored.optional(),
  details: json.optional(),
  /** What its role offers a page besides. */
  view: json.optional(),
});

/** An activation in an inner plan, once it has ended. Its `key` is like `Panel/1/sample.0/@Judge.2`. */
export const inner = z.object({
  type: z.literal('inner'),
  key: text,
  role: text,
  from: text.nullable(),
  rejected: z.boolean(),
  ending: z.object({ verdict: text, route: text.nullable(), to: z.array(text), critique: text.nullable(), taints }),
  output: stored.optional(),
  details: json.optional(),
  view: json.optional(),
});

/** What became known of one node of a search. */
export const node = z.object({
  type: z.literal('node'),
  agent: text,
  activation: z.int(),
  /** Only for a search in an inner plan: the key of its activation. */
  within: text.optional(),
  id: z.int().nonnegative(),
  stage: text,
  fields: object,
});

/** One entry of a subject's memory. Subjects count from 1, and entries from 0. */
export const experience = z.object({
  type: z.literal('experience'),
  subject: z.int(),
  at: z.int().nonnegative(),
  data: object,
});

/** A reply that had the wrong shape, and still had it after any repairs. */
export const invalid = z.object({ type: z.literal('invalid'), number: z.int(), example: text });

const texts = z.array(text);
export const scenarioReport = z.looseObject({
  name: text,
  driver: text,
  passed: z.boolean(),
  turns: count,
  actions: count,
  blocks: count,
  tools: object,
  memory: z.record(text, count),
  expectations: z.array(z.looseObject({ type: text, passed: z.boolean(), detail: text, description: text.optional() })),
  unchecked: texts,
  findings: texts,
  details: object,
  roundup: z.object({ summary: text, issues: texts, recommendations: texts }).nullable(),
});

/** What the scorers of a trial made of its fork. `errors` says why a score is null. The usage is their judges'. */
const forkScores = z.object({
  scores: z.record(text, z.number().nullable()),
  scoring: z.object({
    calls: count,
    inputTokens: count,
    outputTokens: count,
    costUsd: count,
    paidUsd: count,
    classes: z.record(text, text).optional(),
    errors: z.record(text, text).optional(),
  }),
});

/** A run's result, in its `end`. Outputs go by their hashes, and details by the agent's activation. */
export const runResult = z.object({
  output: text.nullable(),
  /** What an inner plan had when a limit stopped it. It takes the place of `output`. */
  innerOutput: json.optional(),
  outputs: z.record(text, text),
  details: z.record(text, z.int()),
  taints,
  activations: texts,
  invalidReplies: count,
  /** Those of an activation that never ended. */
  drafts: z.array(stored).optional(),
  state: json.optional(),
  scenario: scenarioReport.optional(),
  /** The text of a scenario's files, by name. */
  files: z.record(text.regex(/^(?!events\.)\w[\w.]*$/), text).optional(),
  /** Its folder, as `result.json` names it. */
  journal: text.optional(),
  scored: forkScores.optional(),
});

export type RecordedTopology = z.infer<typeof topology>;
export type ForkScores = z.infer<typeof forkScores>;
export type RecordedResult = z.infer<typeof runResult>;
export type OutputEvent = z.infer<typeof output>;
export type InnerEvent = z.infer<typeof inner>;
export type Conclusion =
  OutputEvent | InnerEvent | z.infer<typeof node> | z.infer<typeof experience> | z.infer<typeof invalid>;
