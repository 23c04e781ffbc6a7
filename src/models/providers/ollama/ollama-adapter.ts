import { type ChatResponse, Ollama } from 'ollama';
import { messageOf } from '../../../base/errors.js';
import { type JsonObject, toJson } from '../../../base/json.js';
import { parseLogprobs, type TokenLogprobs } from '../../../replies/logprobs.js';
import type { ToolCall } from '../../../replies/reply.js';
import type { Arrival } from '../../cost/arrival.js';
import { hostOf } from '../../hosts/hosts.js';
import { keyOf, keyVariableOf } from '../../hosts/keys.js';
import type { Identity } from '../../identity.js';
import type { Embedding } from '../../model.js';
import {
  type Adapter,
  type CallControl,
  type Completion,
  type Model,
  ModelError,
  type ModelRequest,
} from '../../model.js';
import { UNTOLD } from '../../origin.js';
import { findContextError, quote } from '../errors/server-errors.js';
import { type Asked, type Complaint, readComplaint, saysMalformedCall } from '../errors/server-words.js';
import { applyFinish } from '../finish-reasons.js';
import { connectionFailure, fetchFor, rootCause, statusFailure } from '../http/http.js';
import { isRawPick, makeChatRequest, makeRawRequest } from './ollama-request.js';

// How the client reports a stream that the server ended in good order, but without its final line.
const ENDED_EARLY = 'Did not receive done';

// The server ends a stream in that way once a model has repeated one token this often.
const MOST_REPEATS = 30;

// Later servers say so, in the stream or as a status.
const REPEATED_ITSELF = 'token repeat limit';

/** An error that came as a status. It keeps the complaint, since some of those stand for a reply. */
class StatusError extends ModelError {
  constructor(
    { message, failure }: ModelError,
    readonly complaint: Complaint,
  ) {
    super(message, failure);
  }
}

export const ollamaAdapter: Adapter = {
  async identify(model: Model, signal: AbortSignal): Promise<Identity> {
    // It needs no pull, so it has no digest here.
    if (model.provider.isHosted?.(model.name)) return { digest: '', version: '' };
    const client = clientFor(model, signal);
    try {
      const { version } = await client.version();
      const shown = await client.show({ model: model.name });
      checkContext(model, shown.model_info as unknown as JsonObject | undefined);
      const digest = await findDigest(client, model);
      if (digest === undefined) throw missingModel(model);
      const warning = /^0\.([1-9]|1[0-2])\./.test(version)
        ? `Ollama ${version} may cut a long prompt without a word. Upgrade it to 0.13 or newer.`
        : undefined;
      return {
        digest,
        isProof: true,
        version: String(version),
        warning,
        lacksTools: shown.capabilities?.includes('tools') === false,
        lacksImages: shown.capabilities?.includes('vision') === false,
      };
    } catch (error) {
      throw asModelError(model, error);
    }
  },

  identifyAgain(model: Model, signal: AbortSignal): Promise<Identity | undefined> {
    return findDigest(clientFor(model, signal), model).then(
      (digest = UNTOLD) => ({ digest, isProof: true, version: '' }),
      () => undefined,
    );
  },

  async list(model: Model, signal: AbortSignal): Promise<string[]> {
    return (await clientFor(model, signal).list()).models.map(({ name }) => name);
  },

  async complete(model: Model, request: ModelRequest, { signal, onText, arrival }: CallControl): Promise<Completion> {
    let text = '';
    let thinking = '';
    let last = { token: '', repeats: 0 };
    const toolCalls: ToolCall[] = [];
    const logprobs: TokenLogprobs[] = [];
    const completion = (truncated: boolean, inputTokens: number, outputTokens: number): Completion => ({
      reply: {
        text,
        ...(thinking !== '' && { thinking }),
        ...(truncated && { truncated }),
        ...(toolCalls.length > 0 && { toolCalls }),
        ...(logprobs.length > 0 && { logprobs }),
        ...(toolCalls.length > 0 && thinking !== '' && { providerData: { thinking } }),
      },
      inputTokens,
      outputTokens,
    });
    try {
      for await (const part of streamParts(clientFor(model, signal, request, arrival), model, request)) {
        logprobs.push(...parseLogprobs(part.logprobs));
        text += part.message?.content ?? '';
        thinking += part.message?.thinking ?? '';
        arrival?.add((part.message?.content ?? '') + (part.message?.thinking ?? ''));
        const token = (part.message?.content || part.message?.thinking || '').trim();
        last = { token, repeats: token === last.token ? last.repeats + 1 : 1 };
        for (const { function: call } of part.message?.tool_calls ?? []) {
          toolCalls.push({ name: String(call.name), arguments: toJson(call.arguments ?? {}) });
          arrival?.add(call.name + JSON.stringify(call.arguments ?? {}));
        }
        if (part.message?.content) onText?.(part.message.content);
        if (!part.done) continue;
        const { reply, ...tokens } = completion(false, part.prompt_eval_count ?? 0, part.eval_count ?? 0);
        return { reply: applyFinish(model, reply, { reason: part.done_reason, tokens }), ...tokens };
      }
    } catch (error) {
      if (error instanceof ModelError && !(error instanceof StatusError)) throw error;
      const message = messageOf(error);
      const complaint =
        error instanceof StatusError
          ? error.complaint
          : readComplaint(model, request, { status: undefined, message, body: '' });
      if (saysMalformedCall(complaint))
        return {
          reply: { text, malformedCall: quote(model, complaint.message) },
          inputTokens: 0,
          outputTokens: 0,
        };
      const isStuck =
        complaint.words.includes(REPEATED_ITSELF) || (message.startsWith(ENDED_EARLY) && last.repeats >= MOST_REPEATS);
      if (!isStuck) throw asModelError(model, error);
    }
    // The server gives up on a model that repeats one token, and sends no counts, so they are estimated.
    return completion(true, 0, 0);
  },

  async embed(model: Model, input: string, signal: AbortSignal, arrival?: Arrival): Promise<Embedding> {
    try {
      const { embeddings, prompt_eval_count } = await clientFor(model, signal, input, arrival).embed({
        model: model.name,
        input,
        truncate: false,
        dimensions: model.options.dimensions,
        options: { num_ctx: model.options.context },
      });
      return { vector: embeddings?.[0] as number[], inputTokens: prompt_eval_count ?? 0 };
    } catch (error) {
      throw asModelError(model, error);
    }
  },
};

