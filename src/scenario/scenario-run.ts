import { countToolCalls, type Most } from '../compiler/bound.js';
import type { Scenario } from '../journal/events.js';
import { ACTIONS_FILE, MEMORY_FILE } from '../journal/format.js';
import { toolTally } from '../journal/percept.js';
import { objectSchema } from '../kit/json/json-schema.js';
import type { Plan } from '../plan/plan.js';
import { couldNotRun, type Ended, type Roundup, type ScenarioReport } from '../records/runs/scenario-report.js';
import type { Experience } from '../roles/actor/memory/memory.js';
import { rememberedIn, statsOf } from '../roles/actor/memory/queries.js';
import type { Runner } from '../runner/runner.js';
import type { Findings } from './driver.js';
import { driverOf } from './drivers.js';
import { savedScenarios } from './saving.js';
import { DRIVER_REPAIRS, Session } from './session.js';

const TEXTS = { type: 'array', items: { type: 'string' } };
const ROUNDUP_CHARACTERS = 20_000;
const ROUNDUP = objectSchema({ summary: { type: 'string' }, issues: TEXTS, recommendations: TEXTS });

/** The most that a whole scenario can do, given the most of one turn. */
export function scenarioBound(
  plan: Plan,
  scenario: Scenario,
  policy: string | null,
  perTurn: Most & { byAgent: Record<string, Most> },
): Most {
  const { turns, calls } = driverOf(scenario).bound(scenario.config);
  const toolCalls = countToolCalls(plan, perTurn.byAgent);
  const eachTurn = perTurn.calls + (plan.embedder ? 1 : 0) + (policy === 'ask_orchestrator' ? toolCalls : 0);
  const all = (eachTurn === 0 ? 0 : turns * eachTurn) + calls + (plan.drivers.has('roundup') ? 1 + DRIVER_REPAIRS : 0);
  return { activations: turns * perTurn.activations, calls: Math.min(all, plan.limits.max_calls ?? all) };
}

/** Many turns of a plan, in place of one run of it. */
export interface ScenarioRun {
  /** Runs the driver, and then the roundup. */
  run(): Promise<void>;
  /** How it stands, however it ended. */
  report(ended: Ended): ScenarioReport;
  /** More views for the run's folder, by name. */
  files(): Record<string, string>;
}

export function scenarioRun(runner: Runner, scenario: Scenario, texts: Record<string, string>): ScenarioRun {
  const session = new Session(runner, scenario, texts);
  const found: Findings = { expectations: [], unchecked: [], findings: [...scenario.findings], details: {}, files: {} };
  let roundup: Roundup | null = null;
  return {
    async run() {
      for (const experience of scenario.memory as Experience[]) session.mind.memory.add(experience);
      await driverOf(scenario)
        .drive(session, scenario.config, found)
        .finally(() => session.dropIdleSubjects());
      const model = runner.plan.drivers.get('roundup');
      // A latency is left out, since it would make the request differ from run to run.
      const expectations = JSON.stringify(found.expectations.filter(({ type }) => type !== 'response_latency_ms'));
      if (model)
        roundup = await session.require<Roundup>(
          ROUNDUP,
          session.texts.get('roundup')({ transcript: session.transcript().slice(-ROUNDUP_CHARACTERS), expectations }),
          model,
        );
    },
    report: (ended) => reportOf(session, found, roundup, ended),
    files() {
      const actions = session.subjects.flatMap(({ mind }, at, all) =>
        mind.actions.map((action) => (all.length > 1 ? { subject: at + 1, ...action } : action)),
      );
      return {
        [ACTIONS_FILE]: actions.map((action) => `${JSON.stringify(action)}\n`).join(''),
        [MEMORY_FILE]: `${JSON.stringify(rememberedIn(session.mind.memory), null, 1)}\n`,
        ...(scenario.driver !== 'script' && savedScenarios(session, found.findings)),
        ...found.files,
      };
    },
  };
}

function reportOf(
  { scenario, mind, subjects, taken, runner }: Session,
  { expectations, unchecked, findings, details }: Findings,
  roundup: Roundup | null,
  ended: Ended,
): ScenarioReport {
  const actions = subjects.flatMap((subject) => subject.mind.actions);
  return {
    name: scenario.name,
    driver: scenario.driver,
    passed:
      ended.status === 'completed' &&
      expectations.every(({ passed }) => passed) &&
      (expectations.length > 0 || unchecked.length === 0),
    ...(couldNotRun(ended) && { status: 'error', error: ended.error ?? '' }),
    turns: taken,
    actions: actions.length,
    blocks: actions.filter(({ blocked }) => blocked).length,
    tools: toolTally(actions),
    memory: statsOf(mind.memory),
    cost: runner.gateway.spending.toAgentUsage(),
    expectations,
    unchecked,
    findings,
    details,
    roundup,
  };
}
