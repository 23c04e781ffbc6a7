import type { ChatRequest } from '../../models/endpoint/protocol.js';
import { Refusal } from '../../models/endpoint/protocol.js';
import type { Model, ToolSpec } from '../../models/model.js';
import { modelString } from '../../models/model.js';
import { defined } from '../../models/read-options.js';
import { findObject } from '../../models/read-reply.js';
import type { Reply } from '../../replies/reply.js';
import { ModelConfig } from '../kinds/model.js';

/** A tool that must be called is asked for as JSON of its arguments, which every provider can give. */
export function readRequest(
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
