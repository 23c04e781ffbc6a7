import * as z from 'zod/mini';
import { asText, jsonOrText } from '../../base/json.js';
import type { Message } from '../model.js';
import type { ChatAnswer, ChatRequest, Piece, Protocol } from './protocol.js';
import { JSON_OBJECT, joinPieces, parseBody, TEXT_PART, withToolNames } from './protocol.js';

const IGNORED = z.optional(z.unknown());
const ZERO = z.optional(z.literal(0));
const COUNT = z.optional(z.int().check(z.gte(1)));

const PART = z.union([
  TEXT_PART,
  z.object({
    type: z.literal('image_url'),
    image_url: z.object({ url: z.string(), detail: z.nullish(z.enum(['auto', 'high'])) }),
  }),
  z.object({ type: z.literal('input_audio'), input_audio: z.object({ data: z.string() }) }),
  z.object({ type: z.literal('file'), file: z.object({ file_data: z.string() }) }),
]);

const MESSAGE = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
  content: z.nullish(z.union([z.string(), z.array(PART)])),
  tool_calls: z.nullish(
    z.array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) })),
  ),
  tool_call_id: z.nullish(z.string()),
});

const TOOL = z.object({
  type: z.literal('function'),
  function: z.object({ name: z.string(), description: z.nullish(z.string()), parameters: z.nullish(JSON_OBJECT) }),
});

const REQUEST = z.strictObject({
  model: z.optional(z.string()),
  messages: z.array(MESSAGE).check(z.minLength(1)),
  tools: z.optional(z.array(TOOL)),
  tool_choice: z.optional(
    z.union([z.enum(['auto', 'none', 'required']), z.object({ function: z.object({ name: z.string() }) })]),
  ),
  parallel_tool_calls: z.optional(z.boolean()),
  response_format: z.optional(
    z.union([
      z.object({ type: z.enum(['text', 'json_object']) }),
      z.object({ type: z.literal('json_schema'), json_schema: z.object({ schema: JSON_OBJECT }) }),
    ]),
  ),
  temperature: z.optional(z.number().check(z.gte(0))),
  top_p: z.optional(z.number().check(z.gte(0), z.lte(1))),
  max_tokens: COUNT,
  max_completion_tokens: COUNT,
  stop: z.optional(z.union([z.string(), z.array(z.string())])),
  reasoning_effort: z.optional(z.string()),
  seed: z.optional(z.number()),
  stream: z.optional(z.boolean()),
  stream_options: z.optional(z.object({ include_usage: z.optional(z.boolean()) })),
  // These pass only with the value that changes nothing.
  n: z.optional(z.literal(1)),
  logprobs: z.optional(z.literal(false)),
  frequency_penalty: ZERO,
  presence_penalty: ZERO,
  // These do not bear on the reply.
  user: IGNORED,
  metadata: IGNORED,
  store: IGNORED,
  service_tier: IGNORED,
  prompt_cache_key: IGNORED,
  safety_identifier: IGNORED,
});

type Request = ChatRequest & { streamsUsage?: boolean };

/** OpenAI's Chat Completions. */
export const CHAT_COMPLETIONS: Protocol = {
  read(given): Request {
    const body = parseBody(REQUEST, given);
    const { tool_choice: choice = 'auto', response_format: format, stop } = body;
    return {
      model: body.model ?? '',
      messages: withToolNames(body.messages.map(messageFrom)),
      tools: (body.tools ?? []).map(({ function: { name, description, parameters } }) => ({
        name,
        description: description ?? '',
        parameters: parameters ?? { type: 'object', properties: {} },
      })),
      toolChoice: typeof choice === 'string' ? choice : { name: choice.function.name },
      hasOneCallAtMost: body.parallel_tool_calls === false,
      schema:
        format?.type === 'json_schema'
          ? format.json_schema.schema
          : format?.type === 'json_object'
            ? { type: 'object' }
            : null,
      options: {
        temperature: body.temperature,
        topP: body.top_p,
        maxTokens: body.max_completion_tokens ?? body.max_tokens,
        stop: typeof stop === 'string' ? [stop] : stop,
        think: body.reasoning_effort,
      },
      seed: body.seed,
      streams: body.stream === true,
      streamsUsage: body.stream_options?.include_usage,
    };
  },

  whole: (answer, request) => ({
    ...headOf(answer, request, 'chat.completion'),
    choices: [
      { index: 0, message: assistantMessage(answer, false), logprobs: null, finish_reason: finishReason(answer) },
    ],
    usage: usageOf(answer),
  }),

  stream(answer, request: Request) {
    const chunks = [
      { choices: [{ index: 0, delta: assistantMessage(answer, true), finish_reason: null }] },
      { choices: [{ index: 0, delta: {}, finish_reason: finishReason(answer) }] },
      ...(request.streamsUsage ? [{ choices: [], usage: usageOf(answer) }] : []),
    ];
    const head = headOf(answer, request, 'chat.completion.chunk');
    return `${chunks.map((chunk) => `data: ${JSON.stringify({ ...head, ...chunk })}\n\n`).join('')}data: [DONE]\n\n`;
  },
};

function messageFrom({ role, content, tool_calls: calls, tool_call_id: toolCallId }: z.infer<typeof MESSAGE>): Message {
  const toolCalls = calls?.map(({ id, function: { name, arguments: given } }) => ({
    id,
    name,
    arguments: jsonOrText(given),
  }));
  return {
    role: role === 'developer' ? 'system' : role,
    ...joinPieces(Array.isArray(content) ? content.map(readPart) : [{ text: content ?? '' }]),
    ...(toolCalls?.length && { toolCalls }),
    ...(role === 'tool' && { toolCallId: toolCallId ?? '' }),
  };
}

function readPart(part: z.infer<typeof PART>): Piece {
  if (part.type === 'text') return { text: part.text };
  if (part.type === 'image_url') return { data: part.image_url.url };
  return { data: part.type === 'file' ? part.file.file_data : part.input_audio.data };
}

function headOf({ id }: ChatAnswer, { model }: ChatRequest, object: string): object {
  return { id: `chatcmpl-${id}`, object, created: 0, model };
}

function assistantMessage({ reply: { text, refusal }, toolCalls }: ChatAnswer, isChunk: boolean): object {
  const calls = toolCalls.map(({ id, name, arguments: given }, index) => ({
    ...(isChunk && { index }),
    id,
    type: 'function',
    function: { name, arguments: asText(given) },
  }));
  const hasText = text !== '' || (calls.length === 0 && refusal === undefined);
  return {
    role: 'assistant',
    content: hasText ? text : null,
    refusal: refusal ?? null,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function finishReason({ reply, toolCalls }: ChatAnswer): string {
  if (reply.truncated) return 'length';
  return toolCalls.length > 0 ? 'tool_calls' : 'stop';
}

function usageOf({ inputTokens, outputTokens }: ChatAnswer): object {
  return { prompt_tokens: inputTokens, completion_tokens: outputTokens, total_tokens: inputTokens + outputTokens };
}
