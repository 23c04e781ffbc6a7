import * as z from 'zod/mini';
import { asText, jsonOrText } from '../../base/json.js';
import type { Message } from '../model.js';
import { joinPieces, type Piece, TEXT_PART, withToolNames } from './content.js';
import {
  CUSTOM,
  FUNCTION,
  findCustomInput,
  keepAllowed,
  OPENAI_HINTS,
  readCustom,
  readFunction,
  readImage,
  TOP_LOGPROBS,
  writeLogprobs,
} from './openai-common.js';
import type { Backend, ChatRequest, Choice, Protocol } from './protocol.js';
import { COUNT, JSON_OBJECT, parseBody, readSampling, SAMPLING } from './protocol.js';

const HINTS = [...OPENAI_HINTS, 'store', 'verbosity', 'prediction'];
/** As at OpenAI. */
const MOST_CHOICES = 128;

const PART = z.discriminatedUnion('type', [
  TEXT_PART,
  z.object({ type: z.literal('refusal'), refusal: z.string() }),
  z.object({ type: z.literal('image_url'), image_url: z.object({ url: z.string(), detail: z.nullish(z.string()) }) }),
  z.object({ type: z.literal('input_audio'), input_audio: z.object({ data: z.string() }) }),
  z.object({ type: z.literal('file'), file: z.object({ file_data: z.string() }) }),
]);

const CALL = z.union([
  z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }),
  z.object({ id: z.string(), custom: z.object({ name: z.string(), input: z.string() }) }),
]);

const MESSAGE = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
  name: z.nullish(z.string()),
  content: z.nullish(z.union([z.string(), z.array(PART)])),
  tool_calls: z.nullish(z.array(CALL)),
  tool_call_id: z.nullish(z.string()),
});

const TOOL = z.discriminatedUnion('type', [
  z.object({ type: z.literal('function'), function: FUNCTION }),
  z.object({ type: z.literal('custom'), custom: CUSTOM }),
]);

const NAME = z.object({ name: z.string() });
const NAMED_TOOL = z.union([z.object({ function: NAME }), z.object({ custom: NAME })]);

const REQUEST = z.strictObject({
  model: z.optional(z.string()),
  messages: z.array(MESSAGE).check(z.minLength(1)),
  tools: z.optional(z.array(TOOL)),
  tool_choice: z.optional(
    z.union([
      z.enum(['auto', 'none', 'required']),
      NAMED_TOOL,
      z.object({ allowed_tools: z.object({ mode: z.enum(['auto', 'required']), tools: z.array(NAMED_TOOL) }) }),
    ]),
  ),
  parallel_tool_calls: z.optional(z.boolean()),
  response_format: z.optional(
    z.discriminatedUnion('type', [
      z.object({ type: z.enum(['text', 'json_object']) }),
      z.object({ type: z.literal('json_schema'), json_schema: z.object({ schema: JSON_OBJECT }) }),
    ]),
  ),
  ...SAMPLING,
  max_tokens: COUNT,
  max_completion_tokens: COUNT,
  stop: z.optional(z.union([z.string(), z.array(z.string())])),
  reasoning_effort: z.optional(z.string()),
  seed: z.optional(z.number()),
  n: z.optional(z.int().check(z.gte(1), z.lte(MOST_CHOICES))),
  logprobs: z.optional(z.boolean()),
  top_logprobs: TOP_LOGPROBS,
  modalities: z.optional(z.array(z.literal('text'))),
  stream: z.optional(z.boolean()),
  stream_options: z.optional(z.object({ include_usage: z.optional(z.boolean()) })),
});

type Body = z.infer<typeof REQUEST>;

/** OpenAI's Chat Completions. */
export const serveChat: Protocol = async (given, backend) => {
  const body = parseBody(REQUEST, given, HINTS, backend);
  const request = readRequest(body, backend);
  const { id, choices, inputTokens, outputTokens } = await backend.ask(request);
  const head = { id: `chatcmpl-${id}`, created: 0, model: request.model };
  const usage = {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
  const { logprobs: rivals } = request.options;
  const written = choices.map((choice, index) => ({
    index,
    message: writeMessage(choice, body),
    logprobs: rivals === undefined ? null : { content: writeLogprobs(choice.reply, rivals), refusal: null },
    finish_reason: nameFinish(choice),
  }));
  if (!body.stream) return { ...head, object: 'chat.completion', choices: written, usage };
  const chunks = [
    ...written.flatMap(({ index, message: { role, ...delta }, logprobs, finish_reason }) => [
      // OpenAI's client counts the log-probabilities of a choice's first chunk twice.
      { choices: [{ index, delta: { role }, finish_reason: null }] },
      { choices: [{ index, delta, logprobs, finish_reason: null }] },
      { choices: [{ index, delta: {}, finish_reason }] },
    ]),
    ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
  ];
  const lines = chunks.map((chunk) => JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk }));
  return [...lines, '[DONE]'].map((line) => `data: ${line}\n\n`).join('');
};

