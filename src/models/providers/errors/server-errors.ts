// What a hosted service's errors mean, whichever client met them.

import { oneLine } from '../../../base/text.js';
import type { Reply } from '../../../replies/reply.js';
import { hostOf } from '../../hosts/hosts.js';
import { keyVariableOf, redactApiKeys } from '../../hosts/keys.js';
import type { Model } from '../../model.js';
import { ModelError } from '../../model.js';
import { connectionFailure, rootCause, statusFailure } from '../http/http.js';
import { findAccountFault } from './account-faults.js';
import { findOverflow, makeMaxTokensError } from './overflow.js';
import {
  type Complaint,
  saysBadKey,
  saysCrowded,
  saysFiltered,
  saysMalformedCall,
  saysNoCredit,
} from './server-words.js';

/** The option that mends a request, by the words with which a server refused it. The first that fits wins. */
const CURES: [words: RegExp, cure: string][] = [
  [/v1\/responses|responses api/i, 'Use OpenAI\'s Responses API, with the model string "sdk:openai/NAME".'],
  [/max_tokens.*max_completion_tokens/i, 'Give the model (max-tokens-field max_completion_tokens).'],
  [/max_completion_tokens/i, 'Give the model (max-tokens-field max_tokens).'],
  [/\bstrict\b/i, 'Give the model (json-mode strict).'],
  [/response_format|json_schema/i, 'Give the model (json-mode object), or else (json-mode prompt).'],
  [/support tool|tools? (use |calling )?(is |are )?not supported|tool.choice/i, 'Give the model (tool-mode json).'],
];
const THINKING =
  /thinking[ ._]?(level|budget|type|config)|adaptive thinking|support thinking|budget_tokens|\beffort\b/i;
const OPTIONAL_FIELDS =
  /\b(seed|temperature|top_p|top_k|frequency_penalty|presence_penalty|stop|stream_options|reasoning_effort)\b/g;

/** A server's words may repeat the key, so they go nowhere but through here, and never as an error's `cause`. */
export function quote(model: Model, text: string): string {
  return oneLine(redactApiKeys(text, [model]), 300).replace(/\.$/, '');
}

/** Some servers give an error where others give a reply that says the same. They count no tokens for it. */
export function replyInError(model: Model, complaint: Complaint): Reply | undefined {
  const said = quote(model, complaint.message);
  if (saysMalformedCall(complaint)) return { text: '', malformedCall: said };
  return saysFiltered(complaint) ? { text: '', refusal: said } : undefined;
}

/** The error for a request that did not fit into the context, if that is the complaint. `cure` is for a long prompt. */
export function findContextError(model: Model, complaint: Complaint, cure = 'Shorten it.'): ModelError | undefined {
  const said = quote(model, complaint.message);
  if (saysCrowded(complaint))
    return new ModelError(`The context of ${model.name} is full (${said}). Give its server a larger one.`, {
      reason: 'context',
      mayBeCrowded: true,
      retryable: true,
    });
  const overflow = findOverflow(complaint);
  if (overflow === undefined) return undefined;
  if (overflow === 'max-tokens') return makeMaxTokensError(model, said);
  return new ModelError(`The prompt is too long for the context of ${model.name} (${said}). ${cure}`, {
    reason: 'context',
    mayBeMaxTokens: overflow === 'either',
  });
}

export function statusError(model: Model, complaint: Complaint): ModelError {
  const { status, message, words } = complaint;
  const answered = `${serverOf(model)} answered ${status} for ${model.name}: ${quote(model, message)}.`;
  const fault = findAccountFault(complaint);
  if (fault) return new ModelError(`${answered} ${fault.cure}`, { isFatal: fault.isFatal });
  const failure = statusFailure(complaint);
  const contextError = failure.isFatal ? undefined : findContextError(model, complaint);
  if (contextError) return contextError;
  const option = status === 400 || status === 422 ? optionFor(model, words) : undefined;
  if (!option) return new ModelError(`${answered} ${cureFor(model, complaint)}`, failure);
  const refusesThink = THINKING.test(words) || /reasoning_?effort/i.test(words);
  return new ModelError(`${answered} ${option}`, { isFatal: true, refusesThink });
}

export function connectionError(
  model: Model,
  what: 'The connection to' | 'The answer from',
  error: unknown,
): ModelError {
  if (error instanceof ModelError) return error;
  return new ModelError(
    `${what} ${serverOf(model)} failed (${quote(model, rootCause(error))}). Check that the server runs there.`,
    connectionFailure(error),
  );
}

/** The usage is the last event of a stream, so a stream that lacks it may have been cut. */
export function noUsageError(server: string, streamed = false): ModelError {
  return new ModelError(
    `${server} sent a reply with no usage, so its tokens and cost cannot be held to their limits. Have the server report usage.`,
    { retryable: streamed, lacksUsage: true },
  );
}

export function serverOf(model: Model): string {
  return model.provider.server ? hostOf(model) : "the model's server";
}

function optionFor({ options }: Model, words: string): string | undefined {
  const fields = [...new Set(words.match(OPTIONAL_FIELDS))];
  const cure = CURES.find(([pattern]) => pattern.test(words))?.[1];
  if (cure) return cure;
  if (fields.length > 0) return `Give the model (omit ${fields.join(' ')}).`;
  return options.think !== undefined && THINKING.test(words)
    ? 'Give the model another (think LEVEL), or remove that option.'
    : undefined;
}

function cureFor(model: Model, complaint: Complaint): string {
  const { status = 0 } = complaint;
  if (saysNoCredit(complaint)) return 'The account has no credit left. Add some.';
  if (status === 401 || status === 403 || saysBadKey(complaint)) return `Check the API key in ${keyVariableOf(model)}.`;
  if (status === 404) return "Check the model's name, and the path of the host.";
  if (status === 413) return 'The request is larger than the server takes. Shorten the prompt.';
  if (status === 429) return 'That is a rate limit.';
  if (status === 408 || status >= 500) return 'The fault is in the server, and may pass.';
  return "Check the model's options.";
}
