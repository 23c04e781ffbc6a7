import type { Json, JsonObject } from '../base/json.js';
import type { Module } from '../base/modules.js';
import type { Message } from '../journal/message.js';
import type { TokenLogprobs } from '../replies/logprobs.js';
import type { Reply, ToolCall } from '../replies/reply.js';
import type { Arrival } from './cost/arrival.js';
import type { Tokens } from './cost/tokens.js';
import type { Identity } from './identity.js';

export type { Message, Reply, Tokens, ToolCall };

export type ToolSpec = { name: string; description: string; parameters: JsonObject };

/** The options that a model sees. */
export type ModelOptions = {
  temperature?: number;
  topP?: number;
  /** These five come only from a program's request. */
  topK?: number;
  frequencyPenalty?: number;
  presencePenalty?: number;
  toolChoice?: 'required';
  dimensions?: number;
  maxTokens: number;
  context?: number;
  stop?: string[];
  think?: boolean | string;
  /** How many of the likeliest tokens are recorded at each place of a reply. */
  logprobs?: number;
  /** The prompt is sent without a chat template. */
  raw?: boolean;
  /** Fields to leave out of the request, and to merge into it. */
  omit?: string[];
  body?: JsonObject;
  jsonMode?: 'strict' | 'schema' | 'object' | 'prompt';
  toolMode?: 'native' | 'json';
  maxTokensField?: string;
};

/** All that the rest of the program knows of a provider. */
export interface Provider {
  /** The prefix of its model strings, as in `openai:NAME`. */
  name: string;
  /** Where its models are served. Without this, they run in this process. */
  server?: Server;
  /** The options of a declaration that it cannot honour, and of a program's: `top-k`, `penalties`, `tool-choice`. */
  unsupported: string[];
  /** Its API has a field for who speaks in a message. */
  takesNames?: boolean;
  /** `(think …)` takes only a level, and not true or false. */
  needsThinkLevel?: boolean;
  /** Its server may say that a model takes no tools, which are then described in the prompt. */
  mayLackTools?: boolean;
  /** A model's name is the path of a user's module. It is known by its source, and is handed the run's input. */
  isUserCode?: boolean;
  /** It does no inference, so it costs nothing. */
  isFake?: boolean;
  /** Whether a model is served elsewhere, even by a server on this machine. */
  isHosted?(name: string): boolean;
  /** Any name may be given to its local weights, so a name says nothing of a price. */
  servesOwnWeights?: boolean;
  /** Its name in the list of prices. Without one, the host says whose prices apply. */
  priceId?: string;
  /** The service's own name for a model, where that is not the whole of ours. */
  serverNameOf?(name: string): string;
  /** For a prefix that covers several services: the one that a model's name picks, or why it picks none. */
  serviceFor?(name: string): Provider | string;
  /** A client library is slow to load, so an adapter that needs one is imported here. */
  load(): Promise<Adapter>;
}

export interface Server {
  /** The environment variable that names the host, where the plan does not. */
  hostVariable: string;
  /** Absent where only the provider's own package knows it. */
  defaultHost?: string;
  /** The variables from which that package makes the host. */
  packageVariables?: string[];
  keyVariable: string;
  /** Whether that key is sent unasked. Without this, it always is. */
  takesKey?(name: string, host: string): boolean;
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
  /** `maxTokens` is the plan's own, and not the default. */
  declaresMaxTokens?: boolean;
  /** `think` is a program's wish, meant for the model that it named, so one that cannot think does without. */
  mayIgnoreThink?: boolean;
  /** `context` is not the plan's own, so a model with a smaller one uses that. */
  mayLowerContext?: boolean;
  host?: string;
  apiKeyEnv?: string;
  /** The variable that holds each header's value. */
  headers?: Record<string, string>;
  /** The finish reasons, beyond those that are known, with which a reply is whole. */
  acceptedFinishes?: string[];
  timeoutS: number;
  /** Only if the plan declares it. */
  retries?: number;
  /** How long a request that is turned away may wait. */
  patienceS: number;
  rate?: { requestsPerMinute?: number; tokensPerMinute?: number };
  /** In dollars per million tokens. */
  price?: { input: number; output: number };
  /** Where calls go once a budget runs low. */
  fallback?: { model: Model; budget: Budget };
  module?: Module;
  /** What was handed to the library. */
  function?: GivenModel;
}

