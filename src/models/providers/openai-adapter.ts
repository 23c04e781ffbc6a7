import OpenAI, { APIConnectionError, APIError } from 'openai';
import type { Json } from '../../base/json.js';
import { asText, isObject, jsonOrText } from '../../base/json.js';
import { asChatMessage, asChatTools } from '../conversation.js';
import { hostOf, urlOf } from '../hosts.js';
import { headersOf, keyOf } from '../keys.js';
import type { Embedding, Message } from '../model.js';
import {
  type Adapter,
  type CallControl,
  type Completion,
  type Model,
  ModelError,
  type ModelRequest,
} from '../model.js';
import { BYTES_PER_TOKEN } from '../prices.js';
import { fetchFor } from './http.js';
import { findInModelList } from './model-list.js';
import { completionOf, type ResponsePart, textIn } from './openai-reply.js';
import { connectionError, replyInError, statusError } from './server-errors.js';
import { strictSchema } from './strict-schema.js';

// The call's own timeout-s always comes first.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const clients = new WeakMap<Model, { setup: string; client: OpenAI }>();

export const openaiAdapter: Adapter = {
  examine: findInModelList,

  async complete(model: Model, request: ModelRequest, { signal, onText }: CallControl): Promise<Completion> {
    const { completions } = clientFor(model, true).chat;
    const body = chatRequest(model, request);
    const parts: ResponsePart[] = [];
    try {
      if (!onText) {
        const whole: ResponsePart = (await completions.create(body, { signal })) ?? {};
        if (whole.error) throw new APIError(undefined, whole.error, undefined, undefined);
        parts.push(whole);
      } else {
        for await (const part of await completions.create(
          {
            ...body,
            stream: true,
            stream_options: { include_usage: true },
          },
          { signal },
        )) {
          parts.push(part);
          onText(textIn(part.choices?.[0]?.delta));
        }
      }
    } catch (error) {
      const reply =
        error instanceof APIError && replyInError(model, statusOf(error), String(error.code), wordsOf(error));
      if (reply) return { reply, inputTokens: 0, outputTokens: 0 };
      throw asModelError(model, error, parts.length > 0);
    }
    return completionOf(model, parts, onText !== undefined, request.tools.length > 0);
  },

  async embed(model: Model, input: string, signal: AbortSignal): Promise<Embedding> {
    // The client would otherwise ask for base64, which not every server gives.
    const reply = await clientFor(model, false)
      .embeddings.create({ model: model.name, input, encoding_format: 'float' }, { signal })
      .catch((error: unknown) => {
        throw asModelError(model, error);
      });
    const vector = reply?.data?.[0]?.embedding as number[];
    if (reply?.usage) return { vector, inputTokens: reply.usage.prompt_tokens };
    const warning = `${model.name} reports no usage for embeddings, so each is counted as a token for every ${BYTES_PER_TOKEN} bytes.`;
    return { vector, inputTokens: Math.ceil(Buffer.byteLength(input) / BYTES_PER_TOKEN), warnings: [warning] };
  },
};

/** A model keeps its client for as long as its address, its key and its headers stay the same. */
function clientFor(model: Model, isChat: boolean): OpenAI {
  const setup = JSON.stringify([isChat, urlOf(model), keyOf(model), headersOf(model)]);
  const known = clients.get(model);
  const client = known?.setup === setup ? known.client : newClient(model, isChat);
  clients.set(model, { setup, client });
  return client;
}

function newClient(model: Model, isChat: boolean): OpenAI {
  const send = fetchFor(model, undefined, isChat);
  const key = keyOf(model);
  return new OpenAI({
    baseURL: hostOf(model),
    apiKey: key ?? 'none',
    defaultHeaders: key === undefined ? { Authorization: null } : {},
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    fetch: async (url, init) => withErrorField(await send(url, init)),
    logLevel: 'off',
  });
}

/** The client drops what a server says of a failure, unless that stands under `error`. */
async function withErrorField(response: Response): Promise<Response> {
  if (response.status < 400) return response;
  const body = jsonOrText(await response.text());
  // Gemini sends a list of one.
  const said = Array.isArray(body) ? (body[0] ?? body) : body;
  const { status, headers } = response;
  return new Response(asText(isObject(said) && !said.error ? { error: said } : said), {
    status,
    headers: [...headers],
  });
}

function chatRequest(model: Model, request: ModelRequest): OpenAI.ChatCompletionCreateParamsNonStreaming {
  const { messages, tools, options, seed } = request;
  // OpenAI's reasoning models refuse the older name, and Ollama ignores the newer one.
  const isOpenAI = /(^|\.)openai(\.azure)?\.com$/.test(new URL(hostOf(model)).hostname);
  return {
    model: model.name,
    messages: chatMessages(messages) as OpenAI.ChatCompletionMessageParam[],
    tools: asChatTools(tools),
    seed,
    temperature: options.temperature,
    top_p: options.topP,
    stop: options.stop,
    reasoning_effort: options.think as OpenAI.ReasoningEffort | undefined,
    [options.maxTokensField ?? (isOpenAI ? 'max_completion_tokens' : 'max_tokens')]: options.maxTokens,
    response_format: responseFormat(request),
  };
}

/** What came with a message goes back with it. Once one has reasoning, DeepSeek wants that field on all. */
function chatMessages(messages: Message[]): object[] {
  const hasReasoning = messages.some(({ providerData }) => providerData?.reasoning_content !== undefined);
  return messages.map((message) => {
    const chat: { tool_calls?: object[] } = asChatMessage(message);
    if (message.role !== 'assistant') return chat;
    const {
      reasoning_content = hasReasoning ? '' : undefined,
      reasoning_details,
      extra_content,
    } = message.providerData ?? {};
    const tool_calls = chat.tool_calls?.map((call, at) => ({
      ...call,
      extra_content: (extra_content as Json[] | undefined)?.[at] ?? undefined,
    }));
    return { ...chat, tool_calls, reasoning_content, reasoning_details };
  });
}

function responseFormat({
  schema,
  options: { jsonMode },
}: ModelRequest): OpenAI.ChatCompletionCreateParams['response_format'] {
  if (!schema || jsonMode === 'prompt') return undefined;
  if (jsonMode === 'object') return { type: 'json_object' };
  const sent = jsonMode === 'strict' ? { schema: strictSchema(schema), strict: true } : { schema };
  return { type: 'json_schema', json_schema: { name: 'reply', ...sent } };
}

/** OpenRouter may send an error with the status 200, and the real one as its code. */
function statusOf({ status, code }: APIError): number | undefined {
  return status ?? (/^[45]\d\d$/.test(String(code)) ? Number(code) : undefined);
}

function wordsOf({ message }: APIError): string {
  return message.replace(/^\d+ /, '');
}

/** Once a part of the answer has come, the request was served, whatever the error says. */
function asModelError(model: Model, error: unknown, hasBegun = false): ModelError {
  if (error instanceof ModelError) return error;
  const status = error instanceof APIError && !hasBegun ? statusOf(error) : undefined;
  if (error instanceof APIError && status !== undefined)
    return statusError(model, status, error.headers, String(error.code), wordsOf(error));
  return connectionError(model, error instanceof APIConnectionError ? 'The connection to' : 'The answer from', error);
}
