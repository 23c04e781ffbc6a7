import { roundFloatNoise } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { OutcomeEvent } from '../journal/events.js';
import type { Model, Tokens } from '../models/model.js';
import { costOf, listedPart } from '../models/prices.js';
import type { Spent } from './performed.js';

export type CallLimits = { max_calls: number | null; max_total_tokens: number | null; max_cost_usd: number };

export type AgentUsage = { calls: number; inputTokens: number; outputTokens: number; costUsd: number };

export type Usage = {
  calls: number;
  /** The calls that this process sent to a provider. */
  liveCalls: number;
  /** Replies that had the wrong shape, and still had it after any repairs. */
  invalidReplies: number;
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
  liveCostUsd: number;
  byAgent: Record<string, AgentUsage>;
};

/** The limits at which `(on-limit finish)` lets a run go on. */
export const BUDGET_LIMITS: readonly string[] = ['max_calls', 'max_total_tokens'];

/** Counts a run's model calls, and holds them to its limits. */
export class UsageCounter {
  invalidReplies = 0;
  /** As recorded, so that a replay has the same. */
  elapsedMs = 0;
  /** The calls of programs that were admitted, and are not counted yet. */
  inFlight = 0;
  private busyUntil = 0;
  private readonly used = nothing();
  private readonly live = nothing();
  private readonly costliest = { tokens: 0, costUsd: 0 };
  private readonly byAgent = new Map<string, AgentUsage>();

  /** The part of the cost that does not count against `max_cost_usd`. */
  private uncappedUsd = 0;

  constructor(
    private readonly limits: CallLimits,
    private readonly hasCostCap = false,
    readonly finishesOnLimit = false,
    /** The agent whose inner plan has these limits, unless they are the run's. */
    private readonly owner?: string,
  ) {}

  /** Throws unless one more call may be made. */
  admit(): void {
    const { calls, inputTokens, outputTokens, costUsd } = this.used;
    this.holdTo('max_calls', calls + this.inFlight);
    this.holdTo('max_total_tokens', inputTokens + outputTokens);
    this.holdTo('max_cost_usd', roundFloatNoise(costUsd - this.uncappedUsd));
  }

  /** Whether its calls or its tokens are used up. */
  get isSpent(): boolean {
    const { max_calls, max_total_tokens } = this.limits;
    const { calls, inputTokens, outputTokens } = this.used;
    return (
      calls >= (max_calls ?? Number.POSITIVE_INFINITY) ||
      inputTokens + outputTokens >= (max_total_tokens ?? Number.POSITIVE_INFINITY)
    );
  }

  /** The same for another try of a call, whose earlier tries are not counted yet. */
  admitRetry(tries: Spent[]): void {
    const total = { ...this.used };
    for (const spent of tries) add(total, { ...spent, costUsd: spent.costUsd - this.uncappedPart(spent) }, 0);
    // A run that went on without this call could not be resumed, since a resume would try it again.
    if (!this.finishesOnLimit) this.holdTo('max_total_tokens', total.inputTokens + total.outputTokens);
    this.holdTo('max_cost_usd', roundFloatNoise(total.costUsd - this.uncappedUsd));
  }

  /** Whether so many more calls would stay within the limits, if each were as costly as the costliest so far. */
  hasRoomFor(calls: number): boolean {
    const { used: total, costliest, limits } = this;
    const fits = (used: number, each: number, limit: number | null): boolean =>
      limit === null || used + calls * each <= limit;
    return (
      fits(total.calls, 1, limits.max_calls) &&
      fits(total.inputTokens + total.outputTokens, costliest.tokens, limits.max_total_tokens) &&
      fits(total.costUsd - this.uncappedUsd, costliest.costUsd, limits.max_cost_usd)
    );
  }

  /** A reply that the run uses, whether it is live or recorded. A try that gave no reply counts as 0 calls. */
  countUsed(agent: string, spent: Spent, calls = 1): void {
    if (!this.byAgent.has(agent)) this.byAgent.set(agent, nothing());
    add(this.byAgent.get(agent) as AgentUsage, spent, calls);
    add(this.used, spent, calls);
    this.uncappedUsd = roundFloatNoise(this.uncappedUsd + this.uncappedPart(spent));
    this.noteSize(spent);
  }

  /** Effects that overlap count once. One that was reused counts as long as it first took. */
  countTime({ time, durationMs, reused }: OutcomeEvent): void {
    this.elapsedMs += reused ? durationMs : Math.max(0, time + durationMs - Math.max(time, this.busyUntil));
    if (!reused) this.busyUntil = Math.max(this.busyUntil, time + durationMs);
  }

  countLive(spent: Spent, calls = 1): void {
    add(this.live, spent, calls);
    this.noteSize(spent);
  }

  total(): Usage {
    const { calls, inputTokens, outputTokens, costUsd } = this.used;
    const { invalidReplies, live } = this;
    const byAgent = Object.fromEntries(this.byAgent);
    return {
      calls,
      liveCalls: live.calls,
      invalidReplies,
      inputTokens,
      outputTokens,
      costUsd,
      liveCostUsd: live.costUsd,
      byAgent,
    };
  }

  private uncappedPart(spent: Spent): number {
    return this.hasCostCap ? 0 : listedPart(spent);
  }

  private noteSize({ inputTokens, outputTokens, costUsd }: Spent): void {
    this.costliest.tokens = Math.max(this.costliest.tokens, inputTokens + outputTokens);
    this.costliest.costUsd = Math.max(this.costliest.costUsd, costUsd);
  }

  private holdTo(name: keyof CallLimits, used: number): void {
    const limit = this.limits[name];
    // A cost limit of 0 allows free models, and ends the run at the first call that costs anything.
    if (limit !== null && used >= limit && (used > 0 || name !== 'max_cost_usd'))
      throw limitReached(name, limit, this.owner);
  }
}

export function limitReached(name: keyof CallLimits | 'max_iterations', limit: number, owner?: string): Stop {
  if (owner !== undefined)
    return new Stop(
      name,
      `The plan of ${owner} reached its own limit ${name} of ${limit}. Raise it there, and fork the run.`,
    );
  return new Stop(name, `The run reached its limit ${name} of ${limit}. Resume it with a higher one to go further.`);
}

export function spentOn(model: Model, tokens: Tokens): Spent {
  const { cachedTokens, inputTokens, outputTokens, reasoningTokens } = tokens;
  const { costUsd, listPrice } = costOf(model, tokens);
  return {
    ...(cachedTokens && { cachedTokens }),
    costUsd,
    inputTokens,
    ...(listPrice && { listPrice }),
    outputTokens,
    ...(reasoningTokens && { reasoningTokens }),
  };
}

function nothing(): AgentUsage {
  return { calls: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 };
}

function add(usage: AgentUsage, { inputTokens, outputTokens, costUsd }: Spent, calls: number): void {
  usage.calls += calls;
  usage.inputTokens += inputTokens;
  usage.outputTokens += outputTokens;
  usage.costUsd = roundFloatNoise(usage.costUsd + costUsd);
}
