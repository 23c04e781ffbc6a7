import type { Json } from '../../../base/json.js';
import { asText, isObject } from '../../../base/json.js';
import { joinRawPrompt } from '../../adapting/raw-prompt.js';
import { retellToolCalls } from '../../adapting/tool-history.js';
import { asChatMessage, asChatTools, asSamplingFields } from '../../conversation.js';
import type { Arrival } from '../../cost/arrival.js';
import { BYTES_PER_TOKEN } from '../../cost/prices.js';
import { findHostname } from '../../hosts/hosts.js';
import { moveFilesToUser } from '../../message-files.js';
import type { Embedding, Message } from '../../model.js';
import {
  type Adapter,
  type CallControl,
  type Completion,
  type Model,
  ModelError,
  type ModelRequest,
} from '../../model.js';
import { connectionError, replyInError, statusError } from '../errors/server-errors.js';
import { type Asked, type Complaint, readComplaint, saysCrowded } from '../errors/server-words.js';
import { identifyByList } from '../listed-weights.js';
import { findInModelList } from '../model-list.js';
import { strictSchema } from '../strict-schema.js';
import { post, ServerError, streamedAnswer, wholeAnswer } from './openai-client.js';
import { completionOf, findSaid, joinOutput, type ResponsePart, textIn, tokensIn } from './openai-reply.js';

type EmbeddingAnswer = { data?: { embedding: number[] }[]; usage?: { prompt_tokens: number } };

const STREAMED = { stream: true, stream_options: { include_usage: true } };

export const openaiAdapter: Adapter = {
  examine: findInModelList,
  identify: identifyByList,

  async complete(model: Model, request: ModelRequest, { signal, onText, arrival }: CallControl): Promise<Completion> {
    const { raw } = request.options;
    const body = Object.assign((raw ? rawRequest : chatRequest)(model, request), onText && STREAMED);
    const parts: ResponsePart[] = [];
    try {
      const response = await post(model, raw ? 'completions' : 'chat/completions', body, signal);
      arrival?.begin(onText !== undefined);
      if (!onText) {
        parts.push(await wholeAnswer(response, arrival));
        arrival?.addWhole(parts.map(joinOutput));
      } else
        for await (const part of streamedAnswer(response) as AsyncIterable<ResponsePart>) {
          parts.push(part);
          arrival?.add(joinOutput(part));
          onText(textIn(findSaid(part.choices?.[0])));
        }
    } catch (error) {
      const said = error instanceof ServerError && isObject(error.said) ? [error.said] : [];
      const tokens = tokensIn([...parts, ...said]);
      const complaint = findComplaint(model, request, error);
      if (complaint?.status !== undefined && parts.length === 0) arrival?.refuse(complaint.status);
      const reply = complaint && replyInError(model, complaint);
      if (reply) return { reply, inputTokens: 0, outputTokens: 0, ...tokens };
      const { message, failure } = asModelError(model, error, complaint, parts.length > 0);
      throw new ModelError(message, { ...failure, tokens });
    }
    return completionOf(model, parts, onText !== undefined, request.tools.length > 0);
  },

  async embed(model: Model, input: string, signal: AbortSignal, arrival?: Arrival): Promise<Embedding> {
    const request = { model: model.name, input, encoding_format: 'float', dimensions: model.options.dimensions };
    const reply: EmbeddingAnswer = await post(model, 'embeddings', request, signal)
      .then((response) => {
        arrival?.begin(false);
        return wholeAnswer(response);
      })
      .catch((error: unknown) => {
        if (error instanceof ServerError) arrival?.refuse(error.status);
        throw asModelError(model, error, findComplaint(model, input, error));
      });
    const vector = reply.data?.[0]?.embedding as number[];
    if (reply.usage) return { vector, inputTokens: reply.usage.prompt_tokens };
    const warning = `${model.name} reports no usage for embeddings, so each is counted as a token for every ${BYTES_PER_TOKEN} bytes.`;
    return { vector, inputTokens: Math.ceil(Buffer.byteLength(input) / BYTES_PER_TOKEN), warnings: [warning] };
  },
};

function chatRequest(model: Model, request: ModelRequest): object {
  const { tools, options, seed } = request;
  // OpenAI's reasoning models refuse the older name, and Ollama ignores the newer one.
  const isOpenAI = /(^|\.)openai(\.azure)?\.com$/.test(findHostname(model));
  return {
    model: model.name,
    messages: chatMessages(moveFilesToUser(retellToolCalls(request))),
    tools: asChatTools(tools),
    tool_choice: tools.length > 0 ? options.toolChoice : undefined,
    seed,
    ...asSamplingFields(options),
    reasoning_effort: options.think,
    [options.maxTokensField ?? (isOpenAI ? 'max_completion_tokens' : 'max_tokens')]: options.maxTokens,
    response_format: responseFormat(request),
    ...(options.logprobs !== undefined && { logprobs: true, top_logprobs: options.logprobs }),
  };
}

/** For the older Completions, which continues a text. */
function rawRequest(model: Model, request: ModelRequest): object {
  const { maxTokens, logprobs } = request.options;
  return {
    model: model.name,
    prompt: joinRawPrompt(model, request),
    seed: request.seed,
    ...asSamplingFields(request.options),
    max_tokens: maxTokens,
    logprobs,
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
      reasoning,
      reasoning_details,
      think_block,
      extra_content,
    } = message.providerData ?? {};
    const tool_calls = chat.tool_calls?.map((call, at) => ({
      ...call,
      extra_content: (extra_content as Json[] | undefined)?.[at] ?? undefined,
    }));
    const content = asText(think_block) + message.content;
    return { ...chat, content, tool_calls, reasoning, reasoning_content, reasoning_details };
  });
}

function responseFormat({ schema, options: { jsonMode } }: ModelRequest): object | undefined {
  if (!schema || jsonMode === 'prompt') return undefined;
  if (jsonMode === 'object') return { type: 'json_object' };
  const sent = jsonMode === 'strict' ? { schema: strictSchema(schema), strict: true } : { schema };
  return { type: 'json_schema', json_schema: { name: 'reply', ...sent } };
}

function findComplaint(model: Model, asked: Asked, error: unknown): Complaint | undefined {
  if (!(error instanceof ServerError)) return undefined;
  const { status, headers, message, said } = error;
  return readComplaint(model, asked, { status, headers, message, body: asText(said) });
}

/** Once a part of the answer has come, the request was served, whatever the error says. */
function asModelError(model: Model, error: unknown, complaint: Complaint | undefined, hasBegun = false): ModelError {
  if (error instanceof ModelError) return error;
  if (complaint && (saysCrowded(complaint) || (complaint.status !== undefined && !hasBegun)))
    return statusError(model, complaint);
  return connectionError(model, 'The answer from', error);
}
