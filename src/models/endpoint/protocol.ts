import * as z from 'zod/mini';
import type { Json, JsonObject } from '../../base/json.js';
import { isObject } from '../../base/json.js';
import { clip, oneLine } from '../../base/text.js';
import type { Reply } from '../../replies/reply.js';
import type { Message, ModelOptions, ToolSpec } from '../model.js';
import { Refusal } from './errors.js';

/** A program's request for a reply, whichever API it came in. */
export interface ChatRequest {
  model: string;
  messages: Message[];
  tools: ToolSpec[];
  toolChoice: 'auto' | 'none' | 'required' | { name: string };
  hasOneCallAtMost: boolean;
  schema: JsonObject | null;
  options: Partial<ModelOptions>;
  /** How many replies it wants, if more than one. */
  choices?: number;
  /** It only tells requests apart. A call's seed comes from the run's. */
  seed?: number;
}

export interface EmbeddingRequest {
  texts: string[];
  dimensions?: number;
}

export type ProgramRequest = ChatRequest | EmbeddingRequest;

export interface Choice {
  reply: Reply;
  toolCalls: NonNullable<Message['toolCalls']>;
}

/** All of it follows from the record, so that a program which runs again sees the same. */
export interface Answer {
  id: string;
  /** One of these two is empty. */
  choices: Choice[];
  vectors: number[][];
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  reasoningTokens: number;
}

/** What an API needs to serve one request. */
export interface Backend {
  ask(request: ProgramRequest): Promise<Answer>;
  /** Records the name of a hint that goes no further. */
  drop(hint: string): void;
}

/** One API, as a server speaks it. It gives JSON, or server-sent events as text. A `Refusal` names what it cannot honour. */
export type Protocol = (body: Json, backend: Backend) => Promise<object | string>;

export type ServerEvent = { type: string; [field: string]: unknown };

export const JSON_OBJECT = z.custom<JsonObject>(isObject);
export const COUNT = z.optional(z.int().check(z.gte(1)));
export const SAMPLING = {
  temperature: z.optional(z.number().check(z.gte(0))),
  top_p: z.optional(z.number().check(z.gte(0), z.lte(1))),
  // Servers take 0 or -1 for no limit.
  top_k: z.optional(z.int().check(z.gte(-1))),
  frequency_penalty: z.optional(z.number()),
  presence_penalty: z.optional(z.number()),
};

/** A penalty of 0 changes nothing, so it makes no other request. */
export function readSampling(body: Partial<Record<keyof typeof SAMPLING, number>>): ChatRequest['options'] {
  return {
    temperature: body.temperature,
    topP: body.top_p,
    topK: body.top_k,
    frequencyPenalty: body.frequency_penalty || undefined,
    presencePenalty: body.presence_penalty || undefined,
  };
}

/** Drops those of `hints` that are given, and refuses any other field that `schema` lacks. One that is null is not given. */
export function parseBody<Body>(schema: z.ZodMiniType<Body>, body: Json, hints: string[], backend: Backend): Body {
  if (!isObject(body)) throw new Refusal('it is not a JSON object.');
  dropHints(body, hints, backend);
  const given = Object.fromEntries(
    Object.entries(body).filter(([name, value]) => value !== null && !hints.includes(name)),
  );
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const issue = findDeepest(error.issues[0] as z.core.$ZodIssue);
  if (issue.code === 'unrecognized_keys') {
    const names = issue.keys.map((key) => [...issue.path, key].join('.'));
    throw new Refusal(`${clip(names.join(', '), 200)} cannot be honoured. Leave that out.`);
  }
  const found = issue.path.reduce(
    (value: Json | undefined, step) => (value as JsonObject | undefined)?.[String(step)],
    given,
  );
  const what = issue.path.join('.');
  throw new Refusal(
    found === undefined
      ? `${what} is missing.`
      : `${what} cannot be honoured as ${oneLine(JSON.stringify(found), 120)}.`,
  );
}

/** Of a union's forms, the one that was read furthest is the one that was meant. */
function findDeepest(issue: z.core.$ZodIssue): z.core.$ZodIssue {
  if (issue.code !== 'invalid_union') return issue;
  const inner = issue.errors.flatMap((each) => each.slice(0, 1)).map(findDeepest);
  const [deepest] = inner.toSorted((left, right) => right.path.length - left.path.length);
  return deepest ? { ...deepest, path: [...issue.path, ...deepest.path] } : issue;
}

export function dropHints(given: object | null | undefined, hints: string[], backend: Backend, prefix = ''): void {
  for (const [name, value] of Object.entries(given ?? {}))
    if (value !== null && hints.includes(name)) backend.drop(prefix + name);
}

export function writeEvents(events: ServerEvent[]): string {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
}
