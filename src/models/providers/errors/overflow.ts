// Some servers set `max-tokens` aside in the context, and refuse a prompt that would fit without it.
// That is no fault of the prompt, so it must not score as one.

import type { Adapter, CallControl, Completion, Model, ModelRequest, Tokens } from '../../model.js';
import { ModelError } from '../../model.js';
import { type Complaint, saysTooLong } from './server-words.js';

/** The smallest `max-tokens` that every service takes. A prompt that leaves less is too long by itself. */
const LEAST_ROOM = 16;

const FIELD = /max_?(new_|completion_|output_?)?tokens/i;
const TOO_HIGH = /too (large|high|big)|greater than|less than|at most|exceed|range|[<>]=? ?\d/i;
const LIMIT = /(?:context length (?:is|of)|max_model_len\W+|must be <=|\d > ) ?(\d+)/i;
const PROMPT =
  /(\d+) (?:`?inputs?`? tokens|tokens from the input|in (?:the|your) (?:messages|prompt)|of text input)|(\d+) \+ \d+ >/i;

/** What did not fit: the prompt by itself, our `max-tokens`, or for all that the server says either. */
export function findOverflow(complaint: Complaint): 'prompt' | 'max-tokens' | 'either' | undefined {
  const { status, words, request } = complaint;
  const isTooLong = saysTooLong(complaint);
  const namesField = request !== undefined && FIELD.test(words);
  if (!isTooLong)
    return namesField && (status === 400 || status === 422) && TOO_HIGH.test(words) ? 'max-tokens' : undefined;
  if (!request || !(namesField || /completion|output/i.test(words))) return 'prompt';

  const { maxTokens } = request.options;
  const limit = Number(LIMIT.exec(words)?.[1]);
  const room = limit - Number(PROMPT.exec(words)?.slice(1).find(Boolean));
  if (maxTokens >= limit) return 'max-tokens';
  if (room < LEAST_ROOM) return 'prompt';
  if (Number.isNaN(room) && !namesField) return maxTokens > LEAST_ROOM ? 'either' : 'prompt';
  // vLLM stops counting at the first token too many, and says "at least".
  return /at least/.test(words) && maxTokens > LEAST_ROOM ? 'either' : 'max-tokens';
}

export function makeMaxTokensError({ name, options }: Model, why: string, tokens?: Tokens): ModelError {
  return new ModelError(
    `(max-tokens ${options.maxTokens}) is more than ${name} has room for (${why}). Lower the model's (max-tokens N), or give its server a larger context.`,
    { isFatal: true, tokens },
  );
}

/** Makes a call. If the server leaves open what did not fit, a request for the shortest reply settles that. */
export async function completeOrFindOverflow(
  adapter: Adapter,
  model: Model,
  request: ModelRequest,
  control: CallControl,
): Promise<Completion> {
  try {
    return await adapter.complete(model, request, control);
  } catch (error) {
    if (!(error instanceof ModelError && error.failure.mayBeMaxTokens)) throw error;
    // The plan's own field would take the place of the lower number.
    if (FIELD.test(JSON.stringify(model.options.body ?? {}))) throw makeMaxTokensError(model, 'as (body …) sets it');
  }
  // A budget for thinking would not fit.
  const shortest = { ...request, options: { ...request.options, maxTokens: LEAST_ROOM, think: undefined } };
  const tokens = await adapter.complete(model, shortest, { signal: control.signal, arrival: control.arrival });
  throw makeMaxTokensError(model, 'the prompt fits, but not with so long a reply', tokens);
}
