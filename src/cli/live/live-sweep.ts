import { writeText } from '../../base/files.js';
import { plural, printable } from '../../base/text.js';
import { checkViewTarget } from '../../journal/folders.js';
import { trialCount } from '../../journal/grid.js';
import { isSettled } from '../../journal/trial-scores.js';
import { isPriced } from '../../models/cost/prices.js';
import type { AnyReport } from '../../records/reports/load-report.js';
import type { SweepReport } from '../../records/reports/report-types.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import { reportAsMarkdown, requirementsAsJunit } from '../../report/exports/documents.js';
import { requirementText } from '../../report/sections/alerts.js';
import type { SandboxOptions } from '../../sandbox/sandbox.js';
import { reviewStudy } from '../../study/check.js';
import { tallyRecordedRows } from '../../study/row-tally.js';
import { listModels, type Study } from '../../study/study.js';
import type { SweepPreview, SweepProgress, SweepWatcher } from '../../sweep/sweep.js';
import { EXIT, exitCodeFor } from '../errors.js';
import { type CommonFlags, Output, paint } from '../output.js';
import { listRescoringNotes, reportAsText } from '../text/report-text.js';
import { showDownloads } from './download-bar.js';
import { interruptSignal } from './interrupt.js';
import { resumeCommand } from './live-run.js';
import { drawBar, StatusLine } from './status-line.js';

export interface SweepFlags extends CommonFlags, SandboxOptions {
  jobs?: number;
  retries?: number;
  junit?: string;
  format?: 'text' | 'markdown' | 'json';
}

const PLAIN_LINE_EVERY_MS = 10_000;

/** Shows a sweep's warnings, its progress and its report, and gives the exit code. */
export async function showLiveSweep(
  launch: (watcher: SweepWatcher) => Promise<AnyReport>,
  flags: SweepFlags,
): Promise<number> {
  const output = new Output(flags);
  const line = flags.quiet ? undefined : new StatusLine();
  let sweep: SweepPreview | undefined;
  if (flags.junit !== undefined) checkViewTarget(flags.junit);
  let began = 0;
  const watcher: SweepWatcher = async (preview) => {
    line?.close();
    began = performance.now();
    sweep = preview;
    if (!flags.quiet) await announce(preview, output);
    return {
      signal: interruptSignal(),
      jobs: flags.jobs,
      retries: flags.retries,
      onProgress: line && progressOn(line),
      onWait: line && waitsOn(line),
    };
  };
  watcher.onDownload = line && showDownloads(line);
  watcher.onPrepare = line && ((what) => line.show(() => printable(what)));
  const report = await launch(watcher).finally(() => line?.close());
  printReport(report, flags, performance.now() - began);
  if (flags.junit !== undefined && 'variants' in report) writeText(flags.junit, requirementsAsJunit(report));
  if (report.error && sweep?.study) {
    const limit = report.status === 'limit' ? ` --limit max_cost_usd=${2 * (sweep.maxCostUsd || 1)}` : '';
    const isWhole = 'variants' in report && report.variants.every(({ unfinished }) => unfinished === 0);
    // A whole sweep can only have failed in a metric's hook, whose error has its cure.
    const cure = !isWhole && canResumeHelp(sweep.record) ? `\n${resumeCommand(report.journal, flags)}${limit}` : '';
    output.problem(report.error + cure);
  }
  return report.status === 'completed' ? exitCodeOfRequirements(report, output) : exitCodeFor(report.status);
}

/** It cannot if every trial has run, and the only scores that are missing are those that a judge would not give again. */
function canResumeHelp({ trials, end }: SweepRecord): boolean {
  const ran = trials.filter((trial) => trial !== undefined);
  const hasLastingGap = ran.some(({ partial }) => partial !== undefined);
  return !(hasLastingGap && ran.every(isSettled) && end?.reason === 'unfinished');
}

