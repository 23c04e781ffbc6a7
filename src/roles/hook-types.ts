import type { Json, JsonObject } from '../base/json.js';
import type { Trace } from '../effects/kinds/archive.js';
import type { HookTools } from '../effects/kinds/hook.js';
import type { Verdict } from '../kit/json/verdict.js';
import type { GivenPart } from '../kit/prompt-parts.js';
import type { Message } from '../models/model.js';
import type { Context } from '../plan/plan.js';
import type { SimulationStep } from './simulation/assess.js';

/** What every hook is handed. `Known` narrows what you know more of, such as `{ input: string }`. */
export type HookContext<Known = unknown> = Omit<Context, keyof Known> & HookTools & Known;

type HookFunction<Value, Known, Added = unknown> = (
  context: HookContext<Known> & Omit<Added, keyof Known>,
) => Value | Promise<Value>;

/** For `prompt-file`. */
export type PromptHook<Known = unknown> = HookFunction<
  string | (Omit<Message, 'parts'> & { parts?: GivenPart[] })[],
  Known
>;
/** For `system-file`. */
export type SystemHook<Known = unknown> = HookFunction<string, Known>;
/** For `compute-file`. */
export type ComputeHook<Known = unknown> = HookFunction<Json, Known>;
/** For `self-critic-file`. */
export type SelfCriticHook<Known = unknown> = HookFunction<Verdict<'ok' | 'revise'>, Known>;
/** For `revision-file`. */
export type RevisionHook<Known = unknown> = HookFunction<Json, Known>;
/** For a critic's `parse-file`. `reply` is the model's text, if the critic has a prompt. */
export type CriticHook<Known = unknown> = HookFunction<Verdict<'ok' | 'fail'>, Known, { reply?: string }>;
/** For a chief's `parse-file`. */
export type ChiefHook<Known = unknown> = HookFunction<Verdict<'ok' | 'fail' | 'stop'>, Known, { reply?: string }>;
/** For `steps-file`. */
export type StepsHook<Known = unknown> = HookFunction<SimulationStep[], Known>;
/** For `for-each-file`. */
export type ForEachHook<Known = unknown> = HookFunction<Json[], Known>;
/** For a vote's `extract-file`. It gets one output as `draft`, and null is an abstention. */
export type ExtractHook<Known = unknown> = HookFunction<Json, Known>;
/** For a router's `parse-file`. It returns a label. */
export type RouterHook<Known = unknown> = HookFunction<string, Known, { reply?: string }>;

/** What a search adds to the context. */
type Searching = { steps: Json[]; failures: string[]; files: Record<string, string>; precedents: Trace[] };

/** For `propose-file`. With a workspace, each step is `{summary, edits: [{path, content}]}`. */
export type ProposeHook<Known = unknown> = HookFunction<Json[], Known, Searching>;
/** For `verify-file`. */
export type VerifyHook<Known = unknown> = HookFunction<Verdict<'ok' | 'fail'>, Known, Searching>;
/** For a search's `score-file`. */
export type SearchScoreHook<Known = unknown> = HookFunction<number, Known, Searching>;
/** For `goal-file`. */
export type GoalHook<Known = unknown> = HookFunction<boolean, Known, Searching>;

/** For a tool's `file`. Without `state`, the state stays as it is. */
export type ToolHook<Arguments = JsonObject, State = Json> = (
  call: { arguments: Arguments; state: State } & Pick<Context, 'input' | 'params'> & HookTools,
) => ToolReturned<State> | Promise<ToolReturned<State>>;

type ToolReturned<State> = { output: Json; state?: State; success?: boolean };