/** A model as it is until a declaration says more. */
export function modelOf(provider: Provider, name = ''): Model {
  return { provider, name, options: { maxTokens: 2048 }, timeoutS: 600, patienceS: 600 };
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
  /** Each token of the text, if `options.logprobs` asks for that. */
  logprobs?: TokenLogprobs[];
  /** As a service gave it, like `stop` or `length`. */
  finishReason?: string;
  inputTokens?: number;
  outputTokens?: number;
}

export type FunctionModel = (
  request: ModelRequest,
) => string | FunctionModelReply | Promise<string | FunctionModelReply>;

/** A language model of the AI SDK, as far as it has to be known outside its adapter. */
export interface SdkModel {
  specificationVersion: string;
  doGenerate(options: never): unknown;
}

export type GivenModel = FunctionModel | SdkModel;

export function isSdkModel(value: unknown): value is SdkModel {
  return typeof (value as Partial<SdkModel> | null | undefined)?.doGenerate === 'function';
}

export type Embedding = { vector: number[]; inputTokens: number; warnings?: string[]; unreported?: true };

export interface Completion extends Tokens {
  reply: Reply;
  /** The server's own name for the model that answered. */
  version?: string;
  warnings?: string[];
  /** A function model gave no counts. */
  unreported?: true;
}

export interface CallControl {
  signal: AbortSignal;
  /** An adapter tells it what has come, so that a try can be charged if its reply is lost. */
  arrival?: Arrival;
  /** Given only when somebody watches the text arrive. */
  onText?: ((text: string) => void) | undefined;
}

/** Speaks to one provider. It passes the signal on, retries nothing, and throws a `ModelError` that names the cure. */
export interface Adapter {
  complete(model: Model, request: ModelRequest, control: CallControl): Promise<Completion>;
  embed?(model: Model, text: string, signal: AbortSignal, arrival?: Arrival): Promise<Embedding>;
  /** Says which model has the name, unless its server cannot say now. It may also check that the model can be called. */
  identify?(model: Model, signal: AbortSignal): Promise<Identity | undefined>;
  /** The same without the checks, for use after each reply. It never throws. The default is `identify`. */
  identifyAgain?(model: Model, signal: AbortSignal): Promise<Identity | undefined>;
  /** Checks all that a call needs, without making one, and says what it found. The default is `identify`. */
  examine?(model: Model, signal: AbortSignal): Promise<string>;
  /** For a server that runs on this machine unless told otherwise: the models that it has. */
  list?(model: Model, signal: AbortSignal): Promise<string[]>;
}

export interface Failure {
  cause?: unknown;
  /** Another try may succeed, so `retries` apply. */
  retryable?: boolean;
  retryAfterMs?: number;
  /** The request was not served, so it cost nothing. */
  turnedAway?: 'rate limit' | 'busy' | 'unreachable';
  /** No other request would fare better, so a sweep stops. */
  isFatal?: boolean;
  /** The reply came without its usage. */
  lacksUsage?: boolean;
  /** The reply came with a finish reason that is not known. */
  hasUnknownFinish?: boolean;
  /** The context is full, but other requests in flight may have filled it. */
  mayBeCrowded?: boolean;
  /** The context is too small, but perhaps only for our `max-tokens`. */
  mayBeMaxTokens?: boolean;
  /** The server refused the request for its level of thinking. */
  refusesThink?: boolean;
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

const RETRIES_IN_SWEEP = 3;

/** `given` is `--retries`. A function's throw is most often a fault in its code, so a sweep does not repeat it unasked. */
export function retriesOf(model: Model, isInSweep: boolean, given?: number): number {
  const isServed = model.provider.server !== undefined || isSdkModel(model.function);
  return given ?? model.retries ?? (isInSweep && isServed ? RETRIES_IN_SWEEP : 0);
}

export function countIn(value: unknown): number | undefined {
  return isCount(value as number) ? (value as number) : undefined;
}

/** The options that mean nothing to a model in this process. */
export const SERVER_OPTIONS = [
  'host',
  'api-key-env',
  'header',
  'omit',
  'body',
  'max-tokens-field',
  'rate',
  'patience-s',
];
