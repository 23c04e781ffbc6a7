// What a vote journals of each of its ballots, so that a smaller vote can be worked out later.

import * as z from 'zod';
import { json } from './event-fields.js';

/** Null is an abstention. Ballots with the same `group` count together. `answer` is left out if it is that of the tally's entry `group`. */
const ballots = z.array(z.object({ group: z.int().nonnegative(), answer: json.optional() }).nullable());

/** `other` is how a vote of only the first ballots reads them, for each of `sizes`. */
export const recordedBallots = z.object({
  ballots,
  other: z.object({ sizes: z.array(z.int().positive()), ballots }).optional(),
});

export type RecordedBallots = z.infer<typeof recordedBallots>;