/** The parts of a raw completion come in the form of a chat's. */
async function* streamParts(
  client: Ollama,
  model: Model,
  request: ModelRequest,
): AsyncGenerator<Partial<ChatResponse>> {
  if (!request.options.raw) return yield* await client.chat(makeChatRequest(model, request));
  for await (const { response = '', ...part } of await client.generate(makeRawRequest(model, request))) {
    // The format chose the token of a pick, so the model's own choice takes its place.
    const top = isRawPick(request) ? part.logprobs?.[0]?.top_logprobs : undefined;
    const own = top?.[0] && { logprobs: [{ ...top[0], top_logprobs: top }] };
    yield { ...part, ...own, message: { role: 'assistant', content: top?.[0]?.token ?? response } };
  }
}

/** The server would clamp a context above the model's own without a word. */
function checkContext({ name, options: { context }, mayLowerContext }: Model, info: JsonObject | undefined): void {
  const own = info?.[`${info['general.architecture']}.context_length`];
  if (context === undefined || mayLowerContext || typeof own !== 'number' || context <= own) return;
  throw new ModelError(
    `The plan asks for (context ${context}), but ${name} has a context of only ${own} tokens. Lower it.`,
    { isFatal: true },
  );
}

async function findDigest(client: Ollama, model: Model): Promise<string | undefined> {
  const listed = (await client.list()).models.find(({ name }) => fullName(name) === fullName(model.name));
  return listed && String(listed.digest);
}

function fullName(name: string): string {
  const short = name.toLowerCase().replace(/^(registry\.ollama\.ai\/)?(library\/)?/, '');
  return /:[^/]*$/.test(short) ? short : `${short}:latest`;
}

/** Errors are read here, since the client would print to the console and drop the headers. */
function clientFor(model: Model, signal: AbortSignal, asked?: Asked, arrival?: Arrival): Ollama {
  const [host, key] = [hostOf(model), keyOf(model)];
  const send = fetchFor(model, signal, typeof asked === 'object', () => arrival?.begin(true));
  const checkedFetch: typeof fetch = async (url, init) => {
    const response = await send(url, init).catch((error: unknown) => {
      if (error instanceof ModelError) throw error;
      throw new ModelError(
        `Cannot reach Ollama at ${host} (${rootCause(error)}). Start it with "ollama serve", or set OLLAMA_HOST to where it runs.`,
        connectionFailure(error),
      );
    });
    if (!response.ok) {
      const { status, headers } = response;
      arrival?.refuse(status);
      const body = await response.text();
      const message = /^\{"error":"(.*)"\}\s*$/s.exec(body)?.[1]?.replaceAll('\\"', '"') ?? body;
      const complaint = readComplaint(model, asked, { status, headers, message, body });
      throw new StatusError(ollamaError(model, complaint), complaint);
    }
    if (!response.headers.get('content-type')?.includes('html')) return response;
    throw new ModelError(`${host} answers with a web page, so it is not an Ollama server. Check the host.`);
  };
  return new Ollama({ host, fetch: checkedFetch, headers: key ? { Authorization: `Bearer ${key}` } : undefined });
}

function ollamaError(model: Model, complaint: Complaint): ModelError {
  const { status, words } = complaint;
  const said = quote(model, complaint.message);
  if (status === 404 && /model/i.test(said)) return missingModel(model);
  const contextError = findContextError(model, complaint, "Shorten it, or raise the model's (context N).");
  if (contextError) return contextError;
  if (status === 401)
    return new ModelError(
      `Ollama refuses ${model.name} (${said}). Run "ollama signin", or set ${keyVariableOf(model)}.`,
      { isFatal: true },
    );
  if (/does not support thinking/.test(words))
    return new ModelError(`${model.name} cannot think. Remove (think …), or use a model that can.`, {
      isFatal: true,
      refusesThink: true,
    });
  if (/does not support embed/.test(words))
    return new ModelError(`${model.name} cannot embed. Give (embedder …) a model that can, like nomic-embed-text.`);
  if (/does not support tools/.test(words))
    return new ModelError(`${model.name} cannot call tools. Give it (tool-mode json), or use a model that can.`, {
      isFatal: true,
    });
  return new ModelError(
    `Ollama at ${hostOf(model)} answered ${status} for ${model.name}: ${said}. Its log may say more.`,
    statusFailure(complaint),
  );
}

function missingModel(model: Model): ModelError {
  return new ModelError(
    `Ollama at ${hostOf(model)} has no model "${model.name}". Get it with "ollama pull ${model.name}".`,
    { isFatal: true },
  );
}

function asModelError(model: Model, error: unknown): ModelError {
  if (error instanceof ModelError) return error;
  return new ModelError(
    `Ollama at ${hostOf(model)} broke off its answer (${rootCause(error)}). Check that it still runs.`,
    { cause: error, retryable: true },
  );
}
