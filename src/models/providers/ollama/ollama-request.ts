import type { ChatRequest, GenerateRequest } from 'ollama';
import { isObject, type Json, type JsonObject } from '../../../base/json.js';
import { isImage } from '../../../journal/files/file-ref.js';
import { joinRawPrompt } from '../../adapting/raw-prompt.js';
import { asChatTools, asSamplingFields } from '../../conversation.js';
import { moveFilesToUser } from '../../message-files.js';
import { type Message, type Model, ModelError, type ModelRequest } from '../../model.js';

type Streamed = { stream: true };

export function makeChatRequest(model: Model, request: ModelRequest): ChatRequest & Streamed {
  const { messages, tools, options } = request;
  return {
    ...makeCommonFields(model, request),
    messages: moveFilesToUser(messages).map((message) => {
      const { role, content, toolCalls, name, providerData } = message;
      return {
        role,
        content,
        images: listImages(model, message),
        thinking: providerData?.thinking as string | undefined,
        tool_name: role === 'tool' ? name : undefined,
        tool_calls: toolCalls?.map((call) => ({
          function: { name: call.name, arguments: isObject(call.arguments) ? call.arguments : {} },
        })),
      };
    }),
    tools: asChatTools(tools),
    think: (options.think === 'none' ? false : options.think) as ChatRequest['think'],
  };
}

export function makeRawRequest(model: Model, request: ModelRequest): GenerateRequest & Streamed {
  const format = isRawPick(request) && { format: 'json' };
  return { ...makeCommonFields(model, request), ...format, prompt: joinRawPrompt(model, request), raw: true };
}

/**
 * The server gives no probabilities if the likeliest token ends the text. A format keeps it from choosing that one,
 * and leaves the probabilities as they are. In a chat, a format may change the prompt.
 */
export function isRawPick({ schema, options: { raw, logprobs = 0, maxTokens, temperature } }: ModelRequest): boolean {
  return raw === true && logprobs > 0 && maxTokens === 1 && temperature === 0 && !schema;
}

function makeCommonFields(
  model: Model,
  { schema, options, seed }: ModelRequest,
): Pick<ChatRequest, 'model' | 'format' | 'options' | 'logprobs' | 'top_logprobs'> & Streamed {
  const { maxTokens, context, jsonMode, logprobs } = options;
  // Without these two, the server silently cuts a prompt that is longer than the context.
  const neverCut = { truncate: false, shift: false };
  return {
    model: model.name,
    stream: true,
    format:
      !schema || jsonMode === 'prompt'
        ? undefined
        : jsonMode === 'object'
          ? 'json'
          : (withoutCrashingKeywords(schema) as JsonObject),
    options: { ...asSamplingFields(options), num_predict: maxTokens, num_ctx: context, seed },
    ...(logprobs !== undefined && { logprobs: true, top_logprobs: logprobs }),
    ...neverCut,
  };
}

/** As bytes, since the client would read a string as a path. The server puts them before their message's text. */
function listImages({ name }: Model, { parts }: Message): Uint8Array[] | undefined {
  const other = parts?.find((part) => !isImage(part));
  if (other)
    throw new ModelError(
      `Ollama takes only images, and a prompt for ${name} has ${other.mediaType}. Use another provider, or leave that file out.`,
      { isFatal: true },
    );
  return parts?.map(({ data = '' }) => Buffer.from(data, 'base64'));
}

/** `pattern` and `maxLength` can crash the server's grammar compiler. Replies are validated here in any case. */
function withoutCrashingKeywords(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(withoutCrashingKeywords);
  if (!isObject(schema)) return schema;
  const kept = Object.entries(schema).filter(
    ([key, value]) => !['pattern', 'maxLength'].includes(key) || isObject(value),
  );
  return Object.fromEntries(kept.map(([key, value]) => [key, withoutCrashingKeywords(value)]));
}
