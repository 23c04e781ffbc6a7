import * as z from 'zod/mini';
import type { Json, JsonObject } from '../../../base/json.js';
import { estimateTokens } from '../count-tokens.js';
import { Declined, describeError, Refusal } from '../errors.js';
import { OPENAI_HINTS, TOP_LOGPROBS } from '../openai-common.js';
import type { Backend, ChatRequest } from '../protocol.js';
import { COUNT, dropHints, JSON_OBJECT, parseBody, readSampling, SAMPLING } from '../protocol.js';
import { History } from './history.js';
import { ITEM, type Item, readMessages } from './input.js';
import { streamFailure, streamResponse, type Wanted, writeResponse } from './output.js';
import { readToolChoice, readTools, TOOL, TOOL_CHOICE } from './tools.js';

const HINTS = [
  ...OPENAI_HINTS,
  'client_metadata',
  'context_management',
  'max_tool_calls',
  'storage_routing',
  'stream_options',
];
const HINT = z.optional(z.unknown());

const REQUEST = z.strictObject({
  model: z.optional(z.string()),
  instructions: z.optional(z.string()),
  input: z.optional(z.union([z.string(), z.array(ITEM)])),
  previous_response_id: z.optional(z.string()),
  tools: z.optional(z.array(TOOL)),
  tool_choice: z.optional(TOOL_CHOICE),
  parallel_tool_calls: z.optional(z.boolean()),
  text: z.optional(
    z.strictObject({
      format: z.nullish(
        z.discriminatedUnion('type', [
          z.object({ type: z.enum(['text', 'json_object']) }),
          z.object({ type: z.literal('json_schema'), schema: JSON_OBJECT }),
        ]),
      ),
      verbosity: HINT,
    }),
  ),
  reasoning: z.optional(
    z.strictObject({
      effort: z.nullish(z.string()),
      mode: z.nullish(z.literal('standard')),
      context: HINT,
      // The summary is all of the thinking that the model gave.
      summary: HINT,
      generate_summary: HINT,
    }),
  ),
  ...SAMPLING,
  max_output_tokens: COUNT,
  top_logprobs: TOP_LOGPROBS,
  include: z.optional(z.array(z.string())),
  truncation: z.optional(z.enum(['auto', 'disabled'])),
  background: z.optional(z.literal(false)),
  store: z.optional(z.boolean()),
  stream: z.optional(z.boolean()),
});

type Body = z.infer<typeof REQUEST>;

/** OpenAI's Responses API, for one start of a program. */
export class Responses {
  private readonly history = new History();

  async serve(given: Json, backend: Backend): Promise<object | string> {
    const body = parseBody(REQUEST, given, HINTS, backend);
    const { conversation, request, wanted } = this.read(body, backend);
    const head = repeatRequest(given as JsonObject);
    try {
      const response = writeResponse(head, await backend.ask(request), wanted);
      this.history.add(conversation, response);
      return body.stream ? streamResponse(response) : response;
    } catch (error) {
      // The service finds a prompt too long only once its stream has begun, and clients look for that there.
      if (body.stream && error instanceof Declined && error.code === 'context_length_exceeded')
        return streamFailure(head, describeError(error, 'responses').error);
      throw error;
    }
  }

  async countTokens(given: Json, backend: Backend): Promise<object> {
    const { request } = this.read(parseBody(REQUEST, given, HINTS, backend), backend);
    return { object: 'response.input_tokens', ...estimateTokens(request, backend) };
  }

  private read(body: Body, backend: Backend): { conversation: Item[]; request: ChatRequest; wanted: Wanted } {
    const { input = [], instructions, include = [], text, reasoning } = body;
    dropHints(text, ['verbosity'], backend, 'text.');
    dropHints(reasoning, ['context'], backend, 'reasoning.');
    if (body.truncation === 'auto') backend.drop('truncation');
    const conversation = this.history.expand(
      body.previous_response_id,
      typeof input === 'string' ? [{ role: 'user', content: input }] : input,
    );
    // Instructions are no part of the conversation that a later request goes on with.
    const system: Item[] = instructions ? [{ role: 'system', content: instructions }] : [];
    const messages = readMessages([...system, ...conversation], backend);
    if (messages.length === 0) throw new Refusal('input is missing.');
    const added = conversation.flatMap((item) => ('tools' in item ? item.tools : []));
    const offered = readTools([...(body.tools ?? []), ...added], backend);
    const rivals = include.includes('message.output_text.logprobs')
      ? (body.top_logprobs ?? 0)
      : body.top_logprobs || undefined;
    const format = text?.format;
    const request: ChatRequest = {
      model: body.model ?? '',
      messages,
      ...readToolChoice(offered, body.tool_choice),
      hasOneCallAtMost: body.parallel_tool_calls === false,
      schema:
        format?.type === 'json_schema' ? format.schema : format?.type === 'json_object' ? { type: 'object' } : null,
      options: {
        ...readSampling(body),
        maxTokens: body.max_output_tokens,
        think: reasoning?.effort ?? undefined,
        logprobs: rivals,
      },
    };
    const hasEncryptedReasoning = include.includes('reasoning.encrypted_content');
    return { conversation, request, wanted: { offered, rivals, hasEncryptedReasoning } };
  }
}

/** A response repeats these fields of its request, and typed clients insist on some of them. */
function repeatRequest(given: JsonObject): JsonObject {
  const defaults: JsonObject = {
    model: '',
    instructions: null,
    previous_response_id: null,
    tools: [],
    tool_choice: 'auto',
    parallel_tool_calls: true,
    text: { format: { type: 'text' } },
    reasoning: null,
    temperature: null,
    top_p: null,
    max_output_tokens: null,
    metadata: {},
    store: true,
  };
  const repeated = Object.entries(defaults).map(([name, value]) => [name, given[name] ?? value]);
  return { object: 'response', created_at: 0, ...Object.fromEntries(repeated) };
}
