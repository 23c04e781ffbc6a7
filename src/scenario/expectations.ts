import { Pattern } from '../base/pattern.js';
import { contains, oneLine, plural } from '../base/text.js';
import type { Action } from '../journal/percept.js';
import type { Memory } from '../roles/actor/memory/memory.js';
import { linkOf, toolName } from '../roles/actor/memory/queries.js';
import type { Turn } from './session.js';

/** What a subject did, for expectations to be held against. */
export interface Happened {
  turns: Turn[];
  actions: Action[];
  memory: Memory;
  judge(criterion: string): Promise<[boolean, string]>;
}

export type Params = Record<string, string | number | undefined>;
export type Expectation = { type: string; description: string | null; params: Record<string, string | number> };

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
const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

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

function recognition(
  { turns }: Happened,
  { min_collapse = 0.9, max_cross = 0.05, max_growth = 0.1 }: Params,
): [boolean, string] {
  const seen = turns.filter(({ concept }) => concept !== null);
  const labelled = seen.filter(({ percept }) => (percept.metadata.cluster ?? null) !== null);
  const pairsBy = (groupOf: (turn: Turn) => unknown): number => {
    const sizes = new Map<string, number>();
    for (const key of labelled.map((turn) => JSON.stringify(groupOf(turn)))) sizes.set(key, (sizes.get(key) ?? 0) + 1);
    return [...sizes.values()].reduce((pairs, size) => pairs + (size * (size - 1)) / 2, 0);
  };
  const sameCluster = pairsBy(({ percept }) => percept.metadata.cluster);
  if (sameCluster === 0) return [false, 'no two percepts have the same metadata.cluster'];
  const both = pairsBy(({ percept, concept }) => [percept.metadata.cluster, concept]);
  const collapse = both / sameCluster;
  const cross = (pairsBy(({ concept }) => concept) - both) / Math.max(1, pairsBy(() => 0) - sameCluster);
  const conceptsIn = (some: Turn[]): number => new Set(some.map(({ concept }) => concept)).size;
  const before = conceptsIn(seen.slice(0, Math.ceil(seen.length * 0.8)));
  const growth = (conceptsIn(seen) - before) / before;
  const holds = collapse >= Number(min_collapse) && cross <= Number(max_cross) && growth <= Number(max_growth);
  return [
    holds,
    `${percent(collapse)} of pairs in a cluster and ${percent(cross)} of other pairs share a concept; concepts grew by ${percent(growth)} in the last fifth`,
  ];
}
