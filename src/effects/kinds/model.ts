import { hashJson } from '../../base/hash.js';
import { copy, type JsonObject } from '../../base/json.js';
import { deriveSeed } from '../../base/random.js';
import { Stop } from '../../base/stop.js';
import { oneLine } from '../../base/text.js';
import type { Event } from '../../journal/events.js';
import type { Key } from '../../journal/key.js';
import { identifyWording } from '../../models/adapting/wording.js';
import { type Conversation, messagesOf } from '../../models/conversation.js';
import { boundFileTokens } from '../../models/message-files.js';
import type { ToolSpec } from '../../models/model.js';
import { type Model, type ModelRequest, modelString } from '../../models/model.js';
import type { Reply } from '../../replies/reply.js';
import type { Effect } from '../effect.js';
import type { Effects } from '../effects.js';
import { budgetEffect } from './budget.js';

/** A model, and all else that stays the same from one call to the next. */
export class ModelConfig {
  readonly settings: JsonObject;
  readonly id: string;
  readonly fallback: ModelConfig | undefined;

  constructor(
    readonly model: Model,
    readonly schema: JsonObject | null = null,
    readonly tools: ToolSpec[] = [],
  ) {
    // A function model goes by its source and not by its path, so that a study may move.
    const name = model.provider.isUserCode ? model.provider.name : modelString(model);
    this.settings = { model: name, options: model.options, schema, source: model.module?.hash ?? null, tools };
    this.id = hashJson(this.settings);
    this.fallback = model.fallback && new ModelConfig(model.fallback.model, schema, tools);
  }
}

export async function callModel(effects: Effects, planned: ModelConfig, conversation: Conversation): Promise<Reply> {
  const key = effects.nextKey('model');
  const { reply, model, seedText } = effects.branching?.changeCall(key, conversation.id, planned.model) ?? {};
  const config = model ? new ModelConfig(model, planned.schema, planned.tools) : planned;
  const seed = deriveSeed(effects.seed, seedText ?? key.seedText);
  const first = modelEffect(effects, key, seed, config, conversation);
  if (reply !== undefined) return effects.perform(makeWrittenEffect(first, reply), key);
  if (!config.fallback) return effects.perform(first, key);

  const calls = { first, fallback: modelEffect(effects, key, seed, config.fallback, conversation) };
  const request = { fallback: config.fallback.id, first: config.id, message: conversation.id };
  const choice = await effects.perform(budgetEffect(request, calls, config.model, conversation));
  return effects.perform(calls[choice], key);
}

export function refusalBy(agent: string, words: string): Stop {
  return new Stop(
    'refused',
    `${agent}: the model refused to answer: ${oneLine(words, 300).replace(/\.$/, '')}. Change the prompt or the model.`,
  );
}

/** It counts as a call, so that a limit on calls falls where it did, but it goes to no model. */
function makeWrittenEffect({ kind, request, attachments, listContents }: Effect<Reply>, text: string): Effect<Reply> {
  return {
    kind,
    request: { ...request, written: true },
    attachments,
    listContents,
    perform: async () => ({ value: { text }, usage: { costUsd: 0, inputTokens: 0, outputTokens: 0 } }),
  };
}

function modelEffect(
  effects: Effects,
  key: Key,
  seed: number,
  config: ModelConfig,
  conversation: Conversation,
): Effect<Reply> {
  const { model, schema, tools, id: settings } = config;
  const { context, sample } = effects;
  const { agent, activation } = key.doer;
  const { isUserCode, server } = model.provider;
  const message = conversation.id;
  const hasToolCalls = (): boolean => messagesOf(conversation).some(({ toolCalls }) => toolCalls);
  const wording = identifyWording(model, { hasSchema: schema !== null, hasTools: tools.length > 0 }, hasToolCalls);
  // A function is handed more than a server is, and its reply may depend on all of that.
  const asked: JsonObject = isUserCode
    ? { activation, agent, input: context.inputHash, message, sample, seed, settings }
    : { message, seed, settings };
  return {
    kind: 'model',
    model,
    request: wording ? { ...asked, wording } : asked,
    fsync: server !== undefined,
    origin: ({ models }) => models.origin(model, key),
    attachments: (isStored) => unstored(config, conversation, isStored),
    listContents: () => listContents(conversation),
    measurePrompt() {
      const messages = messagesOf(conversation);
      return Buffer.byteLength(JSON.stringify([messages, schema, tools])) + boundFileTokens(messages);
    },
    perform({ models }) {
      const request: ModelRequest = {
        messages: messagesOf(conversation),
        schema: copy(schema),
        tools: copy(tools),
        options: copy(model.options),
        seed,
        agent,
        activation,
        sample,
        input: isUserCode ? copy(context.input) : null,
      };
      return models.complete(model, request, key);
    },
  };
}

/** Each is handed over once, since a long conversation would otherwise hold them all. */
function listContents(conversation: Conversation): Buffer[] {
  const contents: string[] = [];
  for (let link: Conversation | null = conversation; link; link = link.previous)
    contents.push(...(link.contents?.splice(0) ?? []));
  return contents.map((data) => Buffer.from(data, 'base64'));
}

/** The messages and settings of a call that the journal lacks, oldest first. */
function unstored(
  { id, settings }: ModelConfig,
  conversation: Conversation,
  isStored: (id: string) => boolean,
): Event[] {
  const events: Event[] = [];
  for (let link: Conversation | null = conversation; link && !isStored(link.id); link = link.previous) {
    const { content, ...fields } = link.message;
    events.push({ content, id: link.id, previous: link.previous?.id ?? null, ...fields, type: 'message' });
  }
  if (!isStored(id)) events.push({ id, settings, type: 'settings' });
  return events.reverse();
}
