import { hostOf } from './hosts.js';
import { type Model, modelString } from './model.js';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 30_000;
const PAUSE_GROWTH = 1.5;
/** After a pause in which nothing was served, one request goes alone, and the rest wait this long for its answer. */
const PROBE_MS = 250;
/** Each rate limit lowers the rate to what was served, but within these shares of what it was. */
const SLOWDOWN = { least: 0.92, most: 0.8 };
/** Without a rate limit for this long, the rate has doubled. */
const DOUBLING_MS = 60_000;
/** Timers fire late, and this much of that is made up for. */
const SLACK_MS = 20;

/** The requests between two pauses. */
type Round = { began: number; sent: number; turnedAway: number; ended?: number; wasLimited?: boolean };

/** One request's leave to go. */
export type Ticket = { round: Round; expectedTokens: number };

const pacers = new Map<string, Pacer>();

/** All the calls of a process to one model at one host share a pacer. */
export function pacerFor(model: Model): Pacer {
  const place = `${modelString(model)} ${hostOf(model)}`;
  const pacer = pacers.get(place) ?? new Pacer();
  pacers.set(place, pacer);
  return pacer;
}

/** Lets requests go in their order, no faster than the plan states or than the server has shown that it allows. */
export class Pacer {
  hasAnswered = false;
  /** Whether any reply could be used, and how many were dropped for an unknown finish reason. */
  hasReplied = false;
  unknownFinishes = 0;
  /** Since when the server has turned every request away. */
  busySince: number | undefined;
  private readonly waiting = new Map<(ticket: Ticket) => void, Model>();
  private timer: NodeJS.Timeout | undefined;
  private round: Round | undefined;
  private learnedPerMs = Number.POSITIVE_INFINITY;
  private learnedAt = 0;
  /** What was served before the first rate limit. One may be a fluke, so only the second slows anything down. */
  private firstPerMs: number | undefined;
  private pauseMs = FIRST_PAUSE_MS;
  private lastTokens: number | undefined;
  /** The time before which no request goes, for each reason. */
  private readonly until = { pause: 0, probe: 0, requests: 0, tokens: 0 };

  get hasSeenUsage(): boolean {
    return this.lastTokens !== undefined;
  }

  /** Settles when the request may go. If the signal aborts, it gives up its place and never settles. */
  turn(model: Model, signal: AbortSignal): Promise<Ticket> {
    return new Promise((go) => {
      this.waiting.set(go, model);
      signal.addEventListener('abort', () => this.waiting.delete(go) && this.release());
      this.release();
    });
  }

  /** The server took the request on, whatever it then said. */
  answered({ expectedTokens }: Ticket, model: Model, tokens: number | undefined): void {
    this.hasAnswered = true;
    this.busySince = undefined;
    this.pauseMs = FIRST_PAUSE_MS;
    this.until.probe = 0;
    this.until.tokens += ((tokens ?? 0) - expectedTokens) * msPerToken(model);
    this.lastTokens = tokens ?? this.lastTokens;
    this.release();
  }

  /** Pauses every caller, and gives the milliseconds that are left of the pause. */
  turnedAway(ticket: Ticket, model: Model, isRateLimit: boolean, retryAfterMs = 0): number {
    const { round } = ticket;
    const now = performance.now();
    this.hasAnswered = true;
    this.busySince ??= now;
    this.until.probe = 0;
    this.until.tokens -= ticket.expectedTokens * msPerToken(model);
    round.turnedAway += 1;
    round.wasLimited ||= isRateLimit;
    // Requests that went together are turned away together, and count as one sign.
    if (round.ended === undefined) {
      round.ended = now;
      this.until.pause = now + this.pauseMs;
      this.pauseMs = Math.min(LONGEST_PAUSE_MS, this.pauseMs * PAUSE_GROWTH);
    }
    this.until.pause = Math.max(this.until.pause, now + retryAfterMs);
    this.release();
    return Math.max(0, Math.round(this.until.pause - now));
  }

  /** A caller has run out of patience. The others try at once, so that each learns whether it has too. */
  endPause(): void {
    this.until.pause = 0;
    this.until.probe = 0;
    this.release();
  }

  private release(): void {
    clearTimeout(this.timer);
    for (const [go, model] of this.waiting) {
      const now = performance.now();
      const waitMs = Math.max(...Object.values(this.until)) - now;
      if (waitMs > 0) {
        this.timer = setTimeout(() => this.release(), Math.min(waitMs, LONGEST_PAUSE_MS));
        return;
      }
      this.waiting.delete(go);
      go(this.ticketFor(model, now));
    }
  }

  private ticketFor(model: Model, now: number): Ticket {
    const round = this.round && this.round.ended === undefined ? this.round : this.nextRound(now);
    round.sent += 1;
    const statedPerMs = (model.rate?.requestsPerMinute ?? Number.POSITIVE_INFINITY) / 60_000;
    const expectedTokens = this.lastTokens ?? model.options.maxTokens;
    const { until } = this;
    until.requests = Math.max(until.requests, now - SLACK_MS) + 1 / Math.min(statedPerMs, this.perMsAt(now));
    until.tokens = Math.max(until.tokens, now - SLACK_MS) + expectedTokens * msPerToken(model);
    return { round, expectedTokens };
  }

  /** The last round is judged only after its pause, by when all of its refusals have come back. */
  private nextRound(now: number): Round {
    const { began = now, ended = now, sent = 0, turnedAway = 0, wasLimited = false } = this.round ?? {};
    const served = sent - turnedAway;
    if (sent > 0 && served === 0) this.until.probe = now + PROBE_MS;
    else if (wasLimited) this.slowDown(served / Math.max(1000, ended - began), this.perMsAt(ended), now);
    this.round = { began: now, sent: 0, turnedAway: 0 };
    return this.round;
  }

  private slowDown(servedPerMs: number, before: number, now: number): void {
    if (this.firstPerMs === undefined) this.firstPerMs = servedPerMs;
    else if (!Number.isFinite(before)) this.learnedPerMs = Math.max(this.firstPerMs, servedPerMs);
    else this.learnedPerMs = Math.min(SLOWDOWN.least * before, Math.max(SLOWDOWN.most * before, servedPerMs));
    this.learnedAt = now;
  }

  /** It rises slowly at first, to stay near a limit that still holds, and then ever faster, in case that has gone. */
  private perMsAt(time: number): number {
    return this.learnedPerMs * (1 + ((time - this.learnedAt) / DOUBLING_MS) ** 2);
  }
}

function msPerToken({ rate }: Model): number {
  return 60_000 / (rate?.tokensPerMinute ?? Number.POSITIVE_INFINITY);
}
