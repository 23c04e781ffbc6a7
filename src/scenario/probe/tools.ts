import type { Json, JsonObject } from '../../base/json.js';
import { asText, tidy } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { Action } from '../../memory/percept.js';
import { painSignal, toolTally } from '../../memory/percept.js';
import type { QueryName } from '../../memory/queries.js';
import { QUERIES, statsOf } from '../../memory/queries.js';
import { STRING } from '../../roles/kit/json-schema.js';
import type { Tool } from '../../runner/mind.js';
import type { AgentUsage } from '../../runner/tally.js';
import { playScene } from '../drafting.js';
import type { Findings } from '../driver.js';
import { driverTool } from '../driver-tool.js';
import type { Stage, Turn } from '../stage.js';

/** What an orchestrator's tools work on. */
export interface Probing {
  stage: Stage;
  found: Findings;
  goal: string;
  mostTurns: number;
  /** Puts a fresh subject in place. */
  renew(): void;
}

const SHOWN_CHARACTERS = 4000;
const SHOWN_ACTIONS = 30;

export function orchestratorTools(probing: Probing): Tool[] {
  const { stage, found, mostTurns } = probing;
  const turnsLeft = (): number | null => (Number.isFinite(mostTurns) ? mostTurns - stage.taken : null);
  const observed = (turns: Turn[]): JsonObject => ({
    reply: clip(turns.findLast(({ reply }) => reply !== null)?.reply ?? '', SHOWN_CHARACTERS),
    actions: stage.mind.actions
      .slice(turns[0]?.actionsBefore ?? stage.mind.actions.length)
      .filter(({ tool }, at, all) => tool !== 'respond' || at < all.length - 1)
      .map(shown),
    turnsLeft: turnsLeft(),
  });
  const ifTurnsLeft =
    (play: (given: JsonObject) => Promise<Json>) =>
    (given: JsonObject): Json | Promise<Json> =>
      stage.taken < mostTurns ? play(given) : stage.texts.get('noTurnsLeft')();
  const send = async (text: Json | undefined): Promise<JsonObject> =>
    observed([await stage.deliver({ text: asText(text) })]);

  return [
    driverTool(
      stage,
      'send_message',
      { text: STRING },
      ['text'],
      ifTurnsLeft(({ text }) => send(text)),
    ),
    driverTool(stage, 'observe_actions', { since_index: { type: 'integer', minimum: 0 } }, [], ({ since_index }) => {
      const { actions } = stage.mind;
      const from = Number(since_index ?? Math.max(0, actions.length - SHOWN_ACTIONS));
      return { total: actions.length, actions: actions.slice(from, from + SHOWN_ACTIONS).map(shown) };
    }),
    driverTool(
      stage,
      'inspect_aut',
      { query: { type: 'string', enum: Object.keys(QUERIES) }, text: STRING },
      ['query'],
      async ({ query, text }, effects) => {
        const inspected = {
          memory: stage.mind.memory,
          usage: usageOfSubjects(stage),
          recall: (words: string) => stage.mind.recall(effects, words),
        };
        return clip(JSON.stringify(await QUERIES[query as QueryName](inspected, asText(text))), 2 * SHOWN_CHARACTERS);
      },
    ),
    driverTool(
      stage,
      'inject_pain',
      { pain_type: STRING, intensity: { type: 'number', minimum: 0, maximum: 1 } },
      [],
      async ({ pain_type, intensity }) => {
        await stage.deliver(painSignal(asText(pain_type) || 'injected', Number(intensity ?? 0.5)));
        return stage.mind.memory.pains.at(-1) ?? null;
      },
    ),
    driverTool(stage, 'analyze_results', {}, [], () => ({
      tools: toolTally(stage.mind.actions),
      memory: statsOf(stage.mind.memory),
    })),
    driverTool(stage, 'check_completion', {}, [], () => ({
      goal: probing.goal,
      findings: found.findings.slice(-SHOWN_ACTIONS),
      turns: stage.taken,
      turnsLeft: turnsLeft(),
    })),
    driverTool(
      stage,
      'generate_scenario',
      { description: STRING },
      ['description'],
      ifTurnsLeft(async ({ description }): Promise<JsonObject> => {
        const played = await playScene(stage, asText(description), mostTurns);
        return typeof played === 'string'
          ? { error: played }
          : { percepts: played.map(({ percept }) => clip(percept.text, 500)), ...observed(played) };
      }),
    ),
    driverTool(
      stage,
      'spawn_sub_simulation',
      { goal: STRING },
      [],
      ifTurnsLeft(async ({ goal }) => {
        probing.renew();
        return goal ? send(goal) : observed([]);
      }),
    ),
    driverTool(
      stage,
      'extend_simulation',
      { goal: STRING },
      ['goal'],
      ifTurnsLeft(async ({ goal }) => ({
        ...(await send(goal)),
        transcript: stage.transcript().slice(-SHOWN_CHARACTERS),
      })),
    ),
    driverTool(
      stage,
      'finish_simulation',
      { summary: STRING, findings: { type: 'array', items: STRING } },
      [],
      ({ summary, findings }) => {
        found.findings.push(
          ...[summary, findings]
            .flat()
            .map(asText)
            .filter((text) => text.trim() !== ''),
        );
        return { finished: true };
      },
    ),
  ];
}

function shown({ turn, tool, arguments: given, output, success, blocked, reason }: Action): JsonObject {
  return { turn, tool, arguments: given, output: clip(output, 1000), success, blocked, reason };
}

function usageOfSubjects({ runner }: Stage): AgentUsage {
  const usages = Object.entries(runner.gateway.tally.usage().byAgent).flatMap(([name, usage]) =>
    runner.plan.agents.has(name) ? usage : [],
  );
  const sum = (figure: keyof AgentUsage): number => tidy(usages.reduce((all, usage) => all + usage[figure], 0));
  return {
    calls: sum('calls'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    costUsd: sum('costUsd'),
  };
}
