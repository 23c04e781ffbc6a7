import { Stop } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import { copy, type JsonObject } from '../base/json.js';
import { deriveSeed } from '../base/random.js';
import { oneLine } from '../base/text.js';
import type { Event } from '../journal/events.js';
import { type Conversation, messagesOf } from '../models/conversation.js';
import type { ToolSpec } from '../models/model.js';
import { costOf, isOnNetwork, type Model, type ModelRequest, modelString, type Reply } from '../models/model.js';
import { isOverBudget } from './budget.js';
import type { Effect } from './effect.js';
import type { Effects } from './effects.js';
import { find } from './live.js';

/** A model, and all else that stays the same from one call to the next. */
export class Callee {
  readonly settings: JsonObject;
  readonly id: string;
  readonly fallback: Callee | undefined;

  constructor(
    readonly model: Model,
    readonly schema: JsonObject | null = null,
    readonly tools: ToolSpec[] = [],
  ) {
    // A function model goes by its source and not by its path, so that a study may move.
    const name = model.provider === 'function' ? 'function' : modelString(model);
    this.settings = { model: name, options: model.options, schema, source: model.module?.hash ?? null, tools };
    this.id = hashJson(this.settings);
    this.fallback = model.fallback && new Callee(model.fallback.model, schema, tools);
  }
}

export function callModel(effects: Effects, callee: Callee, conversation: Conversation): Promise<Reply> {
  if (callee.fallback) return callWithinBudget(effects, callee, callee.fallback, conversation);
  return effects.perform('model', (key) => modelEffect(effects, key, callee, conversation));
}

export function refusalBy(agent: string, words: string): Stop {
  return new Stop(
    'failed',
    'refused',
    `${agent}: the model refused to answer: ${oneLine(words, 300).replace(/\.$/, '')}. Change the prompt or the model.`,
  );
}

/** The choice of model depends on the clock and on other runs, so it is an effect of its own. */
async function callWithinBudget(
  effects: Effects,
  first: Callee,
  fallback: Callee,
  conversation: Conversation,
): Promise<Reply> {
  const { gateway } = effects.site;
  const key = effects.keyFor('model');
  const calls = {
    first: modelEffect(effects, key, first, conversation),
    fallback: modelEffect(effects, key, fallback, conversation),
  };
  const isPaidFor = async ({ request, reuse }: Effect): Promise<boolean> =>
    reuse !== undefined && (await find(gateway.setup, hashJson(request), reuse)) !== undefined;
  const choice = await effects.perform<keyof typeof calls>('budget', () => ({
    kind: 'budget',
    request: { fallback: fallback.id, first: first.id, message: conversation.id },
    async perform() {
      if (await isPaidFor(calls.first)) return { value: 'first' };
      const falls = (await isPaidFor(calls.fallback)) || isOverBudget(first.model, conversation, gateway.setup.ledger);
      return falls ? { value: 'fallback', taint: 'fallback' } : { value: 'first' };
    },
  }));
  return gateway.perform(effects.lane, key, calls[choice]);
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
    reuse: {
      origin: () => gateway.models.origin(model, agent),
      reread: ({ value, usage }) =>
        gateway.setup.reading.reply(value as Reply, (usage?.outputTokens ?? 0) >= model.options.maxTokens),
      model: {
        name: modelString(model),
        costOf: (usage) => costOf(model, usage.inputTokens, usage.outputTokens),
        isSourceless: model.function !== undefined,
      },
    },
    attachments: (isStored) => unstored(callee, conversation, isStored),
    perform() {
      const request: ModelRequest = {
        messages: messagesOf(conversation),
        schema: copy(schema),
        tools: copy(callee.tools),
        options: copy(model.options),
        seed,
        agent,
        activation,
        sample,
        input: model.provider === 'function' ? copy(input) : null,
      };
      return gateway.models.complete(model, request, key);
    },
  };
}

function unstored({ id, settings }: Callee, conversation: Conversation, isStored: (id: string) => boolean): Event[] {
  const events: Event[] = [];
  for (let link: Conversation | null = conversation; link && !isStored(link.id); link = link.previous) {
    const { role, content, name, toolCallId, toolCalls } = link.message;
    events.push({
      content,
      id: link.id,
      name,
      previous: link.previous?.id ?? null,
      role,
      toolCallId,
      toolCalls,
      type: 'message',
    });
  }
  if (!isStored(id)) events.push({ id, settings, type: 'settings' });
  return events.reverse();
}
