import { DivergenceError, JournalError, messageOf } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { asText } from '../base/json.js';
import { blameFor, Stop } from '../base/stop.js';
import { Branching } from '../effects/branching.js';
import type { RecordedEffects } from '../effects/effect.js';
import { Gateway } from '../effects/gateway.js';
import { refusalBy } from '../effects/kinds/model.js';
import type { RunServices } from '../effects/services.js';
import type { StartEvent } from '../journal/events.js';
import type { RunRecord } from '../journal/record.js';
import type { RecordedResult } from '../journal/schemas/conclusions.js';
import { folderSource } from '../journal/source.js';
import type { JournalWriter } from '../journal/writer.js';
import { redactApiKeys } from '../models/hosts/keys.js';
import type { Plan } from '../plan/plan.js';
import type { RunResult } from '../records/runs/result.js';
import { renderResultFiles, writeFiles } from '../records/runs/result.js';
import { Mind } from '../roles/actor/mind.js';
import { Runner } from '../runner/runner.js';
import type { ScenarioRun } from '../scenario/scenario-run.js';
import type { ForkScoring } from './fork-scoring.js';
import { makeRunEnvironment, runInEnvironment } from './in-environment.js';
import type { Ending } from './life-cycle.js';
import type { Watch } from './watch.js';

/** All that one execution of a plan needs, whether it is live, resumed or replayed. */
export interface Execution {
  plan: Plan;
  start: StartEvent;
  folder: string;
  services: RunServices;
  /** A replay has none. */
  journal?: JournalWriter;
  recorded?: RecordedEffects;
  /** A trial has no folder for files. */
  isTrial?: boolean;
  onScenario?: Watch['onScenario'];
  scoring?: ForkScoring;
}

export interface FinishedRun {
  result: RunResult;
  /** The same as its journal holds it. */
  concluded: RecordedResult;
  stop?: Stop;
}

/** Runs a plan, and turns however it ends into a result. It throws only `DivergenceError` or `JournalError`. */
export async function execute({
  plan,
  start,
  folder,
  services,
  journal,
  recorded,
  onScenario,
}: Execution): Promise<FinishedRun> {
  const { seed } = start;
  // Only a scenario needs the drivers' code.
  const drivers = start.scenario && (await import('../scenario/scenario-run.js'));
  const settings = {
    seed,
    limits: plan.limits,
    finishesOnLimit: plan.finishesOnLimit,
    models: plan.models,
    environment: makeRunEnvironment(plan),
    branching: start.branch && new Branching(start.branch, plan.swaps),
    journal,
  };
  const gateway = new Gateway(settings, services, recorded);
  const runner = new Runner(gateway, plan, start.oracle, start.policy);
  const scenario = start.scenario ? drivers?.scenarioRun(runner, start.scenario, start.texts) : undefined;
  if (scenario) onScenario?.(() => scenario.report(endedBy(undefined)));

  const work = async (): Promise<void> => {
    await (scenario ? scenario.run() : runner.run(start.input));
    if (!scenario) failIfRefused(runner);
  };
  const conclude = (ended?: Stop): RunResult => makeResult(runner, scenario, start, folder, ended);

  let stop: Stop | undefined;
  try {
    await runInEnvironment(runner, start.input, work, conclude);
  } catch (error) {
    if (error instanceof DivergenceError || error instanceof JournalError) throw error;
    stop =
      error instanceof Stop
        ? error
        : new Stop('internal_error', `sim-agent has a fault: ${messageOf(error)}. Please report it.`, error);
  } finally {
    await gateway.close();
  }

  const missed = !stop && settings.branching?.findMissedKey();
  if (missed)
    journal?.append({ text: `The run never came to the call ${missed}, so that was not changed.`, type: 'warning' });
  const result = conclude(stop);
  return { result, concluded: concludeRun(runner, result, scenario), stop };
}

