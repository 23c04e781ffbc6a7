import { plural, printable } from '../base/text.js';
import { reviewStudy } from '../experiment/check.js';
import type { SweepReport } from '../experiment/report.js';
import type { PreparedSweep } from '../experiment/start-sweep.js';
import type { SweepProgress } from '../experiment/sweep.js';
import { groupsOf, trialCount } from '../experiment/sweep-record.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { exitCodeFor } from './errors.js';
import { interruptibly } from './interrupt.js';
import { resumeCommand } from './live-run.js';
import { type CommonFlags, Output, paint } from './output.js';
import { reportAsMarkdown, reportAsText } from './report-text.js';
import { StatusLine } from './status-line.js';

export interface SweepFlags extends CommonFlags, SandboxOptions {
  jobs?: number;
  format?: 'text' | 'markdown' | 'json';
}

const BAR_WIDTH = 20;
const PLAIN_LINE_EVERY_MS = 10_000;

/** Shows a sweep's warnings, its progress and its report, and gives the exit code. */
export async function showLiveSweep(
  { study, record, maxCostUsd, run }: PreparedSweep,
  flags: SweepFlags,
): Promise<number> {
  const output = new Output(flags);
  if (study && !flags.quiet) {
    const { start } = record;
    const scenarios = study.dataset.isScenarios
      ? [...groupsOf(record)].flatMap(([slot]) => (slot?.repeat === 1 && slot.row.scenario) || [])
      : [];
    const { calls } = reviewStudy(study, start.rows, scenarios);
    if (study.diagnostics.list().length > 0) output.note(`${study.diagnostics.format()}\n`);
    output.note(`${plural(trialCount(start), 'trial')}, at most ${plural(calls, 'call')}`, 'dim');
  }
  const line = flags.quiet ? undefined : new StatusLine();
  const report = await interruptibly((signal) =>
    run({ signal, jobs: flags.jobs, onProgress: line && progressOn(line) }),
  ).finally(() => line?.close());
  printReport(report, flags);
  if (report.error && study) {
    const limit = report.status === 'limit' ? ` --limit max_cost_usd=${2 * (maxCostUsd || 1)}` : '';
    output.problem(`${report.error}\n${resumeCommand(report.journal, flags)}${limit}`);
  }
  return exitCodeFor(report.status);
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
