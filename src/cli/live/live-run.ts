import { asText } from '../../base/json.js';
import { shellWord } from '../../base/shell.js';
import { blameFor } from '../../base/stop.js';
import { oneLine, plural, printable } from '../../base/text.js';
import { review } from '../../compiler/warnings.js';
import { DEFAULT_LIMITS, type Limits, type RunLimitName } from '../../plan/limits.js';
import { taintText } from '../../plan/packet.js';
import type { RunResult } from '../../records/runs/result.js';
import { describeDoubts, describeTokens, lacksTokens } from '../../report/paid-text.js';
import type { Launch, RunPreview, Watcher } from '../../runs/watch.js';
import type { SandboxOptions } from '../../sandbox/sandbox.js';
import { EXIT, exitCodeFor } from '../errors.js';
import { type CommonFlags, Output } from '../output.js';
import { scenarioText } from '../text/scenario-text.js';
import { searchNotes } from '../text/search-tree.js';
import { interruptSignal } from './interrupt.js';
import { type Display, progressDisplay } from './progress.js';

export interface LiveFlags extends CommonFlags, SandboxOptions {
  dev?: boolean;
  strict?: boolean;
  jobs?: number;
  retries?: number;
  trace?: boolean;
  save?: string;
  force?: boolean;
}

/** The drivers that a person can talk to. */
const ATTENDED = ['chat', 'probe', 'story', 'campaign'];

/** Shows a run's warnings, its progress and its result, and gives the exit code. */
export async function showLiveRun(launch: Launch, flags: LiveFlags): Promise<number> {
  const output = new Output(flags);
  const { result, limits } = await watchRun(launch, flags, { mayAttend: true });
  printResult(result, output, result.status);
  endingNotes(result, limits, flags);
  await save(result, flags);
  if (result.status === 'completed' && result.scenario?.passed === false) return EXIT.failed;
  if (result.status !== 'completed' || !flags.strict || result.taints.length === 0) return exitCodeFor(result.status);
  output.problem(`The output is tainted, which --strict does not allow: ${taintText(result.taints)}.`);
  return EXIT.failed;
}

/** Carries a run out, showing its bound and its progress. */
export async function watchRun(
  launch: Launch,
  flags: LiveFlags,
  { showsWarnings = true, mayAttend = false },
): Promise<{ result: RunResult; limits: Limits }> {
  const output = new Output(flags);
  let display: Display | undefined;
  let limits = DEFAULT_LIMITS;
  const watcher: Watcher = async (run) => {
    const attended = mayAttend && ATTENDED.includes(run.scenario?.driver ?? '') ? run.scenario : undefined;
    if (run.notice) output.problem(run.notice);
    for (const warning of run.warnings ?? []) output.note(warning, 'yellow');
    const most = flags.quiet && !attended ? 0 : await announce(run, output, showsWarnings);
    limits = run.compiled.plan.limits;
    display = attended
      ? await (await import('../console/console.js')).openConsole(attended, most, flags)
      : progressDisplay(most, flags, run.calls);
    return { ...display.watch, dev: flags.dev, jobs: flags.jobs, retries: flags.retries, signal: interruptSignal() };
  };
  const result = await launch(watcher).finally(() => display?.close());
  return { result, limits };
}

/** What `generate` writes is saved even unasked, under its own name. */
async function save(result: RunResult, flags: LiveFlags): Promise<void> {
  if (flags.save === undefined && result.scenario?.driver !== 'generate') return;
  const file = flags.save ?? (await import('../../runs/trust/generated-file.js')).findGeneratedFile(result);
  if (file === undefined) return;
  const files = (await import('../../scenario/saving.js')).saveScenarios(result.journal, file, flags.force);
  new Output(flags).problem(
    files.length > 0 ? `saved: ${files.join(', ')}` : `There were no percepts, so ${file} was not written.`,
  );
}

/** Shows a plan's warnings and a scenario's bound, and gives the most calls. */
async function announce(
  { compiled, scenario, policy }: RunPreview,
  output: Output,
  showsWarnings: boolean,
): Promise<number> {
  const bound = review(compiled);
  if (showsWarnings && compiled.diagnostics.list().length > 0) output.note(`${compiled.diagnostics.format()}\n`);
  if (!scenario) return bound.calls;
  const { calls } = (await import('../../scenario/scenario-run.js')).scenarioBound(
    compiled.plan,
    scenario,
    policy ?? null,
    bound,
  );
  output.note(`${oneLine(scenario.name, 100)}: at most ${plural(calls, 'model call')}`, 'dim');
  return calls;
}

export function endingNotes(result: RunResult, limits: Limits, flags: LiveFlags): void {
  if (result.error) new Output(flags).problem([result.error, ...howToGoOn(result, limits, flags)].join('\n'));
}

export function printResult(result: RunResult, output: Output, headline: string): void {
  const { status, usage, paid, taints } = result;
  output.result(result, () => {
    if (result.scenario) return result.scenario.driver === 'generate' ? '' : scenarioText(result);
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
    describeTokens(usage),
  ];
  if (usage.costUsd > 0)
    figures.push(
      `$${usage.costUsd.toFixed(4)}${paid.costUsd === usage.costUsd ? '' : ` ($${paid.costUsd.toFixed(4)} paid)`}`,
    );
  if (usage.invalidReplies > 0) figures.push(`${usage.invalidReplies} invalid`);
  output.note(`${headline}: ${figures.join(', ')}`, status === 'completed' ? 'green' : 'red');
  // The figures say as much if no call reported tokens.
  for (const note of describeDoubts(paid, lacksTokens(usage) ? {} : usage)) output.note(note, 'yellow');
  for (const note of searchNotes(result)) output.note(note);
  if (taints.length > 0) output.note(`tainted: ${taintText(taints)}`, 'yellow');
  for (const note of describeScores(result)) output.note(note);
  output.note(`journal: ${result.journal}\ndigest:  ${result.digest}`, 'dim');
}

function describeScores({ scores = {}, scoring }: RunResult): string[] {
  const shown = Object.entries({ ...scores, ...scoring?.classes }).map(([name, score]) => `${name} ${score ?? 'none'}`);
  const judged = scoring?.calls
    ? ` (the judges took ${plural(scoring.calls, 'call')}, $${scoring.paidUsd.toFixed(4)} paid)`
    : '';
  return [
    ...(shown.length > 0 ? [`scores: ${shown.join(', ')}${judged}`] : []),
    ...Object.entries(scoring?.errors ?? {}).map(([name, error]) => `${name} has no score: ${error}`),
  ];
}

function howToGoOn({ status, reason, error, journal }: RunResult, limits: Limits, flags: LiveFlags): string[] {
  const resume = resumeCommand(journal, flags);
  // A program's limit, or an inner plan's, cannot be raised from outside, and its message says so.
  if (status === 'limit' && error?.endsWith('fork the run.')) return [];
  if (status === 'limit') return [`${resume} --limit ${reason}=${2 * (limits[reason as RunLimitName] || 1)}`];
  return [
    blameFor(reason ?? '') === 'surroundings'
      ? resume
      : `Once that is mended, this reuses the replies so far: sim-agent fork ${shellWord(journal)}`,
  ];
}

export function resumeCommand(
  journal: string,
  { sandbox, allowHosts = [] }: SandboxOptions & { allowHosts?: string[] },
): string {
  // A record carries no allowance.
  const allowed = allowHosts.map((host) => ` --allow-host ${shellWord(host)}`).join('');
  return `To go on: sim-agent resume ${shellWord(journal)}${sandbox === 'none' ? ' --sandbox none' : ''}${allowed}`;
}
