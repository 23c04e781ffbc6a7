import { DivergenceError, JournalError, messageOf, type Status, Stop } from '../base/errors.js';
import { asText, type Json, type JsonObject } from '../base/json.js';
import type { StartEvent } from '../journal/events.js';
import { jobsFor } from '../models/model.js';
import { readingFor } from '../replies/reading.js';
import { Gateway } from './gateway.js';
import { refusalBy } from './model-call.js';
import type { Taint } from './packet.js';
import type { Plan } from './plan.js';
import { Runner } from './runner.js';
import type { ScenarioReport } from './scenario-report.js';
import type { Setup } from './setup.js';
import type { Usage } from './tally.js';

/** What a run came to. It is also the run's `result.json`. */
export type RunResult = {
  status: Status;
  /** A short code from an open set, unless the run completed. */
  reason: string | null;
  /** The same as a sentence for a person. */
  error: string | null;
  output: Json;
  taints: Taint[];
  activations: string[];
  /** Each author's latest output. */
  outputs: JsonObject;
  details: JsonObject;
  usage: Usage;
  seed: number;
  digest: string;
  /** The journal's folder. */
  journal: string;
  /** What the tools' state came to, if the plan has an actor. */
  state?: Json;
  /** Only for a scenario. */
  scenario?: ScenarioReport;
};

export type RunSetup = Omit<Setup, 'plan' | 'seed' | 'reading'> & {
  plan: Plan;
  start: Pick<StartEvent, 'format' | 'input' | 'seed' | 'oracle' | 'scenario' | 'policy' | 'texts'>;
};

/** Many turns of a plan, in place of one run of it. */
export interface Session {
  run(): Promise<void>;
  report(result: Pick<RunResult, 'status' | 'usage'>): ScenarioReport;
  /** More views for the run's folder, by name. */
  files(): Record<string, string>;
}

export type Ran = { result: RunResult; runner: Runner; session?: Session; stop?: Stop };

/** Runs a plan, and turns however it ends into a result. Only a journal that does not fit the run is thrown. */
export async function runToResult(
  setup: RunSetup,
  folder: string,
  openSession?: (runner: Runner) => Session,
): Promise<Ran> {
  const { format, input, seed, oracle, policy } = setup.start;
  const gateway = new Gateway({
    ...setup,
    seed,
    reading: readingFor(format),
    jobs: jobsFor(setup.plan.models, setup.jobs),
  });
  const runner = new Runner(gateway, setup.plan, oracle, policy);
  const session = openSession?.(runner);
  if (session) setup.onSession?.(() => session.report({ status: 'completed', usage: gateway.tally.usage() }));
  let stop: Stop | undefined;
  try {
    await (session ? session.run() : runner.run(input));
    if (!session) failIfRefused(runner);
  } catch (error) {
    if (error instanceof DivergenceError || error instanceof JournalError) throw error;
    stop =
      error instanceof Stop
        ? error
        : new Stop('failed', 'internal_error', `sim-agent has a fault: ${messageOf(error)}. Please report it.`, error);
  } finally {
    gateway.interrupts.close();
  }
  if (stop?.status === 'failed') gateway.digest.addFailure(stop.reason);
  const result: RunResult = {
    ...endingOf(stop),
    output: runner.outcome?.output ?? null,
    taints: runner.outcome?.taints ?? [],
    activations: runner.activations,
    outputs: Object.fromEntries([...runner.latest].map(([author, { output }]) => [author, output])),
    details: Object.fromEntries(runner.details),
    usage: gateway.tally.usage(),
    seed,
    digest: gateway.digest.value(),
    journal: folder,
  };
  if (runner.mind.state !== undefined) result.state = runner.mind.state;
  if (session) result.scenario = session.report(result);
  return { result, runner, session, stop };
}

/** In a scenario, a refusal is one turn's blank reply, and the next turn follows. */
function failIfRefused({ outcome, gateway }: Runner): void {
  const refused = outcome?.taints.find(({ reason }) => reason === 'refused');
  if (refused && isBlank(outcome?.output ?? null)) throw refusalBy(refused.agent, gateway.refusals.at(-1) ?? '');
}

function isBlank(output: Json): boolean {
  return Array.isArray(output) ? output.every(isBlank) : asText(output).trim() === '';
}

export function endingOf(stop: Stop | undefined): Pick<RunResult, 'status' | 'reason' | 'error'> {
  return { status: stop?.status ?? 'completed', reason: stop?.reason ?? null, error: stop?.message ?? null };
}
