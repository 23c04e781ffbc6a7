// What the agents left in their environment. It is outside the digest, since it may hold times and other accidents.

import * as z from 'zod';
import { count, text } from './event-fields.js';

/** A file, a link or a folder. One with just `bytes` is a file whose content was not kept. */
const entry = z.object({
  text: text.optional(),
  base64: text.optional(),
  link: text.optional(),
  folder: z.literal(true).optional(),
  bytes: count.optional(),
  mode: z.int().min(0).max(0o7777).optional(),
  /** A file's place in the order in which the agents wrote, or else the time that they gave it. */
  order: count.optional(),
  time: z.number().min(-8.64e15).max(8.64e15).optional(),
});

/** `path` is whole, and has no `.` or `..`. `before` is null for something new, and `after` for something deleted. */
const change = z.object({
  path: text.regex(/^(\/(?!\.\.?(\/|$))[^/\0]+)+$/),
  before: entry.nullable(),
  after: entry.nullable(),
});

/** `read` has the text of the files that were asked for, by path. */
const verdict = z.object({
  exitCode: z.int().nullable(),
  output: text,
  stopped: z.enum(['timeout', 'output']).optional(),
  read: z.record(text, text).optional(),
});

export const environment = z.object({
  type: z.literal('environment'),
  /** The image's digest. Null stands for this machine's programs. */
  image: text.nullable(),
  /** A hash of all that the environment was made from. */
  base: text,
  changes: z.array(change),
  /** Whether `changes` has all that the agents left, as it was. */
  isWhole: z.boolean(),
  /** The names of the processes that were still running. */
  running: z.array(text),
  /** Of the changes, those that a test may run without meaning to. */
  replaced: z.array(text),
  /** What the scorers' commands gave while those ran, by a hash of each command and its files. */
  verdicts: z.record(text, verdict),
});

export type EnvironmentEvent = z.infer<typeof environment>;
export type FileEntry = z.infer<typeof entry>;
export type FileChange = z.infer<typeof change>;
export type CommandVerdict = z.infer<typeof verdict>;
