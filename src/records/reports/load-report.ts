import { describeDifference, findDifference } from '../../base/difference.js';
import { isObject, type Json } from '../../base/json.js';
import type { Stop } from '../../base/stop.js';
import { REPORT_FILE } from '../../journal/format.js';
import { report } from '../../journal/schemas/report-shapes.js';
import { readRecordJson } from '../record-files.js';
import { isCurrent } from '../runs/read-run.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { computeOptimizeReport, findWinnerPlan, type OptimizeReport } from './optimize-report.js';
import type { SweepReport } from './report-types.js';
import { computeSweepReport } from './sweep-report.js';
import { computeWhyReport, type WhyReport } from './why-report.js';

/** That of a sweep, of an optimisation, or of the reruns of a `why`. */
export type AnyReport = SweepReport | OptimizeReport | WhyReport;

export const NO_END = 'It was killed, or is still going.';

/** What depends on a release's statistics or on its words, and not on the scores alone. */
const FROM_RULES = new Set(
  'interval intervalAdjusted p pAdjusted detectable verdict verdictAgainst verdictFor changesVerdict passed passedAsRead agreement agreementInterval kappa kappaInterval confusion endedEarly error problems flaws warnings'.split(
    ' ',
  ),
);
/** What depends on where a record lies, and on who reads it. */
const FROM_CIRCUMSTANCE = new Set(['journal', 'plan', 'liveCalls']);

/** By today's statistics. */
export function computeReport(record: SweepRecord, stop = findStop(record)): AnyReport {
  if (record.start.why) return computeWhyReport(record, stop);
  return (record.start.optimize ? computeOptimizeReport : computeSweepReport)(record, stop);
}

/** The report as the sweep made it. Only for one that made none are the figures worked out now. */
export function loadReport(record: SweepRecord): AnyReport {
  const { end, start } = record;
  if (end?.report && isCurrent(start)) return placeReport(record, end.report as AnyReport);
  const computed = computeReport(record);
  if (!end) return computed;
  const stored = end.report ?? readRecordJson(record.folder, REPORT_FILE);
  const problem =
    stored === undefined ? 'is missing' : !end.report && findReportProblem(stored, computed) && 'was changed';
  if (!problem) return placeReport(record, fillIn(stored, computed) as AnyReport);
  const warning = `This sweep's ${REPORT_FILE} ${problem}, so these figures come from its recorded scores, by today's statistics.`;
  return { ...computed, warnings: [...(computed.warnings ?? []), warning] };
}

/** How a stored report differs from the recorded scores, in its counts, means and differences. */
export function findReportProblem(stored: Json, computed: AnyReport): string | undefined {
  if (!isObject(stored) || stored.digest !== computed.digest) return 'it is not the report of these scores';
  const difference = findDifference(
    stored,
    computed,
    (name, value) => !isCircumstance(name, value) && !isFromRules(name, value),
  );
  if (difference) return describeDifference(difference, 'here', 'by the recorded scores');
  return report.safeParse(fillIn(stored, computed)).success ? undefined : 'it is not a report';
}

/** A scorer or a variant may have any of these names too, but its value is then an object. */
export function isCircumstance(name: string, value: unknown): boolean {
  return FROM_CIRCUMSTANCE.has(name) && !isObject(value);
}

function isFromRules(name: string, value: unknown): boolean {
  return FROM_RULES.has(name) && (!isObject(value) || name === 'confusion');
}

/** The same report for a process that made none of the calls. */
export function withoutLiveCalls<Report extends AnyReport>(given: Report): Report {
  return JSON.parse(JSON.stringify(given, (name, value) => (name === 'liveCalls' && !isObject(value) ? 0 : value)));
}

function findStop({ end }: SweepRecord): Pick<Stop, 'status' | 'message'> | undefined {
  if (!end) return { status: 'interrupted', message: NO_END };
  return end.status === 'completed' || end.error === null ? undefined : { status: end.status, message: end.error };
}

function placeReport(record: SweepRecord, stored: AnyReport): AnyReport {
  const winner = 'winner' in stored && stored.winner && { winner: { ...stored.winner, plan: findWinnerPlan(record) } };
  return { ...stored, journal: record.folder, ...winner };
}

/** An earlier release's report, with the fields that it did not have yet. */
function fillIn(stored: unknown, computed: unknown): unknown {
  if (Array.isArray(stored))
    return stored.map((item, at) => fillIn(item, Array.isArray(computed) ? computed[at] : undefined));
  if (!isObject(stored) || !isObject(computed)) return stored;
  const own = Object.entries(stored).map(([name, value]) => [name, fillIn(value, computed[name])]);
  // Today's interval might disagree with the stored test.
  const { intervalAdjusted: _, ...rest } = computed;
  return { ...('pAdjusted' in stored ? rest : computed), ...Object.fromEntries(own) };
}
