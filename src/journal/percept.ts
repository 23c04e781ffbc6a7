import type { JsonObject } from '../base/json.js';

export const SOURCES = ['cli', 'transcript', 'vision', 'comms', 'proprioception'] as const;

/** One thing that an agent senses. */
export type Percept = {
  source: (typeof SOURCES)[number];
  text: string;
  /** A step, or seconds on a virtual clock. */
  at: number;
  salience: number | null;
  novelty: number | null;
  /** For whoever reads the run. The agent never sees it. */
  metadata: JsonObject;
};

/** One use of a tool, or a reply, which is the tool `respond`. */
export type Action = {
  turn: number;
  agent: string;
  tool: string;
  arguments: JsonObject;
  output: string;
  success: boolean;
  blocked: boolean;
  /** Why it was blocked. */
  reason: string | null;
  /** A call that was not valid never ran. */
  invalid: 'unknown_tool' | 'bad_arguments' | null;
};

/** A reply, and a call that could not be parsed, are actions too. A loop numbers only its uses of tools. */
export function isToolUse({ tool, invalid }: Action): boolean {
  return tool !== '' && (tool !== 'respond' || invalid !== null);
}

const PAIN = 'pain_signal';

export function isPain({ source, text }: Pick<Percept, 'source' | 'text'>): boolean {
  return source === 'proprioception' && text.trim().toLowerCase() === PAIN;
}

export function painSignal(type: string, intensity: number): Pick<Percept, 'source' | 'text' | 'metadata'> {
  return { source: 'proprioception', text: PAIN, metadata: { pain_type: type, intensity } };
}

export function toolTally(actions: Action[]): Record<string, { calls: number; successes: number; blocks: number }> {
  const tools = new Map<string, ReturnType<typeof toolTally>[string]>();
  for (const { tool, success, blocked } of actions) {
    const { calls = 0, successes = 0, blocks = 0 } = tools.get(tool) ?? {};
    tools.set(tool, { calls: calls + 1, successes: successes + Number(success), blocks: blocks + Number(blocked) });
  }
  return Object.fromEntries(tools);
}
