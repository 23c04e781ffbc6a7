// What was paid beside what the calls would cost, in the same words for every kind of record.

import { plural } from '../base/text.js';
import type { Bill, SweepUsage } from '../journal/spending.js';
import { totalUsage } from '../journal/spending.js';
import type { SweepReport } from '../records/reports/report-types.js';
import { dollars } from './figures.js';

/** That of the variants and the judges. */
export function sumReportUsage({ variants, scoring }: SweepReport): SweepUsage {
  return totalUsage([...variants.map(({ usage }) => usage), scoring]);
}

/**
 * Sentences on what was paid. `whole` names all that `usage` covers, like "the variants". A record of an earlier
 * release may have no `paid`.
 */
export function describePaid(paid: Bill | undefined, usage: Omit<SweepUsage, 'liveCalls'>, whole: string): string[] {
  const sentences: string[] = [];
  if (paid && usage.costUsd > 0)
    sentences.push(
      `Paid: ${dollars(paid.costUsd)} for ${plural(paid.calls, 'call')}. With no call reused, ${whole} would cost ${dollars(usage.costUsd)} for ${plural(usage.calls, 'call')}.`,
    );
  else if (paid && paid.calls < usage.calls)
    sentences.push(`Sent: ${paid.calls} of ${plural(usage.calls, 'call')}. The others were reused.`);
  return [...sentences, ...describeDoubts(paid, usage)];
}

/** Sentences on retries, and on figures that are estimated or incomplete. */
export function describeDoubts(
  paid: Bill | undefined,
  { unreportedCalls }: Pick<SweepUsage, 'unreportedCalls'>,
): string[] {
  const sentences: string[] = [];
  if (paid?.retries)
    sentences.push(`Calls that failed took ${paid.retries} ${paid.retries === 1 ? 'retry' : 'retries'}.`);
  if (paid?.estimatedUsd)
    sentences.push(`${dollars(paid.estimatedUsd)} of what was paid is an estimate, since the server gave no count.`);
  if (unreportedCalls)
    sentences.push(
      `A function model reported no tokens for ${plural(unreportedCalls, 'call')}, which the figures of tokens and cost leave out.`,
    );
  return sentences;
}

/** Whether no call reported any tokens, so that a 0 would be false. */
export function lacksTokens({ unreportedCalls, inputTokens, outputTokens }: Omit<SweepUsage, 'liveCalls'>): boolean {
  return unreportedCalls !== undefined && inputTokens + outputTokens === 0;
}

/** Like "120 tokens", or words for the lack of a count. */
export function describeTokens(usage: Omit<SweepUsage, 'liveCalls'>): string {
  if (lacksTokens(usage)) return 'tokens not reported';
  return `${usage.unreportedCalls ? 'at least ' : ''}${plural(usage.inputTokens + usage.outputTokens, 'token')}`;
}

/** For the head of a page. */
export function listCostFigures(
  paid: Bill | undefined,
  usage: Omit<SweepUsage, 'liveCalls'>,
): Record<string, string | number> {
  const isAllPaid = !paid || paid.calls === usage.calls;
  return {
    ...(isAllPaid
      ? { cost: dollars((paid ?? usage).costUsd) }
      : {
          'calls reused': usage.calls - paid.calls,
          paid: dollars(paid.costUsd),
          'cost with those reused': dollars(usage.costUsd),
        }),
    ...(paid?.estimatedUsd ? { 'paid by estimate': dollars(paid.estimatedUsd) } : {}),
    ...(paid?.retries ? { retries: paid.retries } : {}),
    ...(usage.unreportedCalls ? { 'calls that reported no tokens': usage.unreportedCalls } : {}),
  };
}
