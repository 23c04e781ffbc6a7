import type { Json, JsonObject } from '../base/json.js';
import type { Module } from '../base/modules.js';

export type Message = { role: 'system' | 'user' | 'assistant'; content: string };

/** The options that a model sees. */
export type ModelOptions = {
  temperature?: number;
  topP?: number;
  maxTokens: number;
  context?: number;
  stop?: string[];
  think?: boolean | string;
};

export type ProviderName = 'ollama' | 'function' | 'test';

/** A model as a plan declares it. */
export interface Model {
  provider: ProviderName;
  /** The provider's name for it; for a function model, the module's path. */
  name: string;
  options: ModelOptions;
  host?: string;
  timeoutS: number;
  module?: Module;
  /** A function that was handed to the library. */
  function?: FunctionModel;
}

export const TEST_MODEL: Model = { provider: 'test', name: '', options: { maxTokens: 2048 }, timeoutS: 600 };

/** What a function model is handed. */
export interface ModelRequest {
  messages: Message[];
  /** The JSON Schema that the reply must match, if any. */
  schema: JsonObject | null;
  tools: JsonObject[];
  options: ModelOptions;
  seed: number;
  agent: string;
  activation: number;
  /** Counts from 0. */
  sample: number;
  input: Json;
}

export interface FunctionModelReply {
  text: string;
  inputTokens?: number;
  outputTokens?: number;
}

export type FunctionModel = (
  request: ModelRequest,
) => string | FunctionModelReply | Promise<string | FunctionModelReply>;

/** A model's answer, as the journal holds it. */
export type Reply = { text: string; thinking?: string; truncated?: true };

export interface Completion {
  reply: Reply;
  inputTokens: number;
  outputTokens: number;
}

export interface CallControl {
  signal: AbortSignal;
  /** Given only when somebody watches the text arrive. */
  onText?: ((text: string) => void) | undefined;
}

export interface Provider {
  complete(model: Model, request: ModelRequest, control: CallControl): Promise<Completion>;
  /** Checks that the model can be called, and says exactly which one it is. */
  identify?(model: Model, signal: AbortSignal): Promise<{ digest: string; version: string }>;
}

/** A call that failed, with a message that names the cause and the cure. */
export class ModelError extends Error {}

export function modelString({ provider, name }: Model): string {
  return name === '' ? provider : `${provider}:${name}`;
}

export function isOnNetwork(model: Model): boolean {
  return model.provider !== 'function' && model.provider !== 'test';
}
