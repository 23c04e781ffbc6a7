import { countServed, measureRates, type Sent } from './allowed-rate.js';

/** A search begins at this rate or above, and each request adds to it, so that it doubles about three times a second. */
const SEARCH = { leastPerMs: 8 / 1000, addedPerMs: 2 / 1000, mostGrowth: 1.25 };
/** A refusal cuts the rate by at least this share. The first step up wins that back, and each later step is twice as high. */
const STEP = 0.025;
/** A step takes this many requests, which keeps refusals few, and this long, so that a refusal can come back first. */
const STEP_LENGTH = { requests: 15, ms: 250 };
/** At a few requests a minute, the requests for a step would take too long to come. */
const SLOWEST_STEP_MS = 60_000;
/** A refusal with `Retry-After` stops all calls, so steps then take this many times that wait. */
const COSTLY_STEP = { waits: 10, longestMs: 15_000 };
/** A rate that has risen by this share, with no refusal, shows that the limit has moved. */
const RISEN = 0.3;
/** The least share of the rate that a cut leaves. It is squared whenever it was too much, so one fluke does little harm. */
const FLOOR = { afterSearch: 0.5, afterSteps: 0.85 };
/** Under a smaller burst, uneven arrival alone gets requests refused, and a turn that is missed cannot be made up for. */
const SMALL_BURST = 3;
const SERVED_SHARE_OF_UNEVEN_ARRIVAL = 0.8;
/** A rate this many times over a limit meets mostly refusals, or long waits. Any other such fall was needless. */
const NEEDLESS_FALL = { factor: 4, mostRefusedShare: 0.4, longestWaitMs: 1000 };
const MOST_KEPT = 4096;

interface Pace {
  perMs: number;
  isSearching: boolean;
  floor: number;
  stepMs: number;
}

/** The last refusal that changed the pace. */
interface Cut {
  sent: Sent;
  retryAfterMs: number;
  /** Requests with a lower index went at the earlier pace, so their refusals are no news. */
  nextIndex: number;
  /** The requests since the cut before it, and their pace. */
  evidence: Sent[];
  earlierPace: Pace | undefined;
}

/** Finds the rate that a server allows, from which requests it refuses. Before the first refusal there is no limit. */
export class RateFinder {
  private recent: Sent[] = [];
  private readonly counts = { sent: 0, refused: 0 };
  private pace: Pace | undefined;
  private cut: Cut | undefined;
  /** The requests that went before there was a pace, and the longest that one of them took to be refused. */
  private readonly opening: { requests: Sent[]; ms: number } = { requests: [], ms: 0 };
  private burst = Number.POSITIVE_INFINITY;
  /** The requests since the last refusal. */
  private streak: { length: number; since?: number } = { length: 0 };
  /** The rate from which the cuts have been falling, and the counts at that time. */
  private peak = { perMs: 0, ...this.counts };

  get hasSmallBurst(): boolean {
    return this.burst < SMALL_BURST;
  }

  noteSent(now: number): Sent {
    const sent = { at: now, index: this.counts.sent, perMs: this.raiseRate(now), isRefused: false, isMark: false };
    this.counts.sent += 1;
    this.streak.length += 1;
    if (this.recent.push(sent) > MOST_KEPT) {
      this.recent.splice(0, MOST_KEPT / 2);
      // Whatever the burst, it weighs little in so long a stretch.
      (this.recent[0] as Sent).isMark = true;
    }
    return sent;
  }

  /** An outage says nothing about the rate, so it neither lowers nor raises it. */
  noteOutage(sent: Sent): void {
    sent.isRefused = true;
    this.streak.length = Math.max(0, this.streak.length - 1);
  }

  noteRateLimit(sent: Sent, now: number, retryAfterMs: number): void {
    const { cut } = this;
    sent.isRefused = true;
    this.counts.refused += 1;
    if (!Number.isFinite(sent.perMs)) this.opening.ms = Math.max(this.opening.ms, now - sent.at);
    if (cut && sent.index < cut.nextIndex) {
      // Refusals may come back out of order, and then show that the cut had nothing to measure.
      if (cut.earlierPace && countServed(cut.evidence) === 0) this.pace = cut.earlierPace;
      return;
    }
    this.streak = { length: 0 };
    const evidence = this.recent.filter(({ index }) => index > (cut?.sent.index ?? -1) && index < sent.index);
    // A server that serves nothing is waited for. How long that takes is part of the next measure.
    if (cut && countServed(evidence) === 0) return;
    const earlierPace = this.pace;
    if (cut && earlierPace) this.pace = this.slowDown(earlierPace, cut, sent, countServed(evidence), retryAfterMs);
    else [this.opening.requests, this.recent] = [this.recent, this.recent.filter(({ index }) => index >= sent.index)];
    sent.isMark = true;
    this.cut = { sent, retryAfterMs, nextIndex: this.counts.sent, evidence, earlierPace };
  }

