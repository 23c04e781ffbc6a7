import { estimateBill } from '../../models/cost/estimates.js';
import { costOf, hasListPrice, mayBeAlias, tellsItsCost } from '../../models/cost/prices.js';
import type { Model, Tokens } from '../../models/model.js';
import { placeOfModel } from '../../models/model.js';
import type { Spent } from '../performed.js';

export type Amount = { tokens: number; costUsd: number };

/** It is `unknown` for what may be a gateway's alias, until that has answered. */
export type Pricing = 'priced' | 'free' | 'unknown';

export const NOTHING: Amount = { tokens: 0, costUsd: 0 };

/** A gateway may add a prompt of its own, and a function obeys no `max-tokens`. Only a reply shows whether it does. */
const UNKNOWN: Tokens = { inputTokens: 1_000_000, outputTokens: 1_000_000 };
/** For a service that tells its price only with its first reply. */
const UNKNOWN_BILL_USD = 100;
/** For a model that may have any price. It fills every cap, so that its call goes alone. */
const UNKNOWN_PRICE_USD = 1_000_000;
/** For a chat template, and a service's own words about tools. */
const FRAME_TOKENS = 1000;
/** The longest reply of today's models, for a request that sets no limit. */
const LONGEST_REPLY_TOKENS = 128_000;
const LIMIT_FIELDS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens'];

/** The most tokens that a request of so many bytes can use. A token is at least one byte. */
export function boundTokens({ options: { maxTokens, omit = [], body = {} } }: Model, promptBytes: number): Tokens {
  const isUnlimited = LIMIT_FIELDS.some((field) => omit.includes(field));
  const merged = LIMIT_FIELDS.map((field) => body[field]).filter((value) => typeof value === 'number');
  return {
    inputTokens: promptBytes + FRAME_TOKENS,
    outputTokens: Math.max(isUnlimited ? LONGEST_REPLY_TOKENS : maxTokens, ...merged),
  };
}

/** Knows the most that a call may use: the bound of its request, and as much more as its model has ever gone beyond one. */
export class CallSizes {
  private readonly excesses = new Map<string, Tokens>();
  private readonly priced = new Map<Model, boolean>();
  private readonly settled = new Set<string>();

  findPricing(model: Model): Pricing {
    if (this.isPriced(model)) return 'priced';
    return mayBeAlias(model) && !this.settled.has(placeOfModel(model)) ? 'unknown' : 'free';
  }

  /** If the model has no price by now, it is free. A recorded reply cannot settle that, since it teaches no price. */
  settlePrice(model: Model): void {
    this.settled.add(placeOfModel(model));
  }

  private isPriced(model: Model): boolean {
    if (!this.priced.has(model)) this.priced.set(model, costOf(model, UNKNOWN).costUsd > 0 || tellsItsCost(model));
    // A reply may have told which model it is, or what it cost.
    return this.priced.get(model) || hasListPrice(model) || (estimateBill(model, UNKNOWN) ?? 0) > 0;
  }

  hasAnswered(model: Model): boolean {
    return this.excesses.has(placeOfModel(model));
  }

  computeMost(model: Model, bound: Tokens): Amount {
    const excess = this.excesses.get(placeOfModel(model)) ?? UNKNOWN;
    const inputTokens = bound.inputTokens + excess.inputTokens;
    const outputTokens = bound.outputTokens + excess.outputTokens;
    const most = { inputTokens, outputTokens };
    if (this.findPricing(model) === 'unknown')
      return { tokens: inputTokens + outputTokens, costUsd: UNKNOWN_PRICE_USD };
    const billedUsd =
      estimateBill(model, most) ?? (tellsItsCost(model) && !this.hasAnswered(model) ? UNKNOWN_BILL_USD : 0);
    return { tokens: inputTokens + outputTokens, costUsd: Math.max(costOf(model, most).costUsd, billedUsd) };
  }

  learn(model: Model, bound: Tokens, { inputTokens, outputTokens }: Spent): void {
    const known = this.excesses.get(placeOfModel(model));
    this.excesses.set(placeOfModel(model), {
      inputTokens: Math.max(known?.inputTokens ?? 0, inputTokens - bound.inputTokens),
      outputTokens: Math.max(known?.outputTokens ?? 0, outputTokens - bound.outputTokens),
    });
  }
}

export function sumAmounts(amounts: Amount[]): Amount {
  return amounts.reduce((a, b) => ({ tokens: a.tokens + b.tokens, costUsd: a.costUsd + b.costUsd }), NOTHING);
}

export function measureSpent(spent: Spent[]): Amount {
  return sumAmounts(
    spent.map(({ inputTokens, outputTokens, costUsd, marginUsd = 0 }) => ({
      tokens: inputTokens + outputTokens,
      costUsd: costUsd + marginUsd,
    })),
  );
}