/** A failed requirement is named even under `--quiet` and `--json`. */
export function exitCodeOfRequirements(report: AnyReport, output: Output): number {
  const requirements = ('variants' in report && report.requirements) || [];
  const failed = requirements.filter(({ passed }) => !passed);
  for (const requirement of failed) output.problem(`Failed: ${requirementText(requirement)}`);
  return failed.length > 0 ? EXIT.failed : EXIT.done;
}

async function announce({ study, record, maxCostUsd }: SweepPreview, output: Output): Promise<void> {
  if (!study) {
    output.note(
      "The rows and their gold are those that the sweep recorded, whatever that file's dataset has now.",
      'dim',
    );
    return;
  }
  const { calls } = await reviewStudy(study, tallyRecordedRows(study, record));
  if (study.diagnostics.list().length > 0) output.note(`${study.diagnostics.format()}\n`);
  if (record.start.optimize) {
    const [{ optimizeBound }, { readSettings }] = await Promise.all([
      import('../../optimize/schedule.js'),
      import('../../optimize/settings.js'),
    ]);
    const bound = optimizeBound(study, readSettings(study), record.start.optimize);
    output.note(`at most ${plural(bound.trials, 'trial')} and ${plural(bound.calls, 'call')}`, 'dim');
  } else if (record.start.why)
    output.note(`at most ${plural(trialCount(record.start), 'rerun')} and ${plural(calls, 'call')}`, 'dim');
  else output.note(`${plural(trialCount(record.start), 'trial')}, at most ${plural(calls, 'call')}`, 'dim');
  if (record.start.basis && hasPricedModel(study))
    output.note(`This why stops at $${maxCostUsd}. What its sweep paid does not count against that.`, 'dim');
}

function hasPricedModel(study: Study): boolean {
  return [...listModels(study), ...study.scorers.list.flatMap(({ models = [] }) => models)].some(isPriced);
}

export function printReport(report: AnyReport, flags: SweepFlags, elapsedMs?: number): void {
  const output = new Output({ ...flags, json: flags.json || flags.format === 'json' });
  const render = flags.format === 'markdown' ? reportAsMarkdown : reportAsText;
  output.result(report, () => render(report, listRescoringNotes(report.journal)));
  if ('variants' in report && elapsedMs) notePace(report, elapsedMs, output);
  output.note(`\njournal: ${report.journal}\ndigest:  ${report.digest}`, 'dim');
}

/** Many calls wait at once and for one cause, so only one now and then is shown. */
function waitsOn(line: StatusLine): (why: string) => void {
  let printedAt = Number.NEGATIVE_INFINITY;
  return (why) => {
    if (performance.now() - printedAt < PLAIN_LINE_EVERY_MS) return;
    printedAt = performance.now();
    line.print(paint(`waiting to try again: ${why}`, 'yellow', process.stderr));
  };
}

function progressOn(line: StatusLine): (progress: SweepProgress) => void {
  const began = performance.now();
  let [ended, printedAt] = [0, began];
  return ({ done, trials, unfinished, costUsd, workers = {} }) => {
    ended += 1;
    const byWorker = Object.entries(workers);
    const text = (): string => {
      const left = duration(((performance.now() - began) / ended) * (trials - done));
      return `${done}/${trials} trials${unfinished > 0 ? ` (${unfinished} unfinished)` : ''}, $${costUsd.toFixed(2)} paid, ${left} left${byWorker.map(([name, count]) => `; ${name}: ${count}`).join('')}`;
    };
    line.show(() => `${drawBar(done / trials)} ${text()}`);
    if (
      done < trials
        ? line.isLive || performance.now() - printedAt < PLAIN_LINE_EVERY_MS
        : line.isLive && byWorker.length === 0
    )
      return;
    printedAt = performance.now();
    line.print(printable(text()));
  };
}

function duration(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function notePace(report: SweepReport, elapsedMs: number, output: Output): void {
  const liveCalls = report.variants.reduce((sum, { usage }) => sum + usage.liveCalls, report.scoring.liveCalls);
  // Calls that were reused took no time, so only the live ones tell the rate.
  if (report.forecast && liveCalls > 0)
    output.note(`At this pace, they would take ${duration((elapsedMs / liveCalls) * report.forecast.calls)}.`);
}
