import { plural, printable } from '../../base/text.js';
import { describeReach, type Reach } from '../../compiler/reach.js';
import type { CheckOptions, PlanCheck, SweepCheck } from '../../library/check.js';
import { check, checkFile, RefusedHosts } from '../../library/check.js';
import type { OptimizeBound } from '../../optimize/schedule.js';
import type { Plan } from '../../plan/plan.js';
import { describeSkipped } from '../../report/figures.js';
import { EXIT } from '../errors.js';
import { type CommonFlags, Output } from '../output.js';
import { table } from '../text/table.js';

export interface PlanFlags extends CommonFlags {
  set?: Record<string, string>;
  model?: string;
}

type CheckFlags = PlanFlags & Pick<CheckOptions, 'allowHosts' | 'runHooks' | 'download'>;

export default async function checkCommand(file: string, flags: CheckFlags): Promise<number> {
  const output = new Output(flags);
  const options = {
    plan: file,
    params: flags.set,
    model: flags.model,
    allowHosts: flags.allowHosts,
    runHooks: flags.runHooks,
    download: flags.download,
  };
  if (flags.json) {
    const report = await check(options);
    output.result(report);
    return report.bound ? EXIT.done : EXIT.badInput;
  }
  const { report, diagnostics, plan } = await checkFile(options).catch((error: unknown) => {
    if (error instanceof RefusedHosts) output.result(error.reach, () => `${reachText(error.reach)}\n`);
    throw error;
  });
  if (report.diagnostics.length > 0) output.note(`${diagnostics.format()}\n`);
  const figures = 'trials' in report ? studyText(report) : planText(report, plan);
  output.result(report, () => `${reachText(report)}\n\n${figures}${retriesText(report)}`);
  return EXIT.done;
}

function reachText({ hosts, code, addresses = [] }: Reach & Pick<SweepCheck, 'addresses'>): string {
  const list = (reach: Reach): string =>
    describeReach(reach)
      .map((line) => `\n  ${line}`)
      .join('');
  return [
    ...(addresses.length > 0 ? [['It downloads its rows from:', ...addresses.map(printable)].join('\n  ')] : []),
    hosts.length > 0
      ? `It sends to these hosts:${list({ hosts, code: [] })}`
      : `It names no ${addresses.length > 0 ? 'other ' : ''}host.`,
    code.length > 0 ? `It runs this code:${list({ hosts: [], code })}` : 'It runs no hook, program or command.',
  ].join('\n');
}

function studyText(report: SweepCheck): string {
  return report.isBeforeDownload
    ? 'Its rows are not on this machine yet. To count and check them, add --download.'
    : sweepText(report) + hookText(report);
}

function hookText({ isBeforeHook }: SweepCheck): string {
  return isBeforeHook
    ? "\nThese figures are for the rows of the dataset's files. Its (map-file …) has not run, and may make more or fewer. If you trust it, add --run-hooks."
    : '';
}

function planText({ limits, bound }: PlanCheck, plan: Plan | undefined): string {
  const agents = Object.entries(bound.byAgent).map(([name, { activations, calls }]) => [
    name,
    plan?.agents.get(name)?.role ?? '',
    activations,
    calls,
  ]);
  const values = Object.entries(limits).map(([name, value]) => [name, String(value ?? 'none')]);
  const most = `A run makes at most ${plural(bound.calls, 'model call')} in ${plural(bound.activations, 'activation')}.`;
  return [table(['limit', 'value'], values), table(['agent', 'role', 'activations', 'calls'], agents), most].join(
    '\n\n',
  );
}

function sweepText({ limits, trials, bound, optimize, skippedRows }: SweepCheck): string {
  const variants = Object.entries(bound.byVariant);
  const lines = variants.map(([name, { calls }]) => [name, trials / variants.length, calls]);
  if (bound.scoringCalls > 0) lines.push(['(judges)', trials, bound.scoringCalls]);
  const sent = bound.sentCalls < bound.calls ? ` Its variants share some, so it sends at most ${bound.sentCalls}.` : '';
  const most = `A sweep has ${plural(trials, 'trial')}, and makes at most ${plural(bound.calls, 'model call')}.${sent} It stops at $${limits.max_cost_usd}.`;
  const skipped = skippedRows ? `${describeSkipped(skippedRows)}\n` : '';
  return `${table(['variant', 'trials', 'calls'], lines)}\n\n${skipped}${most}${optimize ? optimizeText(optimize) : ''}`;
}

function optimizeText({ trials, calls, proposerCalls }: OptimizeBound): string {
  return `\nAn optimisation has at most ${plural(trials, 'trial')}, and makes at most ${plural(calls, 'model call')}, ${proposerCalls} of them the proposer's.`;
}

function retriesText({ retries }: PlanCheck | SweepCheck): string {
  return Object.entries(retries)
    .map(([model, count]) =>
      count > 0 ? `\nBesides, a failed call to ${printable(model)} is tried up to ${plural(count, 'more time')}.` : '',
    )
    .join('');
}
