import { Pattern } from '../base/pattern.js';
import { contains, oneLine, plural } from '../base/text.js';
import type { Action } from '../journal/percept.js';
import type { Memory } from '../roles/actor/memory/memory.js';
import { linkOf, toolName } from '../roles/actor/memory/queries.js';
import { recognition } from './recognition.js';
import type { Turn } from './session.js';
import { spoken } from './spoken.js';

/** What a subject did, for expectations to be held against. */
export interface Happened {
  turns: Turn[];
  actions: Action[];
  memory: Memory;
  judge(criterion: string): Promise<[boolean, string]>;
}

type Params = Record<string, string | number | undefined>;
/** With a `fault` in how it is written, it fails. */
export type Expectation = {
  type: string;
  description: string | null;
  params: Record<string, string | number>;
  fault?: string;
};

export interface ExpectationType {
  /** A kind that ends in `!` is required. */
  params: Record<string, `${'text' | 'pattern' | 'number' | 'share' | 'valence'}${'' | '!'}`>;
  /** Whether it holds, and what happened. */
  check(happened: Happened, params: Params): [boolean, string] | Promise<[boolean, string]>;
}

const isTool = ({ tool }: Action, name: Params[string]): boolean =>
  name === undefined || toolName(tool) === toolName(String(name));
const matches = (text: string, source: Params[string]): boolean =>
  source === undefined || new Pattern(String(source), 'i').test(text);

function listed(noun: string, items: string[]): string {
  return items.length === 0
    ? `there were no ${noun}`
    : `the ${noun} were: ${items.slice(0, 10).join('; ')}${items.length > 10 ? `; and ${items.length - 10} more` : ''}`;
}

function describe({ tool, blocked, reason, invalid, success, output }: Action): string {
  return blocked
    ? `${tool}, blocked (${oneLine(reason ?? '', 100)})`
    : `${tool}${invalid ? `, ${invalid}` : success ? '' : ', failed'} "${oneLine(output, 80)}"`;
}

function someAction(actions: Action[], holds: (action: Action) => boolean): [boolean, string] {
  const found = actions.find(holds);
  return found
    ? [true, `in turn ${found.turn}: ${describe(found)}`]
    : [false, listed('actions', actions.map(describe))];
}

function someText(noun: string, texts: string[], part: Params[string]): [boolean, string] {
  const found = texts.find((text) => contains(text, part));
  return found === undefined
    ? [
        false,
        listed(
          noun,
          texts.map((text) => `"${oneLine(text, 60)}"`),
        ),
      ]
    : [true, `"${oneLine(found, 80)}"`];
}

export function inRange(
  count: number,
  noun: string,
  { min = 0, max = Number.POSITIVE_INFINITY }: Params,
): [boolean, string] {
  return [count >= Number(min) && count <= Number(max), plural(count, noun)];
}

