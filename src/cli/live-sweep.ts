import { plural, printable } from '../base/text.js';
import { reviewStudy } from '../experiment/check.js';
import type { SweepReport } from '../experiment/report.js';
import type { SweepPreview, SweepProgress, SweepWatcher } from '../experiment/sweep.js';
import { groupsOf, trialCount } from '../experiment/sweep-record.js';
import { reportAsMarkdown } from '../report/documents.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { exitCodeFor } from './errors.js';
import { interruptSignal } from './interrupt.js';
import { resumeCommand } from './live-run.js';
import { type CommonFlags, Output, paint } from './output.js';
import { reportAsText } from './report-text.js';
import { StatusLine } from './status-line.js';

export interface SweepFlags extends CommonFlags, SandboxOptions {
  jobs?: number;
  retries?: number;
  format?: 'text' | 'markdown' | 'json';
}

const BAR_WIDTH = 20;
const PLAIN_LINE_EVERY_MS = 10_000;

/** Shows a sweep's warnings, its progress and its report, and gives the exit code. */
export async function showLiveSweep(
  launch: (watcher: SweepWatcher) => Promise<SweepReport>,
  flags: SweepFlags,
): Promise<number> {
  const output = new Output(flags);
  const line = flags.quiet ? undefined : new StatusLine();
  let sweep: SweepPreview | undefined;
  const report = await launch((preview) => {
    sweep = preview;
    if (!flags.quiet) announce(preview, output);
    return {
      signal: interruptSignal(),
      jobs: flags.jobs,
      retries: flags.retries,
      onProgress: line && progressOn(line),
      onWait: line && waitsOn(line),
    };
  }).finally(() => line?.close());
  printReport(report, flags);
  if (report.error && sweep?.study) {
    const limit = report.status === 'limit' ? ` --limit max_cost_usd=${2 * (sweep.maxCostUsd || 1)}` : '';
    output.problem(`${report.error}\n${resumeCommand(report.journal, flags)}${limit}`);
  }
  return exitCodeFor(report.status);
}

function announce({ study, record }: SweepPreview, output: Output): void {
  if (!study) {
    output.note(
      "The rows and their gold are those that the sweep recorded, whatever that file's dataset has now.",
      'dim',
    );
    return;
  }
  const scenarios = study.dataset.isScenarios
    ? [...groupsOf(record)].flatMap(([trial]) => (trial?.repeat === 1 && trial.row.scenario) || [])
    : [];
  const { calls } = reviewStudy(study, record.start.rows, scenarios);
  if (study.diagnostics.list().length > 0) output.note(`${study.diagnostics.format()}\n`);
  output.note(`${plural(trialCount(record.start), 'trial')}, at most ${plural(calls, 'call')}`, 'dim');
}

/** Shown even under `--quiet`, since the sweep may be waiting for it to be mended. */
export function printNotice(text: string): void {
  new StatusLine().print(paint(text, 'yellow', process.stderr));
}

export function printReport(report: SweepReport, flags: SweepFlags): void {
  const output = new Output({ ...flags, json: flags.json || flags.format === 'json' });
  output.result(report, () => (flags.format === 'markdown' ? reportAsMarkdown(report) : reportAsText(report)));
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
      const seconds = Math.ceil((((performance.now() - began) / ended) * (trials - done)) / 1000);
      const left =
        seconds < 120
          ? `${seconds} s`
          : seconds < 7200
            ? `${Math.round(seconds / 60)} min`
            : `${(seconds / 3600).toFixed(1)} h`;
      return `${done}/${trials} trials${unfinished > 0 ? ` (${unfinished} unfinished)` : ''}, $${costUsd.toFixed(2)}, ${left} left${byWorker.map(([name, count]) => `; ${name}: ${count}`).join('')}`;
    };
    line.show(() => `${'█'.repeat(Math.floor((BAR_WIDTH * done) / trials)).padEnd(BAR_WIDTH, '░')} ${text()}`);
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
