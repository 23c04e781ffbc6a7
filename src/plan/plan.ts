import type { Json, JsonObject } from '../base/json.js';
import type { Module } from '../base/modules.js';
import type { Effects } from '../effects/effects.js';
import type { McpServer } from '../effects/mcp/mcp-server.js';
import type { Percept } from '../journal/percept.js';
import type { Model } from '../models/model.js';
import type { ModelSwaps } from '../models/swap.js';
import type { EnvironmentRequest, OwnScript } from '../sandbox/environment/spec.js';
import type { Place } from '../syntax/form.js';
import type { Limits } from './limits.js';
import type { Packet, Taint } from './packet.js';

/** A plan that the compiler has checked. */
export interface Plan {
  agents: Map<string, Agent>;
  entry: string[];
  /** The author whose latest packet is the run's output. */
  result: string | undefined;
  limits: Limits;
  /** For an inner plan whose `max_iterations` is the run's, which a resume may raise: the most that inner plans allow. */
  innerIterations?: number;
  /** Its cap on money as an inner plan. That is only a declared one, or the default would undercut a higher one of the run's. */
  innerCostUsd: number;
  /** `(on-limit finish)`: once its calls or tokens are spent, the run goes on with what it has. */
  finishesOnLimit: boolean;
  params: JsonObject;
  models: Model[];
  needs: Needs;
  environment: DeclaredEnvironment | undefined;
  /** The models of a scenario's `driver`, which is the first agent's unless one is given, and of its `roundup`. */
  drivers: Map<string, Model>;
  swaps: ModelSwaps;
  embedder: { model: Model; threshold: number } | undefined;
}

/** The `(environment …)` of a plan, or of its study. */
export interface DeclaredEnvironment {
  text: string;
  /** Where its paths start. */
  folder: string;
  /** Throws a `Stop` if a template fails on this input. */
  describe(input: Json): EnvironmentRequest;
}

/** What has to be made ready outside before a run. */
export interface Needs {
  sandbox: boolean;
  /** What its commands start in the sandbox, as far as that is known before they run. */
  programs: { name: string; mounted: string[] }[];
  /** The folders that its commands see. */
  mounts: string[];
  /** Of those, what the agents see in the environment, and what only critics and scorers see there. */
  environmentMounts: string[];
  apartMounts: string[];
  /** Each gives the whole paths that such a command copies, and throws a `Stop` if the context is not enough to tell. */
  apartCopies: ((context: JsonObject) => string[])[];
  /** The same for the script that it starts. `owner` is the scorer or the critic. */
  apartScripts: { owner: string; find(context: JsonObject): OwnScript | undefined }[];
  actsInEnvironment: boolean;
  /** The folders from which its programs and its MCP commands run, outside the sandbox. */
  programFolders: string[];
  serverFolders: string[];
  archives: string[];
  hooks: Module[];
  servers: { server: McpServer; place: Place }[];
  /** All that it starts, in the sandbox or outside. */
  commands: PlanCode[];
}

/** Something that a plan executes. */
export interface PlanCode {
  kind: 'hook' | 'function model' | 'program' | 'mcp command' | 'command' | 'tool command' | 'environment';
  /** A module's path, a command's words as the plan has them, or a tool's name. */
  text: string;
  /** Those of its `(env …)`. */
  variables: string[];
}

export interface Agent {
  name: string;
  /** Its place among the declarations. */
  index: number;
  role: string;
  routes: Map<string, string[]>;
  waitFor: string[];
  /** The number of hops from the entry. Among waiting joins the nearest goes first, unless `downstream` decides. */
  distance: number;
  /** For a join, the agents that it can reach without going back. */
  downstream: ReadonlySet<string>;
  behaviour: Behaviour;
}

/** All that the compiler and the runner know of an agent's role. */
export interface Behaviour {
  /** Whether it makes a packet, judges the one delivered, or relays packets in counted rounds. */
  handles: 'makes' | 'judges' | 'relays';
  /** What a judging role does with an empty delivery. If this is unset, it needs a packet. */
  whenEmpty?: 'makes' | 'goes on';
  /** Every way in which an activation can end. */
  moves: Move[];
  /** The most model calls in one activation. */
  calls: number;
  toolCalls?: number;
  /** The calls with which it begins, where the plan alone tells what they ask: one for each of `count` samples. */
  firstCalls?: { id: string; count: number };
  /** For a role that makes the same number of independent tries at one task every time: how many. */
  samples?: number;
  /** For a vote: the most answers that it may read in one output, if that is more than one. */
  readings?: number;
  /** For a role that notes its own drafts: the most in one activation. */
  drafts?: number;
  /** The fields whose text asks for its output. One of them should show it the critique of a rejection. */
  promptFields?: string[];
  /** It hands the whole input to something whose prompts are not among its templates. */
  passesInputOn?: boolean;
  /** Set if a plan may have only one agent of this role. It is the advice in the error for a second one. */
  cureForSecond?: string;
  /** In the inbox, a join's own names come first, in their order. */
  activate(context: Context, effects: Effects, inbox: readonly Packet[]): Promise<Outcome>;
}

/** The route of an agent that has no choice to make. */
export const ONWARD = 'send-to';

/** One way in which an activation can end. */
export interface Move {
  verdict: string;
  route?: string;
  /** The packet goes as a rejection. */
  rejects?: boolean;
  /** The route starts another round or try, though the packet is not rejected. */
  repeats?: boolean;
  taint?: string;
  /** The run ends here. */
  stops?: boolean;
  /** The move that is made in place of this one, when this one would be made `count` times in a row. */
  limit?: { count: number; instead: Move };
}

/** What an agent has made. With several tries, each field is a list. */
export interface Made {
  output: Json;
  /** The model's reply that the output comes from. */
  source?: Json;
  /** What the run's result says of it besides. */
  details?: Json;
}

/** Its `output` counts only if the agent makes a packet. */
export interface Outcome extends Partial<Made> {
  move: Move;
  critique?: string | null;
}

/** What templates and hooks see. */
export type Context = {
  /** The run's input, or null. */
  input: Json;
  params: JsonObject;
  /** The inbox: each author's latest output. */
  from: JsonObject;
  /** All that came from each author, oldest first. Under the agent's own name, its earlier outputs. */
  all: Record<string, Json[]>;
  /** The model's reply behind each output in `from`, with any `logprobs`, or null. */
  replies: JsonObject;
  /** What each agent that has acted last reported, such as a vote's tally. */
  details: JsonObject;
  /** The output being judged, revised or sent back. */
  draft: Json;
  critique: string | null;
  /** Which activation of this agent this is, from 1. */
  activation: number;
  taints: Taint[];
  /** In a sweep, the row's gold for an agent that is an oracle. Null for any other. */
  gold: Json;
  /** In a scenario, what started this turn. Else null. */
  percept: Omit<Percept, 'metadata'> | null;
};
