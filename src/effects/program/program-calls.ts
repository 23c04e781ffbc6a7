import { sha256 } from '../../base/hash.js';
import type { JsonObject } from '../../base/json.js';
import { canonicalJson } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { ASK, type Key } from '../../journal/key.js';
import type { Conversation } from '../../models/conversation.js';
import { extend, withIds } from '../../models/conversation.js';
import type { ChatAnswer, ChatRequest } from '../../models/endpoint/protocol.js';
import { Refusal } from '../../models/endpoint/protocol.js';
import type { Model, ToolSpec } from '../../models/model.js';
import { modelString } from '../../models/model.js';
import { defined } from '../../models/read-options.js';
import { findObject } from '../../models/read-reply.js';
import type { Reply } from '../../replies/reply.js';
import type { Effects } from '../effects.js';
import { callModel, ModelConfig } from '../kinds/model.js';
import type { Lane } from '../lane.js';
import type { ProgramRun } from './program-call.js';

/** Turns a program's requests into its agent's calls. Each is known by its content, and never by when it came. */
export class ProgramCalls {
  /** How often each content has come. */
  private readonly counts = new Map<string, number>();
  private readonly made: { key: Key; lane: Lane; answered: Promise<unknown> }[] = [];
  /** What a provider wants back with a reply that called tools, which the program's own client would drop. */
  private readonly providerData = new Map<string, JsonObject>();
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly run: ProgramRun,
    private readonly effects: Effects,
  ) {}

  async answer(request: ChatRequest): Promise<ChatAnswer> {
    const { run } = this;
    const { config, read, forced } = callFor(request, run.declared.get(request.model) ?? run.model);
    try {
      if (this.failure) throw this.failure.error;
      if (this.made.length >= run.maxCalls)
        throw new Stop(
          'max_program_calls',
          `${this.effects.agent}: the program asked for more than its max_program_calls of ${run.maxCalls}. Raise that in the plan, and fork the run.`,
        );
      const key = this.keyFor(request);
      const { lane, effects } = this.effects.requestedIn(key);
      const sent = this.conversationOf(request);
      const answered = callModel(
        effects,
        config,
        forced ? extend(sent, { role: 'user', content: run.forcedTool(forced).trim() }) : sent,
      );
      this.made.push({ key, lane, answered });
      const reply = read(await answered);
      const toolCalls = withIds(reply.toolCalls ?? [], key);
      if (toolCalls[0] && reply.providerData) this.providerData.set(toolCalls[0].id, reply.providerData);
      const { inputTokens = 0, outputTokens = 0 } = lane.lastSpent ?? {};
      return { id: sha256(key.text).slice(0, 24), reply, toolCalls, inputTokens, outputTokens };
    } catch (error) {
      this.failure ??= { error };
      throw error;
    }
  }

  /** Waits for the calls in flight, which are paid for, and counts all in the order of their keys. Gives the first failure. */
  async settle(): Promise<{ error: unknown } | undefined> {
    await Promise.allSettled(this.made.map(({ answered }) => answered));
    for (const { lane } of this.made.sort((left, right) => (left.key.text < right.key.text ? -1 : 1))) {
      lane.takeTurn();
      this.run.nested.push(...lane.keys);
    }
    return this.failure;
  }

  private keyFor({ model, messages, tools, toolChoice, schema, options, seed }: ChatRequest): Key {
    const named = this.run.declared.has(model) ? model : null;
    const content = sha256(canonicalJson({ named, messages, tools, toolChoice, schema, options, seed })).slice(0, 16);
    const count = (this.counts.get(content) ?? 0) + 1;
    this.counts.set(content, count);
    return this.run.key.child(`${ASK}.${content}`, count);
  }

  private conversationOf({ messages }: ChatRequest): Conversation {
    return messages.reduce((conversation: Conversation | null, message) => {
      const providerData = this.providerData.get(message.toolCalls?.[0]?.id ?? '');
      return extend(conversation, providerData ? { ...message, providerData } : message);
    }, null) as Conversation;
  }
}

/** A tool that must be called is asked for as JSON of its arguments, which every provider can give. */
function callFor(
  request: ChatRequest,
  declared: Model,
): { config: ModelConfig; read(reply: Reply): Reply; forced?: ToolSpec } {
  const { tools, toolChoice, schema, hasOneCallAtMost } = request;
  const model = withOptions(declared, request.options);
  if (toolChoice === 'auto' || toolChoice === 'none') {
    const read = (reply: Reply): Reply =>
      hasOneCallAtMost ? { ...reply, toolCalls: reply.toolCalls?.slice(0, 1) } : reply;
    return { config: new ModelConfig(model, schema, toolChoice === 'none' ? [] : tools), read };
  }
  const forced = toolChoice === 'required' ? tools : tools.filter(({ name }) => name === toolChoice.name);
  const [tool] = forced;
  if (!tool || forced.length > 1)
    throw new Refusal('tool_choice can force one tool of those given. Name one, or use "auto".');
  const read = (reply: Reply): Reply =>
    reply.refusal === undefined
      ? { ...reply, text: '', toolCalls: [{ name: tool.name, arguments: findObject(reply.text) ?? reply.text }] }
      : reply;
  return { config: new ModelConfig(model, tool.parameters), read, forced: tool };
}

/** The program's options apply where the plan sets none. */
function withOptions(model: Model, asked: ChatRequest['options']): Model {
  if (asked.think !== undefined && model.provider.unsupported.includes('think'))
    throw new Refusal(`reasoning_effort cannot be honoured by ${modelString(model)}. Leave it out.`);
  const maxTokens = (model.declaresMaxTokens ? undefined : asked.maxTokens) ?? model.options.maxTokens;
  return { ...model, options: { ...defined(asked), ...model.options, maxTokens } };
}
