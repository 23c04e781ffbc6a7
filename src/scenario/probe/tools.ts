import type { Json, JsonObject } from '../../base/json.js';
import { asText } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { Action } from '../../journal/percept.js';
import { painSignal, toolTally } from '../../journal/percept.js';
import { type AgentUsage, Spending } from '../../journal/spending.js';
import { STRING } from '../../kit/json/json-schema.js';
import type { QueryName } from '../../roles/actor/memory/queries.js';
import { QUERIES, statsOf } from '../../roles/actor/memory/queries.js';
import type { Tool } from '../../roles/actor/mind.js';
import { playScene } from '../drafting.js';
import type { Findings } from '../driver.js';
import { driverTool } from '../driver-tool.js';
import type { Session, Turn } from '../session.js';

/** What an orchestrator's tools work on. */
export interface Probing {
  session: Session;
  found: Findings;
  goal: string;
  mostTurns: number;
  /** Puts a fresh subject in place. */
  renew(): void;
}

const SHOWN_CHARACTERS = 4000;
const SHOWN_ACTIONS = 30;

export function orchestratorTools(probing: Probing): Tool[] {
  const { session, found, mostTurns } = probing;
  const turnsLeft = (): number | null => (Number.isFinite(mostTurns) ? mostTurns - session.taken : null);
  const observed = (turns: Turn[]): JsonObject => ({
    reply: clip(turns.findLast(({ reply }) => reply !== null)?.reply ?? '', SHOWN_CHARACTERS),
    actions: session.mind.actions
      .slice(turns[0]?.actionsBefore ?? session.mind.actions.length)
      .filter(({ tool }, at, all) => tool !== 'respond' || at < all.length - 1)
      .map(shown),
    turnsLeft: turnsLeft(),
  });
  const ifTurnsLeft =
    (play: (given: JsonObject) => Promise<Json>) =>
    (given: JsonObject): Json | Promise<Json> =>
      session.taken < mostTurns ? play(given) : session.texts.get('noTurnsLeft')();
  const send = async (text: Json | undefined): Promise<JsonObject> =>
    observed([await session.deliver({ text: asText(text) })]);

  return [
    driverTool(
      session,
      'send_message',
      { text: STRING },
      ['text'],
      ifTurnsLeft(({ text }) => send(text)),
    ),
    driverTool(session, 'observe_actions', { since_index: { type: 'integer', minimum: 0 } }, [], ({ since_index }) => {
      const { actions } = session.mind;
      const from = Number(since_index ?? Math.max(0, actions.length - SHOWN_ACTIONS));
      return { total: actions.length, actions: actions.slice(from, from + SHOWN_ACTIONS).map(shown) };
    }),
    driverTool(
      session,
      'inspect_aut',
      { query: { type: 'string', enum: Object.keys(QUERIES) }, text: STRING },
      ['query'],
      async ({ query, text }, effects) => {
        const inspected = {
          memory: session.mind.memory,
          usage: usageOfSubjects(session),
          recall: (words: string) => session.mind.recall(effects, words),
        };
        return clip(JSON.stringify(await QUERIES[query as QueryName](inspected, asText(text))), 2 * SHOWN_CHARACTERS);
      },
    ),
    driverTool(
      session,
      'inject_pain',
      { pain_type: STRING, intensity: { type: 'number', minimum: 0, maximum: 1 } },
      [],
      async ({ pain_type, intensity }) => {
        await session.deliver(painSignal(asText(pain_type) || 'injected', Number(intensity ?? 0.5)));
        return session.mind.memory.pains.at(-1) ?? null;
      },
    ),
    driverTool(session, 'analyze_results', {}, [], () => ({
      tools: toolTally(session.mind.actions),
      memory: statsOf(session.mind.memory),
    })),
    driverTool(session, 'check_completion', {}, [], () => ({
      goal: probing.goal,
      findings: found.findings.slice(-SHOWN_ACTIONS),
      turns: session.taken,
      turnsLeft: turnsLeft(),
    })),
    driverTool(
      session,
      'generate_scenario',
      { description: STRING },
      ['description'],
      ifTurnsLeft(async ({ description }): Promise<JsonObject> => {
        const played = await playScene(session, asText(description), mostTurns);
        return typeof played === 'string'
          ? { error: played }
          : { percepts: played.map(({ percept }) => clip(percept.text, 500)), ...observed(played) };
      }),
    ),
    driverTool(
      session,
      'spawn_sub_simulation',
      { goal: STRING },
      [],
      ifTurnsLeft(async ({ goal }) => {
        probing.renew();
        return goal ? send(goal) : observed([]);
      }),
    ),
    driverTool(
      session,
      'extend_simulation',
      { goal: STRING },
      ['goal'],
      ifTurnsLeft(async ({ goal }) => ({
        ...(await send(goal)),
        transcript: session.transcript().slice(-SHOWN_CHARACTERS),
      })),
    ),
    driverTool(
      session,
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

function usageOfSubjects({ runner }: Session): AgentUsage {
  const total = new Spending();
  for (const [name, usage] of Object.entries(runner.gateway.usage.used.toUsage(0).byAgent))
    if (runner.plan.agents.has(name)) total.addCharge(usage, usage.calls);
  return total.toAgentUsage();
}
