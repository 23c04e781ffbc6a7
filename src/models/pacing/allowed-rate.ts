/** Fewer requests than this, or a shorter time, say too little about a rate. */
const LEAST_EVIDENCE = { requests: 8, ms: 500 };

/** A request that went. It counts as served until it is refused, since a refusal comes much sooner than a reply. */
export interface Sent {
  at: number;
  /** How many requests went before it. */
  index: number;
  /** The found rate when it went. */
  perMs: number;
  isRefused: boolean;
  /** The server's allowance was used up here, so all that it served later had to be earned since. */
  isMark: boolean;
}

interface Measures {
  /** The highest rate that the server must allow, to have served what it did. */
  allowedPerMs: number;
  /** The highest rate at which it served the last requests, if there were enough to tell. */
  recentPerMs: number | undefined;
  servedShare: number;
}

/**
 * Looks back from a refusal at the time `end`, to an earlier one. In any stretch of time, a server serves at most its
 * burst and what its rate adds. In a stretch that begins with a refusal, it serves only the latter.
 */
export function measureRates(earlier: Sent[], end: number, burst: number): Measures {
  let [sent, served, allowedPerMs, recentPerMs] = [0, 0, 0, 0];
  for (const { at, isRefused, isMark } of [...earlier].reverse()) {
    const ms = end - at;
    sent += 1;
    if (!isRefused) served += 1;
    if (ms === 0) continue;
    const areEnough = served >= LEAST_EVIDENCE.requests;
    if (areEnough) {
      recentPerMs = Math.max(recentPerMs, served / ms);
      allowedPerMs = Math.max(allowedPerMs, (served + 1 - burst) / ms);
    }
    if (isMark) allowedPerMs = Math.max(allowedPerMs, served / ms);
    if (isMark && areEnough && ms >= LEAST_EVIDENCE.ms) break;
  }
  return { allowedPerMs, recentPerMs: recentPerMs || undefined, servedShare: served / sent };
}

export function countServed(requests: Sent[]): number {
  return requests.filter(({ isRefused }) => !isRefused).length;
}
