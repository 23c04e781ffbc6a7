import * as z from 'zod/mini';
import type { JsonObject } from '../../base/json.js';
import { isObject } from '../../base/json.js';
import type { Said } from '../message-files.js';
import type { Message, ToolSpec } from '../model.js';
import { joinPieces, TEXT_PART, withToolNames } from './content.js';
import { estimateTokens } from './count-tokens.js';
import { Refusal, refuseBuiltInTool } from './errors.js';
import type { Backend, ChatRequest, Choice, Protocol } from './protocol.js';
import { COUNT, JSON_OBJECT, parseBody, readSampling, SAMPLING, writeEvents } from './protocol.js';

const HINTS = [
  'metadata',
  'service_tier',
  'cache_control',
  'context_management',
  'diagnostics',
  'inference_geo',
  'speed',
  'user_profile_id',
];

const FORMAT = z.object({ type: z.literal('json_schema'), schema: JSON_OBJECT });

const FILE_PART = z.object({
  type: z.enum(['image', 'document']),
  source: z.union([z.object({ type: z.enum(['base64', 'text']), data: z.string() }), z.object({ url: z.string() })]),
});
const CONTENT = z.union([z.string(), z.array(z.discriminatedUnion('type', [TEXT_PART, FILE_PART]))]);

const BLOCK = z.discriminatedUnion('type', [
  TEXT_PART,
  FILE_PART,
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: JSON_OBJECT }),
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), content: z.nullish(CONTENT) }),
  // What the provider wants back of these is found by the ids of the calls.
  z.object({ type: z.enum(['thinking', 'redacted_thinking']) }),
]);
const MESSAGE = z.object({
  role: z.enum(['user', 'assistant', 'system']),
  content: z.union([z.string(), z.array(BLOCK)]),
});

const TOOL = z.object({
  type: z.nullish(z.string()),
  name: z.optional(z.string()),
  description: z.nullish(z.string()),
  input_schema: z.optional(JSON_OBJECT),
});

const REQUEST = z.strictObject({
  model: z.optional(z.string()),
  system: z.optional(z.union([z.string(), z.array(TEXT_PART)])),
  messages: z.array(MESSAGE).check(z.minLength(1)),
  tools: z.optional(z.array(TOOL)),
  tool_choice: z.optional(
    z.object({
      type: z.enum(['auto', 'any', 'tool', 'none']),
      name: z.optional(z.string()),
      disable_parallel_tool_use: z.optional(z.boolean()),
    }),
  ),
  output_config: z.optional(z.strictObject({ format: z.nullish(FORMAT), effort: z.nullish(z.string()) })),
  output_format: z.optional(FORMAT),
  max_tokens: COUNT,
  ...SAMPLING,
  stop_sequences: z.optional(z.array(z.string())),
  stream: z.optional(z.boolean()),
  thinking: z.optional(
    z.object({ type: z.enum(['disabled', 'between_tools', 'enabled', 'adaptive']), budget_tokens: COUNT }),
  ),
});

type Body = z.infer<typeof REQUEST>;

type Block =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string; signature: string }
  | { type: 'tool_use'; id: string; name: string; input: JsonObject };

/** Anthropic's Messages. */
export const serveMessages: Protocol = async (given, backend) => {
  const body = parseBody(REQUEST, given, HINTS, backend);
  const request = readRequest(body, backend);
  const { id, choices, inputTokens, outputTokens } = await backend.ask(request);
  const choice = choices[0] as Choice;
  const { thinking } = choice.reply;
  const thoughts: Block[] =
    thinking && request.options.think !== undefined ? [{ type: 'thinking', thinking, signature: id }] : [];
  const content = [...thoughts, ...writeBlocks(choice)];
  const head = { id: `msg_${id}`, type: 'message', role: 'assistant', model: request.model, stop_sequence: null };
  const usage = { input_tokens: inputTokens, output_tokens: outputTokens };
  const stop_reason = nameStop(choice);
  if (!body.stream) return { ...head, content, stop_reason, usage };
  return writeEvents([
    {
      type: 'message_start',
      message: { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 0 } },
    },
    ...content.flatMap((block, index) => {
      const { start, deltas } = splitBlock(block);
      return [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: outputTokens } },
    { type: 'message_stop' },
  ]);
};

export const countMessageTokens: Protocol = async (given, backend) =>
  estimateTokens(readRequest(parseBody(REQUEST, given, HINTS, backend), backend), backend);

