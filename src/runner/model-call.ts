import { hashJson } from '../base/hash.js';
import { copy, type JsonObject } from '../base/json.js';
import { deriveSeed } from '../base/random.js';
import type { Event } from '../journal/events.js';
import { type Conversation, messagesOf } from '../models/conversation.js';
import { isOnNetwork, type Model, type ModelRequest, modelString, type Reply } from '../models/model.js';
import type { Effect } from './effect.js';
import type { Effects } from './effects.js';

/** A model, and all else that stays the same from one call to the next. */
export class Callee {
  readonly settings: JsonObject;
  readonly id: string;

  constructor(
    readonly model: Model,
    readonly schema: JsonObject | null = null,
  ) {
    // A function model goes by its source and not by its path, so that a study may move.
    const name = model.provider === 'function' ? 'function' : modelString(model);
    this.settings = { model: name, options: model.options, schema, source: model.module?.hash ?? null, tools: [] };
    this.id = hashJson(this.settings);
  }
}

export function callModel(effects: Effects, callee: Callee, conversation: Conversation): Promise<Reply> {
  return effects.perform('model', (key) => modelEffect(effects, key, callee, conversation));
}

function modelEffect(
  { site, lane, sample }: Effects,
  key: string,
  callee: Callee,
  conversation: Conversation,
): Effect<Reply> {
  const { gateway, activation, input, inputHash } = site;
  const { model, schema } = callee;
  const agent = lane.agent.name;
  const seed = deriveSeed(gateway.setup.seed, key);
  const message = conversation.id;
  const settings = callee.id;
  return {
    kind: 'model',
    request:
      model.provider === 'function'
        ? { activation, agent, input: inputHash, message, sample, seed, settings }
        : { message, seed, settings },
    precious: isOnNetwork(model),
    attachments: (isStored) => unstored(callee, conversation, isStored),
    async perform() {
      const request: ModelRequest = {
        messages: messagesOf(conversation),
        schema: copy(schema),
        tools: [],
        options: copy(model.options),
        seed,
        agent,
        activation,
        sample,
        input: model.provider === 'function' ? copy(input) : null,
      };
      const { reply, inputTokens, outputTokens } = await gateway.models.complete(model, request);
      return { value: reply, usage: { costUsd: 0, inputTokens, outputTokens } };
    },
  };
}

function unstored({ id, settings }: Callee, conversation: Conversation, isStored: (id: string) => boolean): Event[] {
  const events: Event[] = [];
  for (let link: Conversation | null = conversation; link && !isStored(link.id); link = link.previous) {
    const { role, content } = link.message;
    events.push({ content, id: link.id, previous: link.previous?.id ?? null, role, type: 'message' });
  }
  if (!isStored(id)) events.push({ id, settings, type: 'settings' });
  return events.reverse();
}