function makeResult(
  runner: Runner,
  scenario: ScenarioRun | undefined,
  start: StartEvent,
  folder: string,
  stop: Stop | undefined,
): RunResult {
  const { gateway } = runner;
  const { status, reason, error } = endedBy(stop);
  const written = gateway.settings.branching?.listWrittenAgents() ?? [];
  const result: RunResult = {
    status,
    reason,
    error,
    output: (runner.innerOutput ?? runner.output)?.output ?? null,
    // No packet has this taint, since a template or a hook could act on it.
    taints: [...runner.taints, ...written.map((agent) => ({ agent, reason: 'written' }))],
    activations: runner.activations,
    outputs: Object.fromEntries([...runner.latest].map(([author, { output }]) => [author, output])),
    details: Object.fromEntries([...runner.details].map(([agent, { value }]) => [agent, value])),
    usage: gateway.spending.toUsage(gateway.usage.invalidReplies),
    paid: gateway.spending.toBill(start.format),
    seed: start.seed,
    digest: gateway.digest.value(stop?.status === 'failed' ? stop.reason : undefined),
    journal: folder,
  };
  const state = runner.parts.ifUsed(Mind)?.state;
  if (state !== undefined) result.state = state;
  if (scenario) result.scenario = scenario.report(result);
  return result;
}

function concludeRun(runner: Runner, result: RunResult, scenario: ScenarioRun | undefined): RecordedResult {
  const drafts = runner.gateway.concluder.storeDrafts();
  return {
    activations: result.activations,
    details: Object.fromEntries([...runner.details].map(([agent, { activation }]) => [agent, activation])),
    drafts: drafts.length > 0 ? drafts : undefined,
    files: scenario?.files(),
    innerOutput: runner.innerOutput?.output,
    invalidReplies: result.usage.invalidReplies,
    output: runner.output?.outputHash ?? null,
    outputs: Object.fromEntries([...runner.latest].map(([author, { outputHash }]) => [author, outputHash])),
    scenario: result.scenario,
    state: result.state,
    taints: result.taints,
  };
}

/** The work of a run in its journal. With `dev`, the error that it gives has the stack trace of the user's code. */
export async function executeLive(execution: Execution, dev = false): Promise<Ending<RunResult>> {
  const { result, concluded, stop } = await execute(execution);
  const { isTrial, folder, scoring, journal, services } = execution;
  if (scoring && journal && (!stop || blameFor(stop.reason) === 'plan')) {
    journal.flush();
    const record = Object.assign(await readOwnRecord(folder), { result: concluded });
    concluded.scored = await scoring.score(record, result, journal, services);
    Object.assign(result, concluded.scored);
  }
  const { status, reason, error, digest } = result;
  const stack = dev && stop?.cause instanceof Error ? stop.cause.stack : undefined;
  return {
    result: stack ? { ...result, error: `${result.error}\n${redactApiKeys(stack, execution.plan.models)}` } : result,
    event: { status, reason, error, digest, result: isTrial ? concluded : { ...concluded, journal: folder } },
    writeResult: () => writeFiles(folder, isTrial ? [] : renderResultFiles(result, concluded)),
    failedBy: (failure) => ({ ...result, ...endedBy(failure) }),
  };
}

/** A run that is not scored starts without the reader of journals. */
async function readOwnRecord(folder: string): Promise<RunRecord> {
  return (await import('../records/runs/read-run.js')).readRecord(folderSource(folder));
}

function endedBy(stop: Stop | undefined): Pick<RunResult, 'status' | 'reason' | 'error'> {
  return { status: stop?.status ?? 'completed', reason: stop?.reason ?? null, error: stop?.message ?? null };
}

/** In a scenario, a refusal is one turn's blank reply, and the next turn follows. */
function failIfRefused({ output: packet, gateway }: Runner): void {
  const refused = packet?.taints.find(({ reason }) => reason === 'refused');
  if (refused && isBlank(packet?.output ?? null))
    throw refusalBy(refused.agent, gateway.flawedReplies.refusals.at(-1) ?? '');
}

function isBlank(output: Json): boolean {
  return Array.isArray(output) ? output.every(isBlank) : asText(output).trim() === '';
}