function readRequest(body: Body, backend: Backend): ChatRequest {
  const { type = 'auto', name = '', disable_parallel_tool_use: hasOneCallAtMost = false } = body.tool_choice ?? {};
  const { content } = readContent(body.system);
  const system: Message[] = content === '' ? [] : [{ role: 'system', content }];
  return {
    model: body.model ?? '',
    messages: withToolNames([...system, ...body.messages.flatMap(readMessages)]),
    tools: (body.tools ?? []).map(readTool),
    toolChoice: type === 'tool' ? { name } : type === 'any' ? 'required' : type,
    hasOneCallAtMost,
    schema: (body.output_config?.format ?? body.output_format)?.schema ?? null,
    options: {
      ...readSampling(body),
      maxTokens: body.max_tokens,
      stop: body.stop_sequences,
      think: readThinking(body, backend),
    },
  };
}

function readTool({ type, name, description, input_schema: parameters }: z.infer<typeof TOOL>): ToolSpec {
  if (type && type !== 'custom') throw refuseBuiltInTool(type);
  if (name === undefined || !parameters) throw new Refusal('A tool lacks its name or its input_schema. Give it both.');
  return { name, description: description ?? '', parameters };
}

/** A level is what every provider takes, so a budget becomes one. */
function readThinking({ thinking, output_config: config }: Body, backend: Backend): string | undefined {
  if (thinking?.type !== 'enabled' && thinking?.type !== 'adaptive') {
    if (config?.effort) backend.drop('output_config.effort');
    return undefined;
  }
  const { budget_tokens: budget } = thinking;
  if (budget === undefined) return config?.effort ?? 'high';
  backend.drop('thinking.budget_tokens, which became a level');
  return budget < 4096 ? 'low' : budget < 16_384 ? 'medium' : 'high';
}

/** Each result of a tool is a message of its own, before the rest. */
function readMessages({ role, content }: z.infer<typeof MESSAGE>): Message[] {
  if (typeof content === 'string') return [{ role, content }];
  const results = content.flatMap((block): Message[] =>
    block.type === 'tool_result'
      ? [{ role: 'tool', ...readContent(block.content), toolCallId: block.tool_use_id }]
      : [],
  );
  const toolCalls = content.flatMap((block) =>
    block.type === 'tool_use' ? { id: block.id, name: block.name, arguments: block.input } : [],
  );
  const said = readContent(content.filter((block) => 'text' in block || 'source' in block));
  if (results.length > 0 && said.content === '' && !said.parts) return results;
  return [...results, { role, ...said, ...(toolCalls.length > 0 && { toolCalls }) }];
}

function readContent(content: z.infer<typeof CONTENT> | null | undefined): Said {
  if (!Array.isArray(content)) return { content: content ?? '' };
  return joinPieces(
    content.map((part) => {
      if (part.type === 'text') return { text: part.text };
      if ('url' in part.source) return { data: part.source.url };
      return part.source.type === 'text' ? { text: part.source.data } : { data: part.source.data };
    }),
  );
}

function writeBlocks({ reply: { text }, toolCalls }: Choice): Block[] {
  const uses = toolCalls.map(
    ({ id, name, arguments: given }): Block => ({ type: 'tool_use', id, name, input: isObject(given) ? given : {} }),
  );
  return text === '' && uses.length > 0 ? uses : [{ type: 'text', text }, ...uses];
}

/** A block as a stream has it: empty at first, and then filled. */
function splitBlock(block: Block): { start: Block; deltas: object[] } {
  if (block.type === 'text')
    return { start: { ...block, text: '' }, deltas: [{ type: 'text_delta', text: block.text }] };
  if (block.type === 'tool_use')
    return {
      start: { ...block, input: {} },
      deltas: [{ type: 'input_json_delta', partial_json: JSON.stringify(block.input) }],
    };
  return {
    start: { ...block, thinking: '', signature: '' },
    deltas: [
      { type: 'thinking_delta', thinking: block.thinking },
      { type: 'signature_delta', signature: block.signature },
    ],
  };
}

function nameStop({ reply, toolCalls }: Choice): string {
  if (reply.refusal !== undefined) return 'refusal';
  if (reply.truncated) return 'max_tokens';
  return toolCalls.length > 0 ? 'tool_use' : 'end_turn';
}
