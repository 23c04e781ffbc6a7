// For a model that takes no tools or no schema, they are described in the prompt.

import { asText, isObject, type JsonObject, jsonOrText } from '../base/json.js';
import type { Reply } from '../replies/reply.js';
import type { Message, ModelRequest, ToolSpec } from './model.js';

export interface Adaptation {
  request: ModelRequest;
  /** For the journal, if anything was added. */
  adapted?: { instruction: string; toolMode?: 'json' };
  /** Gives the reply as it would have been without the adaptation. */
  readBack(reply: Reply): Reply;
}

const unchanged = (reply: Reply): Reply => reply;

export function adapt(request: ModelRequest, lacksTools: boolean): Adaptation {
  const { toolMode = lacksTools ? 'json' : 'native' } = request.options;
  const plain =
    toolMode === 'json' ? { ...request, messages: request.messages.map(withoutToolParts), tools: [] } : request;
  // A model whose tools are used up would otherwise go on writing calls, and one would pass for its answer.
  const isInToolLoop = !request.schema && request.messages.some(({ toolCalls }) => toolCalls);
  if (toolMode === 'json' && (request.tools.length > 0 || isInToolLoop)) {
    const instruction = toolInstruction(request.tools);
    const messages = withInstruction(plain.messages, instruction);
    return {
      request: { ...plain, messages, schema: toolSchema(request.tools) },
      adapted: { instruction, toolMode },
      readBack: withToolCall,
    };
  }
  const { jsonMode } = request.options;
  if (!request.schema || (jsonMode !== 'object' && jsonMode !== 'prompt'))
    return { request: plain, readBack: unchanged };
  const instruction = `Answer in JSON alone, to match this schema: ${JSON.stringify(request.schema)}`;
  return {
    request: { ...plain, messages: withInstruction(plain.messages, instruction) },
    adapted: { instruction },
    readBack: unchanged,
  };
}

function withInstruction(messages: Message[], instruction: string): Message[] {
  const [first, ...rest] = messages;
  return first?.role === 'system'
    ? [{ ...first, content: `${first.content}\n\n${instruction}` }, ...rest]
    : [{ role: 'system', content: instruction }, ...messages];
}

function toolInstruction(tools: ToolSpec[]): string {
  if (tools.length === 0) return 'You can use no more tools. Reply in JSON alone, with "answer" (your text).';
  return [
    'You can use these tools:',
    ...tools.map(
      ({ name, description, parameters }) => `- ${name}: ${description} Its arguments: ${JSON.stringify(parameters)}`,
    ),
    'Reply in JSON alone. To use a tool, give "tool" (its name) and "arguments". To reply without one, give only "answer" (your text).',
  ].join('\n');
}

function toolSchema(tools: ToolSpec[]): JsonObject {
  const objectOf = (properties: JsonObject): JsonObject => ({
    type: 'object',
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const calls = tools.map(({ name, parameters }) =>
    objectOf({ tool: { type: 'string', enum: [name] }, arguments: { ...parameters, type: 'object' } }),
  );
  const answer = objectOf({ answer: { type: 'string' } });
  return calls.length > 0 ? { anyOf: [...calls, answer] } : answer;
}

function withoutToolParts({ role, content, toolCalls, name }: Message): Message {
  if (role === 'tool')
    return {
      role: 'user',
      content: `The result of ${name}:\n${content}\n\nNow give your "answer", unless you need something else.`,
    };
  const calls = toolCalls?.map((call) => JSON.stringify({ tool: call.name, arguments: call.arguments }));
  return { role, content: calls?.join('\n') ?? content };
}

function withToolCall(reply: Reply): Reply {
  if (reply.refusal !== undefined) return reply;
  const said = objectIn(reply.text);
  if (typeof said?.tool === 'string')
    return { ...reply, text: '', toolCalls: [{ name: said.tool, arguments: said.arguments ?? {} }] };
  if (said && 'answer' in said) return { ...reply, text: asText(said.answer) };
  // Half a call must not pass for an answer.
  return /^\W*(json\s*)?\{\s*"tool"/.test(reply.text) ? { ...reply, malformedCall: 'it is not whole JSON' } : reply;
}

/** Without a schema to hold it, a model may put words or a fence around the object. */
export function objectIn(text: string): JsonObject | undefined {
  const value = jsonOrText(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1));
  return isObject(value) ? value : undefined;
}
