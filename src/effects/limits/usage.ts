import { roundFloatNoise } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import type { OutcomeEvent } from '../../journal/events.js';
import { Spending } from '../../journal/spending.js';
import type { Spent } from '../performed.js';
import type { Amount } from './call-sizes.js';
import { NOTHING, sumAmounts } from './call-sizes.js';

export type CallLimits = { max_calls: number | null; max_total_tokens: number | null; max_cost_usd: number };

/** The limits at which `(on-limit finish)` lets a run go on. */
export const BUDGET_LIMITS: readonly string[] = ['max_calls', 'max_total_tokens'];

/** A call that is not counted yet: the most that its try in flight may use, and what it has used so far. */
export type OpenCall = { inFlight: Amount; uncounted: Amount };

/** Counts the calls that a run uses, in declared order, and holds them to its limits. */
export class UsageCounter {
  invalidReplies = 0;
  /** As recorded, so that a replay has the same. */
  elapsedMs = 0;
  readonly used = new Spending();
  readonly open = new Set<OpenCall>();
  private busyUntil = 0;

  private readonly costliest = { tokens: 0, costUsd: 0 };

  constructor(
    private readonly limits: CallLimits,
    readonly finishesOnLimit = false,
    /** The agent whose inner plan has these limits, unless they are the run's. */
    private readonly owner?: string,
  ) {}

  /** Throws unless one more call may be made. */
  admit(uncounted = NOTHING): void {
    const { used } = this;
    this.holdTo('max_calls', used.calls + used.reservedCalls);
    this.holdTo('max_total_tokens', used.tokens + uncounted.tokens);
    this.holdTo('max_cost_usd', roundFloatNoise(this.mostUsedUsd + uncounted.costUsd));
  }

  /** A limit on cost of 0 allows only free models. */
  admitPaidCall(): void {
    if (this.limits.max_cost_usd === 0) throw limitReached('max_cost_usd', 0, this.owner);
  }

  get limitsTokens(): boolean {
    return this.limits.max_total_tokens !== null;
  }

  sumUncounted(): Amount {
    return sumAmounts([...this.open].map(({ uncounted }) => uncounted));
  }

  /** Whether the calls in flight would reach a limit, if each used its most. */
  couldBeReached(): boolean {
    const { used, limits } = this;
    const inFlight = sumAmounts([...this.open].map((call) => call.inFlight));
    const { tokens, costUsd } = sumAmounts([
      inFlight,
      this.sumUncounted(),
      { tokens: used.tokens, costUsd: this.mostUsedUsd },
    ]);
    return (
      (inFlight.tokens > 0 && tokens >= (limits.max_total_tokens ?? Number.POSITIVE_INFINITY)) ||
      (inFlight.costUsd > 0 && roundFloatNoise(costUsd) >= limits.max_cost_usd)
    );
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
  admitRetry(uncounted: Amount): void {
    const { used } = this;
    // A run that went on without this call could not be resumed, since a resume would try it again.
    if (!this.finishesOnLimit) this.holdTo('max_total_tokens', used.tokens + uncounted.tokens);
    this.holdTo('max_cost_usd', roundFloatNoise(this.mostUsedUsd + uncounted.costUsd));
  }

  /** Whether so many more calls would stay within the limits, if each try used `most`, or as much as the costliest so far. */
  hasRoomFor(calls: number, most: Amount, tries: number): boolean {
    const { used: total, costliest, limits } = this;
    const fits = (used: number, each: number, limit: number | null): boolean =>
      limit === null || used + calls * each <= limit;
    return (
      fits(total.calls, 1, limits.max_calls) &&
      fits(total.tokens, tries * Math.max(most.tokens, costliest.tokens), limits.max_total_tokens) &&
      fits(this.mostUsedUsd, tries * Math.max(most.costUsd, costliest.costUsd), limits.max_cost_usd)
    );
  }

  /** A reply that the run uses, whether it is live or recorded. A try that gave no reply counts as 0 calls. */
  countUsed(agent: string, spent: Spent, calls = 1): void {
    this.used.addCharge(spent, calls, agent);
    this.used.addPaid({ marginUsd: spent.marginUsd });
    this.noteSize(spent);
  }

  /** Effects that overlap count once. One that was reused counts as long as it first took. */
  countTime({ time, durationMs, reused }: OutcomeEvent): void {
    this.elapsedMs += reused ? durationMs : Math.max(0, time + durationMs - Math.max(time, this.busyUntil));
    if (!reused) this.busyUntil = Math.max(this.busyUntil, time + durationMs);
  }

  /** A reply may be known well before its turn to be counted. */
  noteSize({ inputTokens, outputTokens, costUsd }: Spent): void {
    this.costliest.tokens = Math.max(this.costliest.tokens, inputTokens + outputTokens);
    this.costliest.costUsd = Math.max(this.costliest.costUsd, costUsd);
  }

  private get mostUsedUsd(): number {
    return this.used.costUsd + this.used.marginUsd;
  }

  private holdTo(name: keyof CallLimits, used: number): void {
    const limit = this.limits[name];
    // A cost limit of 0 allows free models. One that turns out to cost something ends the run.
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
