import type { LiveOptions, Watch } from '../api/options.js';
import { asText } from '../base/json.js';
import { plural, printable } from '../base/text.js';
import type { Compiled } from '../compiler/compile.js';
import { review } from '../compiler/warnings.js';
import type { RunResult } from '../runner/result.js';
import { EXIT, exitCodeFor } from './errors.js';
import { interruptibly } from './interrupt.js';
import { type CommonFlags, Output } from './output.js';
import { Progress } from './progress.js';

export interface LiveFlags extends CommonFlags {
  dev?: boolean;
  strict?: boolean;
}

/** Shows a run's warnings, its progress and its result, and gives the exit code. */
export async function showLiveRun(
  compiled: Compiled,
  flags: LiveFlags,
  run: (options: LiveOptions & Watch) => Promise<RunResult>,
): Promise<number> {
  const output = new Output(flags);
  const progress = flags.quiet ? undefined : new Progress(review(compiled).calls, flags.dev === true);
  if (compiled.diagnostics.list().length > 0) output.note(`${compiled.diagnostics.format()}\n`);
  const watch = { onEvent: progress?.onEvent, onText: progress?.onText, dev: flags.dev };
  const result = await interruptibly((signal) => run({ ...watch, signal })).finally(() => progress?.close());

  printResult(result, output, result.status);
  if (result.error) output.problem(result.error);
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
