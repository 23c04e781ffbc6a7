// A program's request as the calls that answer it.

import type { JsonObject } from '../../base/json.js';
import type { Conversation } from '../../models/conversation.js';
import { extend } from '../../models/conversation.js';
import { Refusal } from '../../models/endpoint/errors.js';
import type { ChatRequest, EmbeddingRequest, ProgramRequest } from '../../models/endpoint/protocol.js';
import { joinSaid } from '../../models/message-files.js';
import type { Message, Model, ModelOptions, ToolSpec } from '../../models/model.js';
import { modelString } from '../../models/model.js';
import { defined } from '../../models/read-options.js';
import { findObject } from '../../models/read-reply.js';
import type { Reply } from '../../replies/reply.js';
import type { Effects } from '../effects.js';
import { callEmbedder } from '../kinds/embedding.js';
import { callModel, ModelConfig } from '../kinds/model.js';
import type { ProgramCall } from './program-call.js';

export type Result = Reply | number[];

/** One for each choice, or for each text to embed. */
export type PlannedCall = (effects: Effects) => Promise<Result>;

/** The options that a provider may lack: its name for each, and the API's. */
const REFUSABLE: [option: keyof ModelOptions, unsupported: string, field: string][] = [
  ['topK', 'top-k', 'top_k'],
  ['frequencyPenalty', 'penalties', 'frequency_penalty'],
  ['presencePenalty', 'penalties', 'presence_penalty'],
  ['logprobs', 'logprobs', 'logprobs'],
];

/** `providerData` has what a provider wants back with a reply, by the id of its first tool call. */
export function planCalls(
  request: ProgramRequest,
  program: ProgramCall,
  providerData: Map<string, JsonObject>,
): PlannedCall[] {
  if ('texts' in request) return planEmbeddings(request, program);
  const { tools, toolChoice, schema, hasOneCallAtMost, choices = 1 } = request;
  const forced = findForcedTool(request);
  const asked = { ...request.options, toolChoice: toolChoice === 'required' && !forced ? toolChoice : undefined };
  const model = withOptions(program.declared.get(request.model) ?? program.model, asked);
  // The one tool that must be called is asked for as JSON of its arguments, which every provider can give.
  const config = forced
    ? new ModelConfig(model, forced.parameters)
    : new ModelConfig(model, asked.toolChoice ? null : schema, toolChoice === 'none' ? [] : tools);
  const messages = request.messages.map((message) => {
    const data = providerData.get(message.toolCalls?.[0]?.id ?? '');
    return withSpeaker(data ? { ...message, providerData: data } : message, model);
  });
  if (forced) messages.push({ role: 'user', content: program.forcedTool(forced).trim() });
  const conversation = messages.reduce<Conversation | null>(extend, null) as Conversation;
  return Array.from({ length: choices }, () => async (effects) => {
    const reply = await callModel(effects, config, conversation);
    if (forced && reply.refusal === undefined)
      return {
        ...reply,
        text: '',
        toolCalls: [{ name: forced.name, arguments: findObject(reply.text) ?? reply.text }],
      };
    return hasOneCallAtMost ? { ...reply, toolCalls: reply.toolCalls?.slice(0, 1) } : reply;
  });
}

function planEmbeddings({ texts, dimensions }: EmbeddingRequest, { embedder }: ProgramCall): PlannedCall[] {
  if (!embedder) throw new Refusal('embeddings need a model that embeds. Add (embedder MODEL) to the plan.');
  const model = dimensions === undefined ? embedder : { ...embedder, options: { ...embedder.options, dimensions } };
  return texts.map((text) => (effects) => callEmbedder(effects, model, text));
}

/** The tool that has to be called, if the request leaves only one. */
function findForcedTool({ tools, toolChoice }: ChatRequest): ToolSpec | undefined {
  if (toolChoice === 'auto' || toolChoice === 'none') return undefined;
  const allowed = toolChoice === 'required' ? tools : tools.filter(({ name }) => name === toolChoice.name);
  if (allowed.length === 0)
    throw new Refusal('tool_choice asks for a tool that is not among the tools. Add it to them.');
  return toolChoice === 'required' && allowed.length > 1 ? undefined : allowed[0];
}

/** The program's options apply where the plan sets none. */
function withOptions(model: Model, asked: ChatRequest['options']): Model {
  const { provider, options, fallback } = model;
  for (const [option, name, field] of REFUSABLE)
    if (asked[option] !== undefined && provider.unsupported.includes(name))
      throw new Refusal(`${field} cannot be honoured by ${modelString(model)}. Leave it out, or use another model.`);
  const maxTokens = (model.declaresMaxTokens ? undefined : asked.maxTokens) ?? options.maxTokens;
  const logprobs = asked.logprobs === undefined ? options.logprobs : Math.max(asked.logprobs, options.logprobs ?? 0);
  const toolMode = asked.toolChoice && provider.unsupported.includes('tool-choice') ? 'json' : options.toolMode;
  // A fallback keeps its own temperature and limits. A plan cannot declare the others, or the program relies on them.
  const carried = defined(Object.fromEntries(REFUSABLE.map(([option]) => [option, asked[option]])));
  return {
    ...model,
    options: defined({ ...defined(asked), ...options, maxTokens, logprobs, toolMode }),
    mayIgnoreThink: options.think === undefined,
    ...(fallback && {
      fallback: { ...fallback, model: withOptions(fallback.model, { ...carried, toolChoice: asked.toolChoice }) },
    }),
  };
}

/** Where an API has no field for who speaks, the name goes before the text. */
function withSpeaker(message: Message, model: Model): Message {
  if (message.role === 'tool' || !message.name) return message;
  const models = [model, model.fallback?.model ?? model];
  if (models.every(({ provider, options }) => provider.takesNames && !options.raw)) return message;
  return { ...message, ...joinSaid([`${message.name}: `, message]) };
}
