import { join } from 'node:path';
import { computeFrontier } from '../frontier/frontier.js';
import { describeFrontierPlot, listFrontierSections } from '../frontier/report.js';
import { countKeptRows } from '../journal/grid.js';
import type { TrialEvent } from '../journal/schemas/sweep-events.js';
import { listLabellable } from '../labelling/label-target.js';
import { type AnyReport, loadReport, NO_END } from '../records/reports/load-report.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { Writer } from '../report/listing.js';
import { RUNNING } from './cell-outlines.js';
import { describeOptimisation } from './optimize-opening.js';
import type { Frontier, Progress, SweepOpening, TrialsSummary } from './page-data.js';
import { canAskWhy, describeProvenance, type NamePath } from './provenance.js';

export function makeSweepOpening(
  record: SweepRecord,
  writer: Writer,
  columns: string[],
  namePath: NamePath,
): SweepOpening {
  const { start, end, folder } = record;
  const provenance = describeProvenance(record, writer, namePath);
  const isLive = writer !== undefined && !end;
  const whole = { ...loadReport(record), journal: provenance.journal };
  // That it is incomplete is no news while it runs.
  const report = isLive
    ? { ...whole, error: null, problems: whole.problems.filter(({ reason }) => reason !== RUNNING) }
    : whole;
  if (!isLive && !end) report.error &&= report.error.replace(NO_END, 'No process is writing it. Resume it to go on.');
  const variants = start.variants.map(({ name }) => name);
  const trials: TrialsSummary = {
    variants,
    scorers: start.scorers.map(({ name }) => name),
    rows: countKeptRows(start),
    repeats: start.repeats,
    sides: (start.comparisons[0] ?? [0, 1]).flatMap((place) => variants[place] ?? []),
    scorer:
      (start.optimize ?? start.race)?.scorer ??
      (start.scorers.find(({ classes }) => !classes) ?? start.scorers[0])?.name ??
      '',
    columns,
    hasReruns: start.why !== undefined,
    takesWhy: canAskWhy(start),
  };
  const basics = { ...provenance, trials, progress: isLive ? countProgress(record, report) : undefined };
  if ('reruns' in report) {
    const explanations = report.explanations.map((each) => ({ ...each, trial: namePath(join(folder, each.trial)) }));
    return { ...basics, kind: 'why', report: { ...report, explanations } };
  }
  if ('verdict' in report) return { ...basics, kind: 'optimize', ...describeOptimisation(record, report, trials) };
  const frontiers = isLive ? [] : Object.values(report.curves ?? {}).flatMap((byScorer) => Object.keys(byScorer));
  return { ...basics, kind: 'sweep', report, labellable: listLabellable(record), frontiers: [...new Set(frontiers)] };
}

function countProgress({ trials, maxCostUsd }: SweepRecord, report: AnyReport): Progress {
  const begun = trials.filter((trial) => trial !== undefined);
  const count = (holds: (trial: TrialEvent) => boolean): number => begun.filter(holds).length;
  const running = count(({ reason }) => reason === RUNNING);
  return {
    done: count(({ scores }) => scores !== null),
    trials: 'variants' in report ? report.variants.reduce((sum, variant) => sum + variant.trials, 0) : null,
    running,
    failed: count(({ status }) => status === 'failed'),
    unfinished: count(({ scores }) => scores === null) - running,
    capUsd: maxCostUsd,
  };
}

/** As `frontier` reports it, with no file written. */
export function describeFrontier(record: SweepRecord, scorer: string): Frontier {
  const { report } = computeFrontier(record, { scorer });
  return { sections: listFrontierSections(report, {}), plot: describeFrontierPlot(report, record.start.variants) };
}
