import { plural } from '../../base/text.js';
import type { OptimizeReport } from '../../records/reports/optimize-report.js';
import { describeSkipped, dollars, figure, range, showSigned } from '../figures.js';
import { describePaid } from '../paid-text.js';
import { describeBadTasks, flawAlerts, problemAlert } from './alerts.js';
import { describeP } from './comparison-text.js';
import { listVerdictAlerts } from './doubt-text.js';
import { makeText, type Notice, type Section } from './section.js';

/** An optimisation's report, which leads with its verdict, unless doubtful scores could change that. */
export function optimizeSections(report: OptimizeReport): Section[] {
  const { test, winner, candidates, usage, trials } = report;
  const arms = test
    ? ([
        ['baseline', test.baseline],
        ['winner', test.winner],
      ] as const)
    : [];
  const hasRival = winner?.id !== candidates[0]?.id;
  const rejected = candidates.filter((candidate) => candidate.rejected !== null);
  const heldOut = {
    scorer: report.scorer,
    baseline: 'the baseline on the test rows',
    variant: 'the winner',
    doubts: test?.doubts,
  };
  return [
    ...listVerdictAlerts([heldOut]),
    ...(report.verdict ? [makeText(verdictText(report))] : []),
    ...optimizeAlerts(report),
    ...(test && winner
      ? [
          {
            kind: 'table' as const,
            head: ['on the test rows', 'mean', '95% interval', 'calls/trial'],
            rows: arms
              .slice(0, hasRival ? 2 : 1)
              .map(([name, arm]) => [
                name,
                figure(arm.mean),
                range(arm.interval),
                Number(figure(arm.callsPerTrial, 1)),
              ]),
          },
          makeText(
            !hasRival
              ? `The baseline stays, and is in ${winner.plan}.`
              : `The winner is ${winner.id}, in ${winner.plan}. Its mean on the selection rows, ${figure(winner.selectionMean)}, is optimistic, since it was chosen for that.`,
          ),
        ]
      : []),
    {
      kind: 'table',
      head: ['candidate', 'parent', 'change', 'selection rows', 'mean'],
      rows: candidates.map(({ id, parent, change, rows, mean: score, rejected: why }) => [
        id,
        parent ?? '',
        change,
        rows,
        why === null ? figure(score) : 'rejected',
      ]),
    },
    ...rejected.map(({ id, rejected: why }) => makeText(`${id} was rejected: ${why}.`)),
    makeText(
      report.paid
        ? [
            `It took ${plural(trials, 'trial')} and ${plural(usage.calls, 'call')}.`,
            ...describePaid(report.paid, usage, 'all of it'),
          ].join(' ')
        : `It took ${plural(trials, 'trial')}, ${plural(usage.calls, 'call')} and ${dollars(usage.costUsd)}, counting calls that were reused.`,
    ),
  ];
}

export function verdictText({ verdict, test, winner, candidates, scorer, endedEarly }: OptimizeReport): string {
  if (!test) return '';
  if (winner?.id === candidates[0]?.id)
    return endedEarly
      ? 'No gain shown: the search ended early, while the baseline was still the best.'
      : 'No gain shown: no candidate beat the baseline on the selection rows.';
  const { difference, interval, rows, p, detectable: least } = test;
  const figures = `the winner's ${scorer} differs from the baseline's by ${showSigned(difference)} (${range(interval)}) on ${plural(rows, 'test row')}; ${describeP(p)}.`;
  if (verdict !== 'no_gain_shown') return `${verdict === 'improved' ? 'Improved' : 'Worse'}: ${figures}`;
  return `No gain shown: ${figures}${least === null ? '' : ` These rows would find a difference of ${figure(least)} four times in five.`}`;
}

function optimizeAlerts({
  error,
  problems,
  flaws,
  warnings,
  endedEarly,
  earlierUses,
  candidates,
  skippedRows,
  badTasks,
}: OptimizeReport): Notice[] {
  const children = candidates.filter(({ parent }) => parent !== null);
  const alerts = [
    error !== null && problems.length > 0 ? { kind: 'alert' as const, text: error, marks: 'status:unfinished' } : error,
    earlierUses > 0 &&
      `These test rows have served ${plural(earlierUses, 'earlier optimisation')} in this journal directory, in whole or in part. If you keep the best of several, its gain is overstated.`,
    endedEarly &&
      'The search ended early, to leave enough of max_cost_usd for the test. To search on, raise that in the experiment and fork this, which pays for nothing twice.',
    children.length > 0 &&
      children.every(({ rejected }) => rejected !== null) &&
      'Every child was rejected, for the reasons below. A larger proposer, or more (repairs N), may help.',
    ...problems.map(problemAlert),
    skippedRows !== undefined && describeSkipped(skippedRows),
    ...describeBadTasks(badTasks),
    ...flawAlerts(flaws),
    ...warnings,
  ];
  return alerts.flatMap((alert) => (typeof alert === 'string' ? { kind: 'alert', text: alert } : alert || []));
}
