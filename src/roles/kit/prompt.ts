import { isObject, type Json, type JsonObject } from '../../base/json.js';
import { type Conversation, extend } from '../../models/conversation.js';
import type { Message } from '../../models/model.js';
import type { Effects } from '../../runner/effects.js';
import { callHook, type Hook, type Shape } from '../../runner/hook-call.js';
import { Template } from './template.js';

/** A field and its `-file` twin give one or the other. */
export type Stage<Value extends Json> = Template | Hook<Value>;

export const ANY_VALUE: Shape<Json> = { expected: 'a JSON value', accepts: (_value): _value is Json => true };

export const TEXT: Shape<string> = { expected: 'text', accepts: (value) => typeof value === 'string' };

export const PROMPT: Shape<string | Message[]> = {
  expected: "text, or a list of {role: 'system' | 'user' | 'assistant', content} messages",
  accepts: (value): value is string | Message[] =>
    typeof value === 'string' || (Array.isArray(value) && value.length > 0 && value.every(isMessage)),
};

/** The most model calls that the hooks among these stages can make with `ask`. */
export function asksOf(...stages: (Stage<Json> | undefined)[]): number {
  return stages.reduce((calls, stage) => calls + (stage && !(stage instanceof Template) ? stage.calls : 0), 0);
}

export function evaluate<Value extends Json>(
  stage: Stage<Value>,
  context: JsonObject,
  effects: Effects,
): string | Promise<Value> {
  return stage instanceof Template ? stage.render(context) : callHook(effects, stage, context);
}

/** The start of a conversation: the system message, if there is one. */
export async function opening(
  system: Stage<string> | undefined,
  context: JsonObject,
  effects: Effects,
): Promise<Conversation | null> {
  return system
    ? extend(null, { role: 'system', content: await evaluate(system, context, effects.step('system')) })
    : null;
}

/** Adds a prompt to a conversation, and after it the built-in text that asks for the form of the answer. */
export function withPrompt(before: Conversation | null, prompt: string | Message[], request?: string): Conversation {
  const messages: Message[] = typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : [...prompt];
  if (request !== undefined) {
    const asked = messages.at(-1)?.role === 'user' ? `${messages.pop()?.content}\n\n` : '';
    messages.push({ role: 'user', content: asked + request });
  }
  return messages.reduce(
    (conversation: Conversation | null, { role, content }) => extend(conversation, { role, content }),
    before,
  ) as Conversation;
}

/** An agent's `system` and `prompt`, where both go into one call. */
export class Question {
  readonly asks: number;

  constructor(
    private readonly system: Stage<string> | undefined,
    private readonly prompt: Stage<string | Message[]>,
    private readonly request?: string,
  ) {
    this.asks = asksOf(system, prompt);
  }

  async put(context: JsonObject, effects: Effects): Promise<Conversation> {
    const before = this.system ? await opening(this.system, context, effects) : null;
    return withPrompt(before, await evaluate(this.prompt, context, effects), this.request);
  }
}

function isMessage(value: Json): value is Message {
  return (
    isObject(value) &&
    ['system', 'user', 'assistant'].includes(value.role as string) &&
    typeof value.content === 'string'
  );
}
