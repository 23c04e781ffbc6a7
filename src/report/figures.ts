import { plural } from '../base/text.js';
import type { Doubts } from '../records/scores/doubts.js';
import type { Interval } from '../stats/statistics.js';
import { SIGNIFICANCE } from '../stats/statistics.js';

const MOST_DECIMALS = 12;

/** With more decimals where fewer would make it look like 0, 1 or -1. */
export function figure(value: number | null | undefined, decimals = 3): string {
  if (value === null || value === undefined) return 'none';
  const shown = value.toFixed(decimals);
  const misleads = [-1, 0, 1].some((round) => Number(shown) === round && value !== round);
  return misleads && decimals < MOST_DECIMALS ? figure(value, decimals + 1) : shown;
}

export function range(interval: Interval | null, decimals = 3): string {
  if (!interval) return 'none';
  const [low, high] = interval.map((end) => figure(end, decimals));
  const looksEmpty = low === high && interval[0] !== interval[1];
  return looksEmpty && decimals < MOST_DECIMALS ? range(interval, decimals + 1) : `${low} to ${high}`;
}

/** With more digits where fewer would put it on the other side of the level of significance. */
export function pValue(p: number, digits = 3): string {
  if (p === 0) return 'below 1e-300';
  const shown = p.toPrecision(digits);
  return Number(shown) < SIGNIFICANCE === p < SIGNIFICANCE ? shown : pValue(p, digits + 1);
}

export function dollars(amount: number): string {
  return `$${amount >= 1 ? amount.toFixed(2) : Number(amount.toPrecision(3))}`;
}

/** The scores that open a range. Without doubts, those are the missing ones. */
export function nameOpenScores(doubts: Pick<Doubts, 'trials' | 'missing'> | undefined): string {
  if (!doubts?.trials) return 'the missing scores';
  return doubts.missing > 0 ? 'the missing and the doubtful scores' : 'the doubtful scores';
}

/** What missing and doubtful scores leave open. */
export function describeRange(allowed: Interval | null, doubts: Doubts | undefined): string {
  return `${nameOpenScores(doubts)} allow ${allowed ? range(allowed) : 'any value'}`;
}

export function describeSkipped(rows: number): string {
  return `(unreadable skip) leaves out ${plural(rows, 'row')} whose gold cannot be read.`;
}

/** A count of calls, tokens or samples that is a mean. */
export function showAmount(amount: number): number {
  return Number(figure(amount, 1));
}

export function showSigned(difference: number | null): string {
  return `${difference !== null && difference > 0 ? '+' : ''}${figure(difference)}`;
}

export function listInWords(parts: string[]): string {
  return [parts.slice(0, -1).join(', '), parts.at(-1)].filter(Boolean).join(' and ');
}
