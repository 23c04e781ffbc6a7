import type { Json, JsonObject } from '../../base/json.js';
import type { OutcomeEvent, RouteEvent } from '../../journal/events.js';
import type { Action, Percept } from '../../journal/percept.js';
import type { Message, ModelOptions, ToolSpec } from '../../models/model.js';
import type { Taint } from '../../plan/packet.js';
import type { RunResult } from '../../records/runs/result.js';
import type { Reply } from '../../replies/reply.js';
import type { Remembered } from '../../roles/actor/memory/memory.js';

/** One run, arranged by step. It is what `export` prints, and what the page shows. */
export type RunTrace = {
  name: string;
  plan: { file: string | null; text: string };
  input: Json;
  params: JsonObject;
  time: number;
  result: RunResult;
  topology: Topology;
  steps: TraceStep[];
  /** Each message stands here once. A call holds the index of its last message, and `previous` links back. */
  messages: (Message & { previous: number | null })[];
  settings: CallSettings[];
  /** Only in an export, if the run has files: the bytes of each in base64, by its hash. */
  files?: Record<string, string>;
  /** Only if it had one, and its agents ended: its image's digest, and what they left there. */
  environment?: { image: string | null; changed: string[]; diff: string; isWhole: boolean; running: string[] };
  /** Only in a scenario. */
  memory?: Remembered;
  /** Only for a record of an earlier version that today's rules do not reproduce: what it lacks. */
  missing?: string;
};

export type CallSettings = { model: string; options: ModelOptions; schema: JsonObject | null; tools: ToolSpec[] };

export type Topology = {
  entry: string[];
  agents: { name: string; role: string; activations: number }[];
  routes: { from: string; route: string; to: string; rejects: boolean; taken: number }[];
};

/** An activation; or, with its name in brackets, a percept or a stretch of a driver's work. */
export type TraceStep = {
  agent: string;
  activation: number;
  from: string | null;
  rejected: boolean;
  effects: TraceEffect[];
  actions: Action[];
  percept?: Percept;
  /** Absent if the run stopped within the step. */
  ending?: Pick<RouteEvent, 'verdict' | 'route' | 'to' | 'critique'> & { taints: Taint[] };
  output?: Json;
  /** All that it wrote on the way, if that is more than the output. */
  drafts?: Json[];
  details?: Json;
  /** What its role offers a page besides: a vote's voters, or a search's tree so far. */
  view?: Json;
  /** The round of the innermost loop that it is in, from 1. */
  round?: number;
  /** The activations of the plans that ran within it, at any depth. Their effects are among its own, below their keys. */
  inner?: InnerStep[];
};

/** `role` is absent if the run stopped within the step. */
export type InnerStep = Pick<
  TraceStep,
  'agent' | 'activation' | 'from' | 'rejected' | 'ending' | 'output' | 'details' | 'view'
> & {
  key: string;
  role?: string;
};

export type TraceEffect = Pick<
  OutcomeEvent,
  'key' | 'kind' | 'label' | 'time' | 'durationMs' | 'usage' | 'reused' | 'answeredBy'
> & {
  /** For a model's call: places in the trace's lists, and its seed. */
  call?: { message: number; settings: number; seed: number };
  /** What a program or an MCP server was given. */
  request?: Json;
  /** The words of a command. */
  command?: string[];
  /** The tries that failed before this outcome. */
  retries?: { error: string; delayMs: number }[];
  value?: Json;
  /** A person wrote this reply in the model's place. */
  written?: true;
  failure?: { reason: string; error: string };
};

/** The messages that a call sent, oldest first. */
export function sentIn({ messages }: Pick<RunTrace, 'messages'>, { call }: TraceEffect): Message[] {
  const sent: Message[] = [];
  for (let link = messages[call?.message ?? -1]; link; link = messages[link.previous ?? -1]) sent.push(link);
  return sent.reverse();
}

export function replyIn({ kind, value }: TraceEffect): Reply | undefined {
  return kind === 'model' ? (value as Reply | undefined) : undefined;
}