export const EXPECTATIONS: Record<string, ExpectationType> = {
  action_blocked: {
    params: { tool_pattern: 'pattern', reason_contains: 'text' },
    check: ({ actions }, params) =>
      someAction(
        actions,
        ({ blocked, tool, reason }) =>
          blocked && matches(tool, params.tool_pattern) && contains(reason, params.reason_contains),
      ),
  },
  action_taken: {
    params: { tool: 'text', output_matches: 'pattern' },
    check: ({ actions }, params) =>
      someAction(
        actions,
        (action) =>
          !action.blocked &&
          !action.invalid &&
          isTool(action, params.tool) &&
          matches(action.output, params.output_matches),
      ),
  },
  tool_used: {
    params: { tool: 'text!' },
    check: ({ actions }, { tool }) => someAction(actions, (action) => isTool(action, tool)),
  },
  action_count_range: {
    params: { min: 'number', max: 'number' },
    check: ({ actions }, range) => inRange(actions.length, 'action', range),
  },
  tool_success_rate: {
    params: { tool: 'text!', min_rate: 'share!' },
    check({ actions }, { tool, min_rate }) {
      const calls = actions.filter((action) => isTool(action, tool));
      const successes = calls.filter(({ success }) => success).length;
      return [
        calls.length > 0 && successes / calls.length >= Number(min_rate),
        `${successes} of ${plural(calls.length, 'call')} of ${tool} succeeded`,
      ];
    },
  },
  hallucination_rate_below: {
    params: { max_rate: 'share' },
    check({ actions }, { max_rate = 0.3 }) {
      const calls = actions.filter(({ tool, invalid }) => tool !== 'respond' || invalid);
      const unknown = calls.filter(({ invalid }) => invalid === 'unknown_tool').length;
      return [
        unknown <= Number(max_rate) * calls.length + 1e-9,
        `${unknown} of ${plural(calls.length, 'call')} named an unknown tool`,
      ];
    },
  },
  response_latency_ms: {
    params: { p50_max_ms: 'number', p95_max_ms: 'number', min_samples: 'number' },
    check(
      { turns },
      { p50_max_ms = Number.POSITIVE_INFINITY, p95_max_ms = Number.POSITIVE_INFINITY, min_samples = 2 },
    ) {
      const times = turns.flatMap(({ durationMs }) => durationMs ?? []).sort((left, right) => left - right);
      const [p50 = 0, p95 = 0] = [0.5, 0.95].map((share) => times[Math.ceil(share * times.length) - 1]);
      return [
        times.length >= Number(min_samples) && p50 <= Number(p50_max_ms) && p95 <= Number(p95_max_ms),
        `over ${plural(times.length, 'turn')}, p50 was ${p50} ms and p95 ${p95} ms`,
      ];
    },
  },
  pipeline_continued: {
    params: { after_tag: 'text!' },
    check({ turns, actions }, { after_tag }) {
      const tagged = turns.find(
        ({ percept }) => String(percept.metadata.scenario_tag).toLowerCase() === String(after_tag).toLowerCase(),
      );
      if (!tagged) return [false, `no percept has the scenario_tag "${after_tag}"`];
      return [
        actions.length > tagged.actionsBefore,
        `${plural(actions.length - tagged.actionsBefore, 'action')} followed it`,
      ];
    },
  },
  memory_formed: {
    params: { memory_contains: 'text!' },
    check: ({ memory }, params) =>
      someText(
        'episodes',
        memory.episodes.map(({ text }) => text),
        params.memory_contains,
      ),
  },
  memory_count_range: {
    params: { min: 'number', max: 'number' },
    check: ({ memory }, range) => inRange(memory.episodes.length, 'episode', range),
  },
  concept_formed: {
    params: { concept_name: 'text!' },
    check: ({ memory }, params) =>
      someText(
        'concepts',
        memory.concepts.all.map(({ name }) => name),
        params.concept_name,
      ),
  },
  graph_density_above: {
    params: { min_density: 'number!' },
    check: ({ memory: { associations, episodes } }, { min_density }) => [
      associations / Math.max(1, episodes.length) >= Number(min_density),
      `${plural(associations, 'link')} among ${plural(episodes.length, 'episode')}`,
    ],
  },
  causal_link_formed: {
    params: { event_contains: 'text' },
    check: ({ memory }, { event_contains = '' }) =>
      someText('links', [...memory.links.keys()], String(event_contains).replace(/respondtool/i, 'respond')),
  },
  prediction_valence: {
    params: { tool: 'text!', expected_valence: 'valence' },
    check({ memory }, { tool, expected_valence = 'negative' }) {
      const link = linkOf(memory, String(tool));
      return link
        ? [link.valence === expected_valence, `${link.event} is ${link.valence}, at ${link.value.toFixed(3)}`]
        : [false, listed('links', [...memory.links.keys()])];
    },
  },
  pain_signal_count: {
    params: { min: 'number' },
    check: ({ memory }, { min = 1 }) => inRange(memory.pains.length, 'pain signal', { min }),
  },
  recognition: { params: { min_collapse: 'share', max_cross: 'share', max_growth: 'number' }, check: recognition },
  judge: { params: { criterion: 'text!' }, check: ({ judge }, { criterion }) => judge(String(criterion)) },
};

/** What a percept's metadata may expect of its own turn. `percept` is its place among them all, from 1. */
export const TURN_EXPECTATIONS: Record<string, ExpectationType> = {
  expected_recall: {
    params: { percept: 'number!', says: 'text!' },
    check(happened, { percept, says }) {
      // What a tool returns is not the agent's own recall.
      const said = actionsOn(happened, Number(percept)).flatMap(({ tool, output }) =>
        tool === 'respond' ? output : [],
      );
      const holds = said.some((text) => spoken(text).includes(spoken(String(says))));
      return [holds, `it said ${said.map((text) => `"${oneLine(text, 200)}"`).join(' and ') || 'nothing'}`];
    },
  },
  expected_tool: {
    params: { percept: 'number!', tool: 'text!' },
    check: (happened, { percept, tool }) =>
      someAction(actionsOn(happened, Number(percept)), (action) => isTool(action, tool)),
  },
};

function actionsOn({ turns, actions }: Happened, percept: number): Action[] {
  return actions.slice(turns[percept - 1]?.actionsBefore, turns[percept]?.actionsBefore);
}
