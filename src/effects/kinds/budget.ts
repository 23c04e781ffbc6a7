import type { JsonObject } from '../../base/json.js';
import { roundFloatNoise } from '../../base/json.js';
import type { Ledger } from '../../journal/ledger.js';
import { type Conversation, messagesOf } from '../../models/conversation.js';
import { BYTES_PER_TOKEN, costOf } from '../../models/cost/prices.js';
import type { Model } from '../../models/model.js';
import type { Effect } from '../effect.js';

const HOUR_MS = 3_600_000;
const WINDOWS_MS = { hour: HOUR_MS, day: 24 * HOUR_MS, month: 30 * 24 * HOUR_MS };
const SHARE_BEFORE_FALLBACK = 0.8;

/** Chooses between a model and its fallback. That depends on the clock and on other runs, so it is an effect. */
export function budgetEffect(
  request: JsonObject,
  calls: { first: Effect; fallback: Effect },
  model: Model,
  conversation: Conversation,
): Effect<'first' | 'fallback'> {
  return {
    kind: 'budget',
    request,
    async perform({ isStored, ledger }) {
      if (await isStored(calls.first)) return { value: 'first' };
      const fallsBack = (await isStored(calls.fallback)) || isOverBudget(model, conversation, ledger);
      return fallsBack ? { value: 'fallback', taint: 'fallback' } : { value: 'first' };
    },
  };
}

function isOverBudget(model: Model, conversation: Conversation, ledger: Ledger | undefined): boolean {
  const budget = model.fallback?.budget;
  if (!budget) return false;
  const bytes = messagesOf(conversation).reduce((sum, { content }) => sum + Buffer.byteLength(content), 0);
  if (
    costOf(model, { inputTokens: Math.ceil(bytes / BYTES_PER_TOKEN), outputTokens: model.options.maxTokens }).costUsd >
    budget.request
  )
    return true;
  return (['hour', 'day', 'month'] as const).some(
    (window) =>
      (ledger?.spentInLast(WINDOWS_MS[window]) ?? 0) >= roundFloatNoise(SHARE_BEFORE_FALLBACK * budget[window]),
  );
}
