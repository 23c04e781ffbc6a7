import type { Prepared } from '../api/execute.js';
import { asText } from '../base/json.js';
import { plural, printable } from '../base/text.js';
import { review } from '../compiler/warnings.js';
import type { Limits, RunLimitName } from '../runner/limits.js';
import type { RunResult } from '../runner/result.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { EXIT, exitCodeFor } from './errors.js';
import { interruptibly } from './interrupt.js';
import { type CommonFlags, Output, shellWord } from './output.js';
import { personAtTerminal } from './person.js';
import { Progress } from './progress.js';

export interface LiveFlags extends CommonFlags, SandboxOptions {
  dev?: boolean;
  strict?: boolean;
  jobs?: number;
}

/** Shows a run's warnings, its progress and its result, and gives the exit code. */
export async function showLiveRun({ compiled, calls, run }: Prepared, flags: LiveFlags): Promise<number> {
  const output = new Output(flags);
  const progress = flags.quiet ? undefined : new Progress(review(compiled).calls, flags.dev === true, calls);
  if (compiled.diagnostics.list().length > 0) output.note(`${compiled.diagnostics.format()}\n`);
  const watch = {
    onEvent: progress?.onEvent,
    onText: progress?.onText,
    dev: flags.dev,
    jobs: flags.jobs,
    person: personAtTerminal(() => progress?.close()),
  };
  const result = await interruptibly((signal) => run({ ...watch, signal })).finally(() => progress?.close());

  printResult(result, output, result.status);
  if (result.error) output.problem([result.error, ...howToGoOn(result, compiled.plan.limits, flags)].join('\n'));
  if (result.status !== 'completed' || !flags.strict || result.taints.length === 0) return exitCodeFor(result.status);
  output.problem(`The output is tainted, which --strict does not allow: ${taintText(result)}.`);
  return EXIT.failed;
}

export function printResult(result: RunResult, output: Output, headline: string): void {
  const { status, usage, taints } = result;
  output.result(result, () => {
    const text =
      typeof result.output === 'object' && result.output !== null
        ? JSON.stringify(result.output, null, 2)
        : asText(result.output);
    return process.stdout.isTTY ? printable(text) : text;
  });
  const live = usage.liveCalls === usage.calls ? '' : ` (${usage.liveCalls} live)`;
  const figures = [
    plural(result.activations.length, 'activation'),
    plural(usage.calls, 'call') + live,
    plural(usage.inputTokens + usage.outputTokens, 'token'),
  ];
  if (usage.costUsd > 0) figures.push(`$${usage.costUsd.toFixed(4)}`);
  if (usage.invalidReplies > 0) figures.push(`${usage.invalidReplies} invalid`);
  output.note(`${headline}: ${figures.join(', ')}`, status === 'completed' ? 'green' : 'red');
  if (taints.length > 0) output.note(`tainted: ${taintText(result)}`, 'yellow');
  output.note(`journal: ${result.journal}\ndigest:  ${result.digest}`, 'dim');
}

function taintText({ taints }: RunResult): string {
  return taints.map(({ agent, reason }) => `${reason} (${agent})`).join(', ');
}

function howToGoOn({ status, reason, journal }: RunResult, limits: Limits, flags: LiveFlags): string[] {
  const resume = resumeCommand(journal, flags);
  if (status === 'limit') return [`${resume} --limit ${reason}=${2 * (limits[reason as RunLimitName] || 1)}`];
  const isFromOutside =
    status === 'interrupted' ||
    ['model_error', 'sandbox_error', 'merge_error', 'disk_full', 'journal_error'].includes(reason ?? '');
  return [
    isFromOutside
      ? resume
      : `Once that is mended, this reuses the replies so far: sim-agent fork ${shellWord(journal)}`,
  ];
}

export function resumeCommand(journal: string, { sandbox }: SandboxOptions): string {
  return `To go on: sim-agent resume ${shellWord(journal)}${sandbox === 'none' ? ' --sandbox none' : ''}`;
}
