import type { Json, JsonObject } from '../base/json.js';
import { isObject } from '../base/json.js';
import type { Effects } from '../effects/effects.js';
import { callHook, type Hook, type ReturnShape } from '../effects/kinds/hook.js';
import { type Conversation, extend } from '../models/conversation.js';
import { joinSaid, type Said } from '../models/message-files.js';
import type { Message } from '../models/model.js';
import { storeParts } from './prompt-parts.js';
import { Template } from './templates/template.js';

/** A field and its `-file` twin give one or the other. */
export type TemplateOrHook<Value extends Json> = Template | Hook<Value>;

export const ANY_VALUE: ReturnShape<Json> = { expected: 'a JSON value', schema: (z) => z.custom<Json>() };

export const TEXT: ReturnShape<string> = { expected: 'text', schema: (z) => z.string() };

export const ANY_LIST: ReturnShape<Json[]> = { expected: 'a list', schema: (z) => z.array(z.custom<Json>()) };

export const PROMPT: ReturnShape<string | Message[]> = {
  expected: "text, or a list of {role: 'system' | 'user' | 'assistant', content, parts?} messages",
  schema: (z) => {
    const message = z.object({ role: z.enum(['system', 'user', 'assistant']), content: z.string() });
    return z.union([z.string(), z.array(message).check(z.minLength(1))]);
  },
  storeFiles: storeParts,
  findUnsupported(returned) {
    const lost = [returned].flat().filter(isObject).flatMap(listLostFields)[0];
    return (
      lost &&
      `a message with ${lost}, which would not reach the model. Give its text as content, and its files as parts.`
    );
  },
};

function listLostFields({ role: _, parts: __, content, ...others }: JsonObject): string[] {
  const isEmpty = (value: Json): boolean =>
    value === null || value === undefined || (Array.isArray(value) && value.length === 0);
  const names = Object.entries(others).flatMap(([name, value]) => (isEmpty(value) ? [] : `"${name}"`));
  return Array.isArray(content) ? [...names, 'a list of parts as its content'] : names;
}

/** The most model calls that the hooks among these stages can make with `ask`. */
export function countAsks(...stages: (TemplateOrHook<Json> | undefined)[]): number {
  return stages.reduce((calls, stage) => calls + (stage && !(stage instanceof Template) ? stage.calls : 0), 0);
}

export function evaluate<Value extends Json>(
  stage: TemplateOrHook<Value>,
  context: JsonObject,
  effects: Effects,
): string | Promise<Value> {
  return stage instanceof Template ? stage.render(context) : callHook(effects, stage, context);
}

/** A prompt or a system message, with any files that it attaches. */
export function evaluatePrompt<Value extends string | Message[]>(
  stage: TemplateOrHook<Value>,
  context: JsonObject,
  effects: Effects,
): Said | Promise<Value> {
  return stage instanceof Template ? stage.renderPrompt(context) : callHook(effects, stage, context);
}

/** The start of a conversation: the system message, if there is one. */
export async function opening(
  system: TemplateOrHook<string> | undefined,
  context: JsonObject,
  effects: Effects,
): Promise<Conversation | null> {
  if (!system) return null;
  return extend(null, { role: 'system', ...joinSaid([await evaluatePrompt(system, context, effects.step('system'))]) });
}

/** Adds a prompt to a conversation, and after it the built-in text that asks for the form of the answer. */
export function withPrompt(
  before: Conversation | null,
  prompt: string | Said | Message[],
  request?: string,
): Conversation {
  const messages: Message[] = Array.isArray(prompt) ? [...prompt] : [{ role: 'user', ...joinSaid([prompt]) }];
  if (request !== undefined) {
    const asked = messages.at(-1)?.role === 'user' ? messages.splice(-1) : [];
    messages.push({ role: 'user', ...joinSaid([...asked, request], '\n\n') });
  }
  return messages.reduce(
    (conversation: Conversation | null, message) =>
      extend(conversation, { role: message.role, ...joinSaid([message]) }),
    before,
  ) as Conversation;
}

/** An agent's `system` and `prompt`, where both go into one call. */
export class Question {
  readonly asks: number;

  constructor(
    private readonly system: TemplateOrHook<string> | undefined,
    private readonly prompt: TemplateOrHook<string | Message[]>,
    private readonly request?: string,
  ) {
    this.asks = countAsks(system, prompt);
  }

  async put(context: JsonObject, effects: Effects): Promise<Conversation> {
    const before = this.system ? await opening(this.system, context, effects) : null;
    return withPrompt(before, await evaluatePrompt(this.prompt, context, effects), this.request);
  }
}
