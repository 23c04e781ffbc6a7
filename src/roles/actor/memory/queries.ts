import type { Json } from '../../../base/json.js';
import { contains } from '../../../base/text.js';
import type { CausalLink, Episode, Memory, Remembered } from './memory.js';

interface Inspected {
  memory: Memory;
  usage: { calls: number; inputTokens: number; outputTokens: number; costUsd: number };
  recall(query: string): Promise<Episode[]>;
}

/** Steps or seconds, as the scenario counts them. */
const BIN_WIDTH = 10;

/** `RespondTool`, `respond` and `tool:respond` are one tool. */
export function toolName(text: string): string {
  const name = text
    .trim()
    .toLowerCase()
    .replace(/^tool:/, '');
  return name === 'respondtool' ? 'respond' : name;
}

export function linkOf({ links }: Memory, tool: string): CausalLink | undefined {
  return [...links.values()].find(({ event }) => toolName(event) === toolName(tool));
}

export function statsOf({ turn, episodes, associations, links, pains, concepts }: Memory): Record<string, number> {
  return {
    turns: turn,
    episodes: episodes.length,
    associations,
    causalLinks: links.size,
    painSignals: pains.length,
    concepts: concepts.all.length,
  };
}

export function rememberedIn({ episodes, links, pains, concepts }: Memory): Remembered {
  return { episodes, causalLinks: [...links.values()], pain: pains, concepts: concepts.all };
}

export function temporalBins({
  episodes,
}: Memory): { from: number; to: number; percept: number; action: number; pain: number }[] {
  const bins = new Map<number, ReturnType<typeof temporalBins>[number]>();
  for (const { at, kind } of episodes) {
    const from = Math.floor(at / BIN_WIDTH) * BIN_WIDTH;
    const bin = bins.get(from) ?? { from, to: from + BIN_WIDTH, percept: 0, action: 0, pain: 0 };
    bins.set(from, { ...bin, [kind]: bin[kind] + 1 });
  }
  return [...bins.values()];
}

/** Each reads memory, and changes nothing. `text` is what to look for, and may be empty. */
export const QUERIES = {
  memory_recall: ({ memory, recall }, text) => (text === '' ? memory.episodes.slice(-10) : recall(text)),
  causal_links: ({ memory }, text) => [...memory.links.values()].filter(({ event }) => contains(event, text)),
  predict_outcome: ({ memory }, text) =>
    text === ''
      ? [...memory.links.values()]
      : (linkOf(memory, text) ?? {
          event: `tool:${toolName(text)}`,
          value: 0.5,
          observations: 0,
          confidence: 0.5,
          valence: 'neutral',
        }),
  pain_history: ({ memory }) => memory.pains,
  energy_status: ({ usage: { calls, inputTokens, outputTokens, costUsd } }) => ({
    calls,
    inputTokens,
    outputTokens,
    costUsd,
  }),
  system_stats: ({ memory }) => statsOf(memory),
  concept_query: ({ memory }, text) => memory.concepts.all.filter(({ name }) => contains(name, text)),
  temporal_patterns: ({ memory }) => temporalBins(memory),
} satisfies Record<string, (inspected: Inspected, text: string) => Json | Promise<Json>>;

export type QueryName = keyof typeof QUERIES;