  private raiseRate(now: number): number {
    if (!this.cut) return Number.POSITIVE_INFINITY;
    // The opening is judged only now, after a pause in which its refusals have come back.
    this.pace ??= this.beginFirstSearch(this.cut.sent.at);
    this.streak.since ??= now;
    const { perMs, isSearching, stepMs } = this.pace;
    const { length, since } = this.streak;
    if (isSearching) return Math.min(perMs + length * SEARCH.addedPerMs, perMs * SEARCH.mostGrowth ** length);
    const steps = Math.min(length / STEP_LENGTH.requests, (now - since) / stepMs);
    const rise = STEP * (2 ** Math.max(steps, (now - since) / SLOWEST_STEP_MS) - 1);
    if (rise < RISEN) return perMs * (1 + rise);
    this.pace = beginSearch(perMs * (1 + RISEN));
    this.streak = { length: 0 };
    return this.pace.perMs;
  }

  private beginFirstSearch(refusedAt: number): Pace {
    const lastSecond = this.opening.requests.filter(({ at }) => at > refusedAt - 1000);
    return beginSearch(Math.max(SEARCH.leastPerMs, countServed(lastSecond) / 1000));
  }

  private slowDown(pace: Pace, cut: Cut, sent: Sent, served: number, retryAfterMs: number): Pace {
    // The opening's requests arrived over some time, and what the rate added meanwhile was not the burst.
    const added = (this.opening.ms * served) / (sent.at - cut.sent.at);
    this.burst = Math.max(1, countServed(this.opening.requests) - added);
    const earlier = this.recent.filter(({ index }) => index < sent.index);
    const { allowedPerMs, recentPerMs, servedShare } = measureRates(earlier, sent.at, this.burst);
    // Too few jobs may have kept far below the pace.
    const triedPerMs = Math.min(sent.perMs, 2 * (recentPerMs ?? sent.perMs));
    // A wait that brought back the whole burst may have been longer than it had to be.
    const refilledPerMs = cut.retryAfterMs > 0 && served >= 0.9 * this.burst ? this.burst / cut.retryAfterMs : 0;
    const isUneven = this.hasSmallBurst && !pace.isSearching && servedShare > SERVED_SHARE_OF_UNEVEN_ARRIVAL;
    const wantedPerMs = Math.min(
      (1 - STEP) * triedPerMs,
      isUneven ? triedPerMs : Math.max(allowedPerMs, (1 - STEP) * refilledPerMs),
    );
    const leastPerMs = pace.floor * triedPerMs;
    return {
      perMs: this.undoNeedlessFall(Math.max(wantedPerMs, leastPerMs), cut),
      isSearching: false,
      floor: wantedPerMs > leastPerMs ? FLOOR.afterSteps : pace.floor ** 2,
      stepMs: Math.min(COSTLY_STEP.longestMs, STEP_LENGTH.ms + COSTLY_STEP.waits * retryAfterMs),
    };
  }

  /** Some servers refuse a share of requests at any rate. Slowing down for each would bring the rate to nothing. */
  private undoNeedlessFall(perMs: number, { retryAfterMs }: Cut): number {
    const { peak, counts } = this;
    const hasFallen = perMs < peak.perMs / NEEDLESS_FALL.factor;
    if (perMs < peak.perMs && !hasFallen) return perMs;
    const refusedShare = (counts.refused - peak.refused) / (counts.sent - peak.sent);
    const wasNeedless =
      hasFallen && refusedShare < NEEDLESS_FALL.mostRefusedShare && retryAfterMs <= NEEDLESS_FALL.longestWaitMs;
    this.peak = { perMs: wasNeedless ? 2 * peak.perMs : perMs, ...counts };
    return this.peak.perMs;
  }
}

function beginSearch(perMs: number): Pace {
  return { perMs, isSearching: true, floor: FLOOR.afterSearch, stepMs: STEP_LENGTH.ms };
}
