import OpenAI, { APIConnectionError, APIError } from 'openai';
import type { Json } from '../base/json.js';
import { asText, isObject, jsonOrText } from '../base/json.js';
import { oneLine } from '../base/text.js';
import { asChatMessage, asChatTools } from './conversation.js';
import { hostOf } from './hosts.js';
import { patientFetch, retryAdvice, rootCause } from './http.js';
import { keyOf, keyVariableOf, withoutKeys } from './keys.js';
import type { Embedding, ToolCall } from './model.js';
import {
  type CallControl,
  type Completion,
  isCount,
  type Model,
  ModelError,
  type ModelRequest,
  type Provider,
} from './model.js';

/** A whole message, or a piece of one. Servers differ in where they put the thinking. */
type Said = {
  content?: string | null;
  refusal?: string | null;
  reasoning?: string;
  reasoning_content?: string;
  tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: Json } }[] | null;
};
type Choice = { message?: Said; delta?: Said; finish_reason?: string | null };
type Part = { choices?: Choice[]; usage?: OpenAI.CompletionUsage | null };

// A reply is changed only to hide a key that is too long to be an ordinary word.
const SHORTEST_KEY_IN_REPLY = 20;
// The call's own timeout-s always comes first.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const openaiProvider: Provider = {
  async complete(model: Model, request: ModelRequest, { signal, onText }: CallControl): Promise<Completion> {
    const { completions } = clientFor(model, signal).chat;
    const body = chatRequest(model, request);
    const parts: Part[] = [];
    try {
      if (!onText) parts.push((await completions.create(body)) ?? {});
      else {
        for await (const part of await completions.create({
          ...body,
          stream: true,
          stream_options: { include_usage: true },
        })) {
          parts.push(part);
          onText(part.choices?.[0]?.delta?.content ?? '');
        }
      }
    } catch (error) {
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

/** In a stream, the pieces of one call have the same index. */
function toolCallsIn(said: Said[], streamed: boolean): ToolCall[] {
  const calls = new Map<number, { name: string; text: string }>();
  for (const [at, { index, function: piece }] of said.flatMap((each) => each.tool_calls ?? []).entries()) {
    const place = streamed ? (index ?? at) : at;
    const { name = '', text = '' } = calls.get(place) ?? {};
    calls.set(place, { name: name || (piece?.name ?? ''), text: text + asText(piece?.arguments) });
  }
  return [...calls.values()].map(({ name, text }) => ({ name, arguments: jsonOrText(text.trim() || '{}') }));
}

function completionOf(model: Model, parts: Part[], streamed: boolean): Completion {
  const server = `${model.name} at ${hostOf(model)}`;
  const choices = parts.flatMap((part) => part.choices?.[0] ?? []);
  const said = choices.flatMap(({ message, delta }) => message ?? delta ?? []);
  const joined = (piece: (each: Said) => string | null | undefined): string =>
    withoutKeys(said.map(piece).join(''), [model], SHORTEST_KEY_IN_REPLY);
  const finish = choices.findLast((choice) => choice.finish_reason)?.finish_reason;
  const usage = parts.findLast((part) => part.usage)?.usage;

  if (said.length === 0)
    throw new ModelError(
      `${server} sent a reply with no choices. Check that the host is an OpenAI-compatible server, and read its log.`,
    );
  if (streamed && !finish)
    throw new ModelError(`${server} broke off its answer. Check that it still runs.`, { passing: true });
  const refusal =
    joined((each) => each.refusal) || (finish === 'content_filter' ? 'its content filter stopped the reply' : '');
  if (refusal)
    throw new ModelError(`${server} refused to answer: ${quote(model, refusal)}. Change the prompt or the model.`);
  if (!usage || !isCount(usage.prompt_tokens) || !isCount(usage.completion_tokens)) {
    throw new ModelError(
      `${server} sent a reply with no usage, so its tokens and cost cannot be held to their limits. Have the server report usage.`,
    );
  }
  const toolCalls = toolCallsIn(said, streamed);
  const thinking = joined((each) => each.reasoning_content ?? each.reasoning);
  return {
    reply: {
      text: joined((each) => each.content),
      ...(thinking !== '' && { thinking }),
      ...(finish === 'length' && { truncated: true }),
      ...(toolCalls.length > 0 && { toolCalls }),
    },
    inputTokens: usage.prompt_tokens,
    // Some servers count reasoning only in the total.
    outputTokens: Math.max(
      usage.completion_tokens,
      isCount(usage.total_tokens) ? usage.total_tokens - usage.prompt_tokens : 0,
    ),
  };
}

/** A server's words may repeat the key, so they go nowhere but through here, and never as an error's `cause`. */
function quote(model: Model, text: string): string {
  return oneLine(withoutKeys(text, [model]), 300).replace(/\.$/, '');
}

function asModelError(model: Model, error: unknown): ModelError {
  const host = hostOf(model);
  if (!(error instanceof APIError) || error.status === undefined) {
    const what = error instanceof APIConnectionError ? 'The connection to' : 'The answer from';
    return new ModelError(
      `${what} ${host} failed (${quote(model, rootCause(error))}). Check that the server runs there.`,
      { passing: true },
    );
  }
  const said = quote(model, error.message.replace(/^\d+ /, ''));
  return new ModelError(
    `${host} answered ${error.status} for ${model.name}: ${said}. ${cureFor(model, error.status, said)}`,
    retryAdvice(error.status, error.headers),
  );
}

function cureFor(model: Model, status: number, said: string): string {
  if (status === 401 || status === 403) return `Check the API key in ${keyVariableOf(model)}.`;
  if (status === 404) return "Check the model's name, and the path of the host.";
  if (status === 429) return 'That is a rate limit or a quota: wait, or give the model (retries N).';
  if (status >= 500) return 'The fault is in the server: try later, or give the model (retries N).';
  return /context/i.test(said) ? 'Shorten the prompt, or lower (max-tokens N).' : "Check the model's options.";
}
