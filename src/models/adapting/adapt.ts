// For a model that takes no tools or no schema, they are described in the prompt.
// `wording.ts` has a sample that reaches each text here, so that an edit changes the hash of a request.

import type { JsonObject } from '../../base/json.js';
import { joinSaid } from '../message-files.js';
import type { Message, ModelRequest, ToolSpec } from '../model.js';
import { hoistRefs } from './schema-refs.js';

export type Adaptable = Pick<ModelRequest, 'messages' | 'schema' | 'tools' | 'options'>;

export interface Adaptation<Request = Adaptable> {
  request: Request;
  /** For the journal, if anything was added. */
  adapted?: { instruction: string; toolMode?: 'json' };
}

export function adapt<Request extends Adaptable>(request: Request, lacksTools: boolean): Adaptation<Request> {
  const { toolMode = lacksTools ? 'json' : 'native' } = request.options;
  const mayAnswer = request.options.toolChoice === undefined;
  const retell = (message: Message): Message => withoutToolParts(message, mayAnswer);
  const plain = toolMode === 'json' ? { ...request, messages: request.messages.map(retell), tools: [] } : request;
  // A model whose tools are used up would otherwise go on writing calls, and one would pass for its answer.
  const isInToolLoop = !request.schema && request.messages.some(({ toolCalls }) => toolCalls);
  if (toolMode === 'json' && (request.tools.length > 0 || isInToolLoop)) {
    const instruction = toolInstruction(request.tools, mayAnswer);
    const messages = withInstruction(plain.messages, instruction);
    return {
      request: { ...plain, messages, schema: toolSchema(request.tools, mayAnswer) },
      adapted: { instruction, toolMode },
    };
  }
  const { jsonMode } = request.options;
  if (!request.schema || (jsonMode !== 'object' && jsonMode !== 'prompt')) return { request: plain };
  const instruction = `Answer in JSON alone, to match this schema: ${JSON.stringify(request.schema)}`;
  return {
    request: { ...plain, messages: withInstruction(plain.messages, instruction) },
    adapted: { instruction },
  };
}

function withInstruction(messages: Message[], instruction: string): Message[] {
  const [first, ...rest] = messages;
  return first?.role === 'system'
    ? [{ ...first, content: `${first.content}\n\n${instruction}` }, ...rest]
    : [{ role: 'system', content: instruction }, ...messages];
}

function toolInstruction(tools: ToolSpec[], mayAnswer: boolean): string {
  if (tools.length === 0) return 'You can use no more tools. Reply in JSON alone, with "answer" (your text).';
  return [
    'You can use these tools:',
    ...tools.map(
      ({ name, description, parameters }) => `- ${name}: ${description} Its arguments: ${JSON.stringify(parameters)}`,
    ),
    mayAnswer
      ? 'Reply in JSON alone. To use a tool, give "tool" (its name) and "arguments". To reply without one, give only "answer" (your text).'
      : 'You must use one of them. Reply in JSON alone, with "tool" (its name) and "arguments".',
  ].join('\n');
}

function toolSchema(tools: ToolSpec[], mayAnswer: boolean): JsonObject {
  const objectOf = (properties: JsonObject): JsonObject => ({
    type: 'object',
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const $defs: JsonObject = {};
  const calls = tools.map(({ name, parameters }) =>
    objectOf({
      tool: { type: 'string', enum: [name] },
      arguments: { ...hoistRefs(parameters, $defs), type: 'object' },
    }),
  );
  const answer = objectOf({ answer: { type: 'string' } });
  if (calls.length === 0) return answer;
  return { anyOf: mayAnswer ? [...calls, answer] : calls, ...(Object.keys($defs).length > 0 && { $defs }) };
}

function withoutToolParts({ role, content, parts, toolCalls, name }: Message, mayAnswer: boolean): Message {
  if (role === 'tool')
    return {
      role: 'user',
      ...joinSaid([
        `The result of ${name}:\n`,
        { content, parts },
        mayAnswer ? '\n\nNow give your "answer", unless you need something else.' : '',
      ]),
    };
  const calls = toolCalls?.map((call) => JSON.stringify({ tool: call.name, arguments: call.arguments }));
  return { role, content: calls?.join('\n') ?? content, ...(parts && { parts }), ...(name && { name }) };
}
