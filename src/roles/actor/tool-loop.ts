import { isObject, type JsonObject } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { Effects } from '../../effects/effects.js';
import { callModel, ModelConfig } from '../../effects/kinds/model.js';
import { makePart } from '../../journal/files/file-ref.js';
import type { Action } from '../../journal/percept.js';
import { problemTexts } from '../../kit/json/json-schema.js';
import type { Text, Texts } from '../../kit/texts.js';
import { type Conversation, extend, messageOfReply, withIds } from '../../models/conversation.js';
import type { Model } from '../../models/model.js';
import { fit } from '../../replies/json-schema.js';
import type { Problems } from '../../replies/problems.js';
import type { Reply, ToolCall } from '../../replies/reply.js';
import type { Tool, ToolResult } from './mind.js';
import { ToolNames } from './tool-names.js';

/** What one activation adds to the loop. */
export interface ToolUse {
  tools: Tool[];
  /** Why a valid call may not run, if it may not. */
  objection?(tool: Tool, given: JsonObject, effects: Effects): Promise<string | undefined>;
  onAction(action: Omit<Action, 'turn' | 'agent'>, decoys?: string[]): void;
  /** May add to the conversation before each call, or end the loop with null. */
  beforeCall?(conversation: Conversation): Promise<Conversation | null>;
}

interface Acted {
  /** Absent if a tool or `beforeCall` ended the loop. */
  reply?: Reply;
  conversation: Conversation;
  reachedLimit: boolean;
}

const NOT_RUN = { success: false, blocked: false, reason: null, invalid: null };

/** Lets a model call tools until it replies. Once they are used up it is offered none, so it always does. */
export class ToolLoop {
  private readonly problems: Problems;
  private readonly says: Record<'unknownTool' | 'badArguments' | 'toolBlocked' | 'toolLimit' | 'malformedCall', Text>;
  private readonly withoutTools: ModelConfig;

  constructor(
    private readonly model: Model,
    private readonly maxToolCalls: number,
    texts: Texts,
  ) {
    this.problems = problemTexts(texts);
    this.says = {
      unknownTool: texts.get('unknownTool'),
      badArguments: texts.get('badArguments'),
      toolBlocked: texts.get('toolBlocked'),
      toolLimit: texts.get('toolLimit'),
      malformedCall: texts.get('malformedCall'),
    };
    this.withoutTools = new ModelConfig(model);
  }

  async run(question: Conversation, toolUse: ToolUse, effects: Effects): Promise<Acted> {
    const names = new ToolNames(toolUse.tools.map(({ name }) => name));
    const offered = toolUse.tools.map(({ name, description, schema }) => ({
      name: names.offer(name),
      description,
      parameters: schema,
    }));
    const withTools = offered.length > 0 ? new ModelConfig(this.model, null, offered) : this.withoutTools;
    let conversation = question;
    for (let used = 0, ends = false; ; ) {
      const asked = ends ? null : toolUse.beforeCall ? await toolUse.beforeCall(conversation) : conversation;
      if (!asked) return { conversation, reachedLimit: false };
      const round = effects.step('round');
      const isLast = used >= this.maxToolCalls;
      const reply = await callModel(round, isLast ? this.withoutTools : withTools, asked);
      if (reply.malformedCall !== undefined) effects.countInvalidReply(reply.malformedCall);
      if (reply.malformedCall !== undefined && !isLast) {
        const output = this.says.malformedCall({ problem: reply.malformedCall });
        toolUse.onAction({ ...NOT_RUN, tool: '', arguments: {}, output, invalid: 'bad_arguments' });
        conversation = extend(extend(asked, messageOfReply(reply)), {
          role: 'user',
          content: output,
        });
        used += 1;
        continue;
      }
      if (isLast || !reply.toolCalls?.length) {
        return {
          reply,
          conversation: extend(asked, messageOfReply(reply)),
          reachedLimit: isLast && (used > 0 || reply.toolCalls !== undefined),
        };
      }

      const toolCalls = withIds(reply.toolCalls, round.key);
      const renamed = toolCalls.map((call) => ({ ...call, name: names.offer(call.name) }));
      conversation = extend(asked, { ...messageOfReply(reply), toolCalls: renamed });
      for (const call of toolCalls) {
        const result: Partial<ToolResult> =
          ends || used >= this.maxToolCalls
            ? { output: this.says.toolLimit() }
            : await this.use(call, names, toolUse, effects.step('tool'));
        [used, ends] = [used + 1, ends || result.ends === true];
        conversation = extend(conversation, {
          role: 'tool',
          content: result.output ?? '',
          // Redaction may have changed the text's length.
          ...(result.parts && { parts: result.parts.map((part) => makePart(part, result.output?.length ?? 0)) }),
          toolCallId: call.id,
          name: names.offer(call.name),
        });
      }
    }
  }

  private async use(
    { name: called, arguments: given }: ToolCall,
    names: ToolNames,
    { tools, objection, onAction }: ToolUse,
    effects: Effects,
  ): Promise<ToolResult> {
    const name = names.resolve(called);
    const attempt = {
      tool: clip(name, 100),
      arguments: isObject(given) ? given : {},
      ...NOT_RUN,
    };
    const refuse = (output: string, how: Partial<Action>): ToolResult => {
      onAction({ ...attempt, output, ...how });
      return { output, success: false };
    };
    const tool = tools.find((each) => each.name === name);
    if (!tool)
      return refuse(
        this.says.unknownTool({
          tool: attempt.tool,
          tools: JSON.stringify(tools.map((each) => names.offer(each.name))),
        }),
        { invalid: 'unknown_tool' },
      );
    const { value, problem } = fit(given, { ...tool.schema, type: 'object' }, this.problems);
    if (problem)
      return refuse(this.says.badArguments({ problem, schema: JSON.stringify(tool.schema) }), {
        invalid: 'bad_arguments',
      });
    attempt.arguments = value as JsonObject;
    const reason = await objection?.(tool, attempt.arguments, effects);
    if (reason !== undefined) return refuse(this.says.toolBlocked({ reason }), { blocked: true, reason });
    const result = await tool.run(attempt.arguments, effects);
    onAction({ ...attempt, output: result.output, success: result.success }, result.decoys);
    return result;
  }
}
