// How a run departs from what its plan and its seed alone would give.

import * as z from 'zod';
import { text } from './event-fields.js';

export const callChange = z.object({
  /** A call's key, or an agent's name for all of its calls. */
  at: text,
  /** Only if it is inherited from a parent: the prompt that it was made for. Another prompt is left alone. */
  message: text.optional(),
  /** What a person wrote in place of the reply. */
  reply: text.optional(),
  model: text.optional(),
  /** Gives the call another seed. */
  draw: z.int().optional(),
});

export const branch = z.object({
  changes: z.array(callChange),
  /** Every call but those with these keys is drawn anew. */
  rerun: z.object({ kept: z.array(text), draw: z.int() }).optional(),
});

export type CallChange = z.infer<typeof callChange>;
export type Branch = z.infer<typeof branch>;
