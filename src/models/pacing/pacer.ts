import { hostOf } from '../hosts/hosts.js';
import { type Model, modelString } from '../model.js';
import type { Sent } from './allowed-rate.js';
import { RateFinder } from './rate-finder.js';

const FIRST_PAUSE_MS = 100;
/** Under a found rate, a request that is refused has mostly come only just too soon. */
const FIRST_PACED_PAUSE_MS = 30;
const LONGEST_PAUSE_MS = 30_000;
const PAUSE_GROWTH = 1.35;
/** How long a refusal may take to come back, as a multiple of what those before it took. */
const VERDICT = { refusals: 1.5, leastMs: 10, longestMs: 2000 };
/** Under a small burst, a refused request's turn is given again after this share of the gap between two requests. */
const EARLY_TURN = 0.1;
/** Timers fire late, and this much of that is made up for. */
const SLACK_MS = 20;

/** The requests from one pause to the next refusal. */
type Round = { first: Sent; last: Sent; hasEnded: boolean };

/** One request's leave to go. */
export type Ticket = { sent: Sent; round: Round; expectedTokens: number };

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
  private readonly finder = new RateFinder();
  private round: Round | undefined;
  /** The last pause, if nothing was served since. */
  private pauseMs = 0;
  /** After a round whose first request was refused, one request goes alone, and the rest wait for its verdict. */
  private needsProbe = false;
  /** About the longest that a refusal has lately taken to come back. */
  private refusalMs = 0;
  private lastTokens: number | undefined;
  /** The time before which no request goes, for each reason. */
  private readonly until = { pause: 0, probe: 0, found: 0, requests: 0, tokens: 0 };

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
  answered({ round, expectedTokens }: Ticket, model: Model, tokens: number | undefined): void {
    this.hasAnswered = true;
    this.busySince = undefined;
    // A slow reply to an earlier request does not show that the server serves now.
    if (!round.hasEnded) [this.pauseMs, this.until.probe] = [0, 0];
    this.until.tokens += ((tokens ?? 0) - expectedTokens) * msPerToken(model);
    this.lastTokens = tokens ?? this.lastTokens;
    this.release();
  }

  /** Slows down or pauses every caller, and gives the milliseconds that are left of the pause. */
  turnedAway(ticket: Ticket, model: Model, isRateLimit: boolean, retryAfterMs = 0): number {
    const { sent } = ticket;
    const now = performance.now();
    this.hasAnswered = true;
    this.busySince ??= now;
    this.until.tokens -= ticket.expectedTokens * msPerToken(model);
    this.refusalMs = Math.max(now - sent.at, 0.9 * this.refusalMs);
    if (isRateLimit) this.finder.noteRateLimit(sent, now, retryAfterMs);
    else this.finder.noteOutage(sent);
    const pauseMs = this.endRound(ticket, isRateLimit, now);
    this.until.pause = Math.max(this.until.pause, now + pauseMs, now + retryAfterMs);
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
    const { until, finder } = this;
    const sent = finder.noteSent(now);
    const round = this.round?.hasEnded === false ? this.round : this.beginRound(sent);
    round.last = sent;
    const expectedTokens = this.lastTokens ?? model.options.maxTokens;
    const foundSlackMs = finder.hasSmallBurst || sent === round.first ? 0 : SLACK_MS;
    until.found = Math.max(until.found, now - foundSlackMs) + 1 / sent.perMs;
    until.requests = Math.max(until.requests, now - SLACK_MS) + msPerRequest(model);
    until.tokens = Math.max(until.tokens, now - SLACK_MS) + expectedTokens * msPerToken(model);
    return { sent, round, expectedTokens };
  }

  private beginRound(first: Sent): Round {
    if (this.needsProbe) this.until.probe = first.at + this.verdictMs;
    this.needsProbe = false;
    this.round = { first, last: first, hasEnded: false };
    return this.round;
  }

  /** A request that has not been refused for this long was most likely taken on. */
  private get verdictMs(): number {
    return Math.min(VERDICT.longestMs, VERDICT.leastMs + VERDICT.refusals * this.refusalMs);
  }

  /** Gives the pause that the refusal calls for. Requests that went together count as one sign. */
  private endRound({ sent, round }: Ticket, isRateLimit: boolean, now: number): number {
    const { first, last, hasEnded } = round;
    const isPaced = isRateLimit && Number.isFinite(sent.perMs);
    round.hasEnded = true;
    if (sent === first) {
      const leastMs = isPaced ? Math.max(FIRST_PACED_PAUSE_MS, 1 / sent.perMs) : FIRST_PAUSE_MS;
      this.pauseMs = Math.min(LONGEST_PAUSE_MS, Math.max(leastMs, this.pauseMs * PAUSE_GROWTH));
      this.needsProbe = true;
      this.until.probe = 0;
      if (this.round) this.round.hasEnded = true;
      return this.pauseMs;
    }
    if (hasEnded) return 0;
    if (!first.isRefused && now - first.at > this.verdictMs) this.pauseMs = 0;
    if (isPaced && sent === last && this.finder.hasSmallBurst) this.until.found = sent.at + EARLY_TURN / sent.perMs;
    return isPaced ? 0 : FIRST_PAUSE_MS;
  }
}

function msPerRequest({ rate }: Model): number {
  return 60_000 / (rate?.requestsPerMinute ?? Number.POSITIVE_INFINITY);
}

function msPerToken({ rate }: Model): number {
  return 60_000 / (rate?.tokensPerMinute ?? Number.POSITIVE_INFINITY);
}
