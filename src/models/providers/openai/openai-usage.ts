// The usage of a Chat Completion. Services differ in where they count what their cache did.

import { countIn, isCount, type Tokens } from '../../model.js';

export type ChatUsage = {
  prompt_tokens: number;
  completion_tokens: number;
  total_tokens: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
  completion_tokens_details?: { reasoning_tokens?: number } | null;
  /** DeepSeek's. */
  prompt_cache_hit_tokens?: number;
  /** Moonshot's and Together's. */
  cached_tokens?: number;
  /** Anthropic's, which gateways pass on. */
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens?: number } | null;
  /** OpenRouter's. With the user's own key for a service, `cost` is only its fee. */
  cost?: unknown;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: unknown } | null;
};

/** Those of OpenAI's service tiers that have prices of their own. */
const TIERS = ['priority', 'fast', 'flex'];

export function readUsage(usage: ChatUsage | undefined | null): Tokens | undefined {
  if (!usage || !isCount(usage.prompt_tokens) || !isCount(usage.completion_tokens)) return undefined;
  // Some servers count reasoning only in the total.
  const beyondPrompt = isCount(usage.total_tokens) ? usage.total_tokens - usage.prompt_tokens : 0;
  return {
    inputTokens: usage.prompt_tokens,
    outputTokens: Math.max(usage.completion_tokens, beyondPrompt),
    reasoningTokens: countIn(usage.completion_tokens_details?.reasoning_tokens),
    ...readExtras(usage),
  };
}

/** What the price depends on, beyond the two totals. The AI SDK's packages pass these fields on as they came. */
export function readExtras(usage: Partial<ChatUsage>): Omit<Tokens, 'inputTokens' | 'outputTokens'> {
  const details = usage.prompt_tokens_details;
  const pick = (...counts: unknown[]): number | undefined => counts.map(countIn).find(Boolean);
  return {
    cachedTokens: pick(
      details?.cached_tokens,
      usage.prompt_cache_hit_tokens,
      usage.cached_tokens,
      usage.cache_read_input_tokens,
    ),
    cacheWriteTokens: pick(details?.cache_write_tokens, usage.cache_creation_input_tokens),
    hourCacheWriteTokens: countIn(usage.cache_creation?.ephemeral_1h_input_tokens),
    billedUsd: readBill(usage),
    statedCost: isAmount(usage.cost) ? usage.cost : undefined,
  };
}

export function readTier(tier: unknown): string | undefined {
  return TIERS.find((each) => each === tier);
}

/** Other services have a `cost` too, but not always in dollars. */
function readBill({ cost, is_byok: hasOwnKey, cost_details: details }: Partial<ChatUsage>): number | undefined {
  if (!isAmount(cost) || (hasOwnKey === undefined && details?.upstream_inference_cost === undefined)) return undefined;
  if (!hasOwnKey) return cost;
  return isAmount(details?.upstream_inference_cost) ? cost + details.upstream_inference_cost : undefined;
}

function isAmount(value: unknown): value is number {
  return typeof value === 'number' && Number.isFinite(value) && value >= 0;
}
