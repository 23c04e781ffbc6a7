import { type Json, type JsonObject, tidy } from '../base/json.js';
import type { Module } from '../base/modules.js';
import type { Reply, ToolCall } from '../replies/reply.js';

export type { Reply, ToolCall };

export type Message = {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string;
  toolCalls?: (ToolCall & { id: string })[];
  /** For a tool's result: the call that it answers, and the tool. */
  toolCallId?: string;
  name?: string;
};

export type ToolSpec = { name: string; description: string; parameters: JsonObject };

/** The options that a model sees. */
export type ModelOptions = {
  temperature?: number;
  topP?: number;
  maxTokens: number;
  context?: number;
  stop?: string[];
  think?: boolean | string;
};

/** All that the rest of the program knows of a provider. */
export interface Provider {
  /** The prefix of its model strings, as in `openai:NAME`. */
  name: string;
  /** Where its models are served. Without this, they run in this process. */
  server?: Server;
  /** The options of a declaration that it cannot honour. */
  unsupported: string[];
  /** `(think …)` takes only a level, and not true or false. */
  needsThinkLevel?: boolean;
  /** A model's name is the path of a user's module. It is known by its source, and is handed the run's input. */
  isUserCode?: boolean;
  /** It does no inference, so it costs nothing. */
  isFake?: boolean;
  /** A client library is slow to load, so an adapter that needs one is imported here. */
  load(): Promise<Adapter>;
}

export interface Server {
  /** The environment variable that names the host, where the plan does not. */
  hostVariable: string;
  defaultHost: string;
  /** These complete a host that has no scheme and port, or no path. */
  defaultPort?: string;
  defaultPath?: string;
}

/** Soft limits on spending, in dollars. */
export type Budget = { request: number; hour: number; day: number; month: number };

/** A model as a plan declares it. */
export interface Model {
  provider: Provider;
  /** The provider's name for it; for a function model, the module's path. */
  name: string;
  options: ModelOptions;
  host?: string;
  apiKeyEnv?: string;
  timeoutS: number;
  retries: number;
  /** In dollars per million tokens. */
  price?: { input: number; output: number };
  /** Where calls go once a budget runs low. */
  fallback?: { model: Model; budget: Budget };
  module?: Module;
  /** A function that was handed to the library. */
  function?: FunctionModel;
}

/** A model as it is until a declaration says more. */
export function modelOf(provider: Provider, name = ''): Model {
  return { provider, name, options: { maxTokens: 2048 }, timeoutS: 600, retries: 0 };
}

const adapters = new Map<Provider, Promise<Adapter>>();

export function adapterOf({ provider }: Model): Promise<Adapter> {
  const adapter = adapters.get(provider) ?? provider.load();
  adapters.set(provider, adapter);
  return adapter;
}

/** What a function model is handed. */
export interface ModelRequest {
  messages: Message[];
  /** The JSON Schema that the reply must match, if any. */
  schema: JsonObject | null;
  tools: ToolSpec[];
  options: ModelOptions;
  seed: number;
  agent: string;
  activation: number;
  /** Counts from 0. */
  sample: number;
  input: Json;
}

export interface FunctionModelReply {
  text?: string;
  toolCalls?: ToolCall[];
  /** The text was cut off. */
  truncated?: boolean;
  /** The model declined, in these words. */
  refusal?: string;
  inputTokens?: number;
  outputTokens?: number;
}

export type FunctionModel = (
  request: ModelRequest,
) => string | FunctionModelReply | Promise<string | FunctionModelReply>;

export type Embedding = { vector: number[]; inputTokens: number };

export type Tokens = { inputTokens: number; outputTokens: number };

export interface Completion extends Tokens {
  reply: Reply;
}

export interface CallControl {
  signal: AbortSignal;
  /** Given only when somebody watches the text arrive. */
  onText?: ((text: string) => void) | undefined;
}

export type Identity = { digest: string; version: string; warning?: string };

/** Speaks to one provider. It passes the signal on, retries nothing, and throws a `ModelError` that names the cure. */
export interface Adapter {
  complete(model: Model, request: ModelRequest, control: CallControl): Promise<Completion>;
  embed?(model: Model, text: string, signal: AbortSignal): Promise<Embedding>;
  /** Checks that the model can be called, and says exactly which one it is. */
  identify?(model: Model, signal: AbortSignal): Promise<Identity>;
}

interface Failure {
  cause?: unknown;
  /** Another try may succeed, so `retries` apply. */
  retryable?: boolean;
  retryAfterMs?: number;
  /** Why the run fails, if it is not `model_error`. */
  reason?: 'context';
  /** What the server counted all the same. */
  tokens?: Tokens;
}

/** A call that failed, with a message that names the cause and the cure. */
export class ModelError extends Error {
  constructor(
    message: string,
    readonly failure: Failure = {},
  ) {
    super(message, { cause: failure.cause });
  }
}

export function costOf({ price }: Model, inputTokens: number, outputTokens: number): number {
  return price ? tidy((inputTokens * price.input + outputTokens * price.output) / 1e6) : 0;
}

export function isCount(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0;
}

export function modelString({ provider, name }: Model): string {
  return name === '' ? provider.name : `${provider.name}:${name}`;
}

/** Two hosts may have different models of one name. */
export function placeOfModel(model: Model): string {
  return model.host === undefined ? modelString(model) : `${modelString(model)} at ${model.host}`;
}

/** The choice of a fallback depends on all that was spent before it, so such calls must go one at a time. */
export function jobsFor(models: Model[], jobs = 1): number {
  return models.some(({ fallback }) => fallback) ? 1 : jobs;
}
