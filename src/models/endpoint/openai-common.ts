// What Chat Completions and the Responses API have in common.

import * as z from 'zod/mini';
import { asText, isObject, type Json } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { TokenChance } from '../../replies/logprobs.js';
import type { Reply } from '../../replies/reply.js';
import type { ToolSpec } from '../model.js';
import { MOST_LOGPROBS } from '../read-options.js';
import type { Piece } from './content.js';
import { Refusal } from './errors.js';
import { type Backend, JSON_OBJECT } from './protocol.js';

export const OPENAI_HINTS = [
  'user',
  'metadata',
  'service_tier',
  'safety_identifier',
  'prompt_cache_key',
  'prompt_cache_options',
  'prompt_cache_retention',
];

export const TOP_LOGPROBS = z.optional(z.int().check(z.gte(0), z.lte(MOST_LOGPROBS)));

export const FUNCTION = z.object({
  name: z.string(),
  description: z.nullish(z.string()),
  parameters: z.nullish(JSON_OBJECT),
  strict: z.nullish(z.boolean()),
});

const GRAMMAR = { syntax: z.optional(z.string()), definition: z.optional(z.string()) };

/** A tool that takes free text. Chat Completions has its grammar one level further down. */
export const CUSTOM = z.object({
  name: z.string(),
  description: z.nullish(z.string()),
  format: z.nullish(z.object({ ...GRAMMAR, grammar: z.optional(z.object(GRAMMAR)) })),
});

export function readFunction(tool: z.infer<typeof FUNCTION>, backend: Backend): ToolSpec {
  if (tool.strict) backend.drop("a tool's strict");
  const { name, description, parameters } = tool;
  return { name, description: description ?? '', parameters: parameters ?? { type: 'object', properties: {} } };
}

/** Every provider can call a function with one text. Its grammar is shown to the model, and not enforced. */
export function readCustom({ name, description, format }: z.infer<typeof CUSTOM>, backend: Backend): ToolSpec {
  const { syntax, definition } = format?.grammar ?? format ?? {};
  if (definition) backend.drop("the enforcement of a tool's grammar");
  const input = { type: 'string', ...(definition && { description: `${syntax}:\n${definition}` }) };
  return {
    name,
    description: description ?? '',
    parameters: { type: 'object', properties: { input }, required: ['input'] },
  };
}

/** The text of a call to a custom tool. */
export function findCustomInput(given: Json): string {
  return asText(isObject(given) ? (given.input ?? given) : given);
}

/** The tools that an `allowed_tools` choice leaves. */
export function keepAllowed(tools: ToolSpec[], names: string[]): ToolSpec[] {
  const missing = names.find((name) => !tools.some((tool) => tool.name === name));
  if (missing !== undefined)
    throw new Refusal(`tool_choice allows ${clip(missing, 80)}, which is not among the tools. Add it to them.`);
  return tools.filter(({ name }) => names.includes(name));
}

/** Each token of a reply, with `count` rivals. */
export function writeLogprobs({ logprobs = [] }: Reply, count: number): object[] {
  const write = ({ token, logprob }: TokenChance): object => ({ token, logprob, bytes: [...Buffer.from(token)] });
  return logprobs.map((each) => ({ ...write(each), top_logprobs: each.top.slice(0, count).map(write) }));
}

export function readImage(data: string, detail: string | null | undefined, backend: Backend): Piece {
  if (detail && detail !== 'auto') backend.drop("an image's detail");
  return { data };
}
