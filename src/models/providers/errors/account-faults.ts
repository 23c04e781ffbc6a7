// Faults of an account, and of a model's name, that services report as a bad request or as a rate limit.
// No wait mends them, and none is a fault of the plan.

import type { Complaint } from './server-words.js';

interface AccountFault {
  cure: string;
  /** It would meet every request, and not only one as large as this. */
  isFatal: boolean;
}

const SPENDING_LIMIT =
  /reached your (specified )?(workspace )?API usage limits|spend(ing)?[ _](limit|cap)|budget_exceeded|budget has been exceeded|billing_hard_limit|key limit exceeded/i;
const UNKNOWN_MODEL =
  /not a valid model|invalid[ _]model\b(?! (output|response))|unknown[ _]model\b|model[ _](does )?not[ _](found|exist)|model identifier is invalid|model_decommissioned/i;
const NO_QUOTA = /\blimit:? 0(,|\s*$)/im;
const TOO_LARGE = /request too large/i;
const SIZES = /limit:? (\d+),(?: used:? \d+,)? requested:? ~?(\d+)/i;

export function findAccountFault(complaint: Complaint): AccountFault | undefined {
  const { status = 0, words } = complaint;
  if (status >= 500) return undefined;
  if (SPENDING_LIMIT.test(words))
    return { cure: "The account has reached its spending limit. Raise that in the service's settings.", isFatal: true };
  if (status !== 429 && UNKNOWN_MODEL.test(words)) return { cure: "Check the model's name.", isFatal: true };
  if (status === 429 && NO_QUOTA.test(words))
    return { cure: 'The account has no quota for this model. Get some, or name another model.', isFatal: true };
  return status === 429 || status === 413 ? findTooLarge(complaint) : undefined;
}

/** A request that is larger than all that the account may send in a minute is never served. */
function findTooLarge({ words, request }: Complaint): AccountFault | undefined {
  const [limit = Number.NaN, requested = Number.NaN] = SIZES.exec(words)?.slice(1).map(Number) ?? [];
  if (!TOO_LARGE.test(words) && !(requested > limit)) return undefined;
  // The service sets `max-tokens` aside, unless the limit is on the input alone.
  const maxTokens = request?.options.maxTokens ?? 0;
  if (maxTokens >= limit && requested >= maxTokens && !/input tokens per/i.test(words))
    return {
      cure: `(max-tokens ${maxTokens}) alone uses up the account's rate limit. Lower it, or have the limit raised.`,
      isFatal: true,
    };
  return {
    cure: "This one request is larger than the account's rate limit. Have the limit raised, shorten the prompt, or lower the model's (max-tokens N).",
    isFatal: false,
  };
}
