import * as z from 'zod';
import { isObject, type Json, type JsonObject } from '../../base/json.js';

export const json = z.custom<Json>((value) => value !== undefined);
export const object = z.custom<JsonObject>(isObject);
export const text = z.string();
export const count = z.number().nonnegative();
/** In milliseconds, up to the last that a date can have. */
export const time = count.max(8.64e15);
export const taints = z.array(z.object({ agent: text, reason: text }));

const stampsByFolder = z.record(text, z.record(text, text));

/** A short hash of each file that decides the result and is not kept, by its folder's path from the plan's. */
export const stamps = z.object({
  /** The folders that commands see. */
  mounts: stampsByFolder,
  /** The folders from which programs and MCP commands run. */
  programs: stampsByFolder,
  /** What is left out of both, such as the datasets. */
  withheld: z.array(text),
  /** One for the value of each variable that an `(env …)` names, unless it is a secret or was not set. */
  variables: z.record(text, text).optional(),
  /** One for each file or folder that goes into an environment, and the digest of each image by its name. */
  copies: z.record(text, text).optional(),
  images: z.record(text, text).optional(),
});

/** What the first event has, of a run and of a sweep alike. */
export const runFields = {
  format: z.int(),
  version: text,
  time,
  plan: z.object({ file: text.nullable(), folder: text, relativeFolder: text, text }),
  sources: z.array(
    z.object({ path: text, copy: text, hash: text, text: text.optional(), imports: z.array(text).optional() }),
  ),
  model: z.union([text, z.object({ function: z.literal(true) })]).nullable(),
  seed: z.int(),
  texts: z.record(text, text),
  transcripts: z.boolean(),
  /** As they were asked for. Null is the default. */
  sandbox: z.enum(['bubblewrap', 'docker', 'podman', 'none']).nullable(),
  image: text.nullable(),
  /** Both are relative to the journal's folder. */
  parent: text.nullable(),
  cache: text.nullable(),
  /** It is the fork in which a record of an earlier version was resumed. */
  continues: z.literal(true).optional(),
  /** The user's own words for it, which are no part of the digest. A trial has none. */
  tags: z.array(text).optional(),
  note: text.optional(),
  /** A trial has none: its sweep's hold for it. */
  stamps: stamps.optional(),
  /** Shows its maker that the plan's place and the settings are their own choice. */
  signature: text.optional(),
};

export type Stamps = z.infer<typeof stamps>;
export type RunFields = z.infer<z.ZodObject<typeof runFields>>;