function readRequest(body: Body, backend: Backend): ChatRequest {
  const { response_format: format, stop } = body;
  return {
    model: body.model ?? '',
    messages: withToolNames(body.messages.map((message) => readMessage(message, backend))),
    ...readTools(body, backend),
    hasOneCallAtMost: body.parallel_tool_calls === false,
    schema:
      format?.type === 'json_schema'
        ? format.json_schema.schema
        : format?.type === 'json_object'
          ? { type: 'object' }
          : null,
    options: {
      ...readSampling(body),
      maxTokens: body.max_completion_tokens ?? body.max_tokens,
      stop: typeof stop === 'string' ? [stop] : stop,
      think: body.reasoning_effort,
      logprobs: body.logprobs ? (body.top_logprobs ?? 0) : undefined,
    },
    choices: body.n === 1 ? undefined : body.n,
    seed: body.seed,
  };
}

function readTools(body: Body, backend: Backend): Pick<ChatRequest, 'tools' | 'toolChoice'> {
  const { tool_choice: choice = 'auto' } = body;
  const tools = (body.tools ?? []).map((tool) =>
    tool.type === 'function' ? readFunction(tool.function, backend) : readCustom(tool.custom, backend),
  );
  const readName = (tool: z.infer<typeof NAMED_TOOL>): string => ('custom' in tool ? tool.custom : tool.function).name;
  if (typeof choice === 'string') return { tools, toolChoice: choice };
  if (!('allowed_tools' in choice)) return { tools, toolChoice: { name: readName(choice) } };
  return { tools: keepAllowed(tools, choice.allowed_tools.tools.map(readName)), toolChoice: choice.allowed_tools.mode };
}

function readMessage(message: z.infer<typeof MESSAGE>, backend: Backend): Message {
  const { role, name, content, tool_calls: calls, tool_call_id: toolCallId } = message;
  const toolCalls = calls?.map(({ id, ...call }) =>
    'custom' in call
      ? { id, name: call.custom.name, arguments: { input: call.custom.input } }
      : { id, name: call.function.name, arguments: jsonOrText(call.function.arguments) },
  );
  return {
    role: role === 'developer' ? 'system' : role,
    ...joinPieces(Array.isArray(content) ? content.map((part) => readPart(part, backend)) : [{ text: content ?? '' }]),
    ...(toolCalls?.length && { toolCalls }),
    ...(role === 'tool' ? { toolCallId: toolCallId ?? '' } : name && { name }),
  };
}

function readPart(part: z.infer<typeof PART>, backend: Backend): Piece {
  if (part.type === 'text') return { text: part.text };
  if (part.type === 'refusal') return { text: part.refusal };
  if (part.type !== 'image_url') return { data: part.type === 'file' ? part.file.file_data : part.input_audio.data };
  return readImage(part.image_url.url, part.image_url.detail, backend);
}

function writeMessage(
  { reply: { text, refusal }, toolCalls }: Choice,
  { stream, tools = [] }: Body,
): Record<string, unknown> {
  const calls = toolCalls.map(({ id, name, arguments: given }, index) => ({
    ...(stream && { index }),
    id,
    ...(tools.some((tool) => tool.type === 'custom' && tool.custom.name === name)
      ? { type: 'custom', custom: { name, input: findCustomInput(given) } }
      : { type: 'function', function: { name, arguments: asText(given) } }),
  }));
  const hasText = text !== '' || (calls.length === 0 && refusal === undefined);
  return {
    role: 'assistant',
    content: hasText ? text : null,
    refusal: refusal ?? null,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function nameFinish({ reply, toolCalls }: Choice): string {
  if (reply.truncated) return 'length';
  return toolCalls.length > 0 ? 'tool_calls' : 'stop';
}
