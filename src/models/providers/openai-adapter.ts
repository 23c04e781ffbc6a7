import OpenAI, { APIConnectionError, APIError } from 'openai';
import { asText, isObject, jsonOrText } from '../../base/json.js';
import type { Reply } from '../../replies/reply.js';
import { asChatMessage, asChatTools } from '../conversation.js';
import { hostOf } from '../hosts.js';
import { keyOf, keyVariableOf } from '../keys.js';
import type { Embedding } from '../model.js';
import {
  type Adapter,
  type CallControl,
  type Completion,
  type Model,
  ModelError,
  type ModelRequest,
} from '../model.js';
import { patientFetch, retryAdvice, rootCause } from './http.js';
import { completionOf, quote, type ResponsePart, textIn } from './openai-reply.js';
import { saysFiltered, saysMalformedCall, saysTooLong } from './server-words.js';

// The call's own timeout-s always comes first.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const openaiAdapter: Adapter = {
  async complete(model: Model, request: ModelRequest, { signal, onText }: CallControl): Promise<Completion> {
    const { completions } = clientFor(model, signal).chat;
    const body = chatRequest(model, request);
    const parts: ResponsePart[] = [];
    try {
      if (!onText) parts.push((await completions.create(body)) ?? {});
      else {
        for await (const part of await completions.create({
          ...body,
          stream: true,
          stream_options: { include_usage: true },
        })) {
          parts.push(part);
          onText(textIn(part.choices?.[0]?.delta));
        }
      }
    } catch (error) {
      const reply = replyInError(model, error);
      if (reply) return { reply, inputTokens: 0, outputTokens: 0 };
      throw asModelError(model, error);
    }
    return completionOf(model, parts, onText !== undefined);
  },

  async embed(model: Model, input: string, signal: AbortSignal): Promise<Embedding> {
    // The client would otherwise ask for base64, which not every server gives.
    const reply = await clientFor(model, signal)
      .embeddings.create({ model: model.name, input, encoding_format: 'float' })
      .catch((error: unknown) => {
        throw asModelError(model, error);
      });
    return { vector: reply?.data?.[0]?.embedding as number[], inputTokens: reply?.usage?.prompt_tokens };
  },
};

function clientFor(model: Model, signal: AbortSignal): OpenAI {
  const key = keyOf(model);
  return new OpenAI({
    baseURL: hostOf(model),
    apiKey: key ?? 'none',
    defaultHeaders: key === undefined ? { Authorization: null } : {},
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    fetch: async (url, init) => withErrorField(await patientFetch(signal)(url, init)),
    logLevel: 'off',
  });
}

/** The client drops what a server says of a failure, unless that stands under `error`. */
async function withErrorField(response: Response): Promise<Response> {
  if (response.status < 400) return response;
  const said = jsonOrText(await response.text());
  const { status, headers } = response;
  return new Response(asText(isObject(said) && !said.error ? { error: said } : said), {
    status,
    headers: [...headers],
  });
}

function chatRequest(
  model: Model,
  { messages, schema, tools, options, seed }: ModelRequest,
): OpenAI.ChatCompletionCreateParamsNonStreaming {
  // OpenAI's reasoning models refuse the older name, and Ollama ignores the newer one.
  const isOpenAI = /(^|\.)openai(\.azure)?\.com$/.test(new URL(hostOf(model)).hostname);
  return {
    model: model.name,
    messages: messages.map(asChatMessage) as OpenAI.ChatCompletionMessageParam[],
    tools: asChatTools(tools),
    seed,
    temperature: options.temperature,
    top_p: options.topP,
    stop: options.stop,
    reasoning_effort: options.think as OpenAI.ReasoningEffort | undefined,
    [isOpenAI ? 'max_completion_tokens' : 'max_tokens']: options.maxTokens,
    response_format: schema ? { type: 'json_schema', json_schema: { name: 'reply', schema } } : undefined,
  };
}

/** Some servers give an error where others give a reply that says the same. They count no tokens for it. */
function replyInError(model: Model, error: unknown): Reply | undefined {
  if (!(error instanceof APIError)) return undefined;
  const [words, said] = [`${error.code} ${error.message}`, quote(model, error.message.replace(/^\d+ /, ''))];
  if (saysMalformedCall(words)) return { text: '', malformedCall: said };
  return saysFiltered(error.status, words) ? { text: '', refusal: said } : undefined;
}

function asModelError(model: Model, error: unknown): ModelError {
  const host = hostOf(model);
  if (!(error instanceof APIError) || error.status === undefined) {
    const what = error instanceof APIConnectionError ? 'The connection to' : 'The answer from';
    return new ModelError(
      `${what} ${host} failed (${quote(model, rootCause(error))}). Check that the server runs there.`,
      { retryable: true },
    );
  }
  const said = quote(model, error.message.replace(/^\d+ /, ''));
  if (saysTooLong(error.status, `${error.code} ${said}`))
    return new ModelError(
      `The prompt is too long for the context of ${model.name} (${said}). Shorten the prompt, or lower (max-tokens N).`,
      { reason: 'context' },
    );
  return new ModelError(
    `${host} answered ${error.status} for ${model.name}: ${said}. ${cureFor(model, error.status)}`,
    retryAdvice(error.status, error.headers),
  );
}

function cureFor(model: Model, status: number): string {
  if (status === 401 || status === 403) return `Check the API key in ${keyVariableOf(model)}.`;
  if (status === 404) return "Check the model's name, and the path of the host.";
  if (status === 429) return 'That is a rate limit or a quota: wait, or give the model (retries N).';
  if (status >= 500) return 'The fault is in the server: try later, or give the model (retries N).';
  return "Check the model's options.";
}
