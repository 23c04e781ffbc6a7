import type { Most } from '../compiler/bound.js';
import type { Scenario } from '../journal/events.js';
import type { Experience } from '../memory/memory.js';
import { toolTally } from '../memory/percept.js';
import { rememberedIn, statsOf } from '../memory/queries.js';
import { objectSchema } from '../roles/kit/json-schema.js';
import type { Plan } from '../runner/plan.js';
import type { RunResult, Session } from '../runner/result.js';
import type { Runner } from '../runner/runner.js';
import type { Roundup, ScenarioReport } from '../runner/scenario-report.js';
import type { Findings } from './driver.js';
import { driverOf } from './drivers.js';
import { savedScenarios } from './saving.js';
import { DRIVER_REPAIRS, Stage } from './stage.js';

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
  const toolCalls = [...plan.agents.values()].reduce(
    (sum, { name, behaviour }) => sum + (behaviour.toolCalls ?? 0) * (perTurn.byAgent[name]?.activations ?? 0),
    0,
  );
  const eachTurn = perTurn.calls + (plan.embedder ? 1 : 0) + (policy === 'ask_orchestrator' ? toolCalls : 0);
  const all = (eachTurn === 0 ? 0 : turns * eachTurn) + calls + (plan.drivers.has('roundup') ? 1 + DRIVER_REPAIRS : 0);
  return { activations: turns * perTurn.activations, calls: Math.min(all, plan.limits.max_calls ?? all) };
}

/** A scenario as one run: its driver, then its roundup, and its report however it ends. */
export function openSession(runner: Runner, scenario: Scenario, texts: Record<string, string>): Session {
  const stage = new Stage(runner, scenario, texts);
  const found: Findings = { expectations: [], findings: [...scenario.findings], details: {}, files: {} };
  let roundup: Roundup | null = null;
  return {
    async run() {
      for (const experience of scenario.memory as Experience[]) stage.mind.memory.add(experience);
      await driverOf(scenario)
        .drive(stage, scenario.config, found)
        .finally(() => stage.dropIdleSubjects());
      const model = runner.plan.drivers.get('roundup');
      // A latency is left out, since it would make the request differ from run to run.
      const expectations = JSON.stringify(found.expectations.filter(({ type }) => type !== 'response_latency_ms'));
      if (model)
        roundup = await stage.require<Roundup>(
          ROUNDUP,
          stage.texts.get('roundup')({ transcript: stage.transcript().slice(-ROUNDUP_CHARACTERS), expectations }),
          model,
        );
    },
    report: (result) => reportOf(stage, found, roundup, result),
    files() {
      const actions = stage.subjects.flatMap(({ mind }, at, all) =>
        mind.actions.map((action) => (all.length > 1 ? { subject: at + 1, ...action } : action)),
      );
      return {
        'actions.jsonl': actions.map((action) => `${JSON.stringify(action)}\n`).join(''),
        'memory.json': `${JSON.stringify(rememberedIn(stage.mind.memory), null, 1)}\n`,
        ...(scenario.driver !== 'script' && savedScenarios(stage, found.findings)),
        ...found.files,
      };
    },
  };
}

function reportOf(
  { scenario, mind, subjects, taken }: Stage,
  { expectations, findings, details }: Findings,
  roundup: Roundup | null,
  { status, usage }: Pick<RunResult, 'status' | 'usage'>,
): ScenarioReport {
  const actions = subjects.flatMap((subject) => subject.mind.actions);
  return {
    name: scenario.name,
    driver: scenario.driver,
    passed: status === 'completed' && expectations.every(({ passed }) => passed),
    turns: taken,
    actions: actions.length,
    blocks: actions.filter(({ blocked }) => blocked).length,
    tools: toolTally(actions),
    memory: statsOf(mind.memory),
    cost: {
      calls: usage.calls,
      inputTokens: usage.inputTokens,
      outputTokens: usage.outputTokens,
      costUsd: usage.costUsd,
    },
    expectations,
    findings,
    details,
    roundup,
  };
}
