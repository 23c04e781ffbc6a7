import * as z from 'zod/mini';
import type { JsonObject } from '../../base/json.js';
import { isObject } from '../../base/json.js';
import type { Message } from '../model.js';
import type { ChatAnswer, ChatRequest, Protocol } from './protocol.js';
import { JSON_OBJECT, joinedText, joinPieces, parseBody, TEXT_CONTENT, TEXT_PART, withToolNames } from './protocol.js';

const IGNORED = z.optional(z.unknown());
const FORMAT = z.object({ type: z.literal('json_schema'), schema: JSON_OBJECT });

const FILE_PART = z.object({
  type: z.enum(['image', 'document']),
  source: z.union([z.object({ type: z.literal('base64'), data: z.string() }), z.object({ url: z.string() })]),
});
const CONTENT = z.union([z.string(), z.array(z.union([TEXT_PART, FILE_PART]))]);

const BLOCK = z.discriminatedUnion('type', [
  TEXT_PART,
  FILE_PART,
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: JSON_OBJECT }),
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), content: z.nullish(CONTENT) }),
]);
const MESSAGE = z.object({ role: z.enum(['user', 'assistant']), content: z.union([z.string(), z.array(BLOCK)]) });

const REQUEST = z.strictObject({
  model: z.optional(z.string()),
  system: z.optional(TEXT_CONTENT),
  messages: z.array(MESSAGE).check(z.minLength(1)),
  tools: z.optional(
    z.array(
      z.object({
        type: z.nullish(z.literal('custom')),
        name: z.string(),
        description: z.nullish(z.string()),
        input_schema: JSON_OBJECT,
      }),
    ),
  ),
  tool_choice: z.optional(
    z.object({
      type: z.enum(['auto', 'any', 'tool', 'none']),
      name: z.optional(z.string()),
      disable_parallel_tool_use: z.optional(z.boolean()),
    }),
  ),
  output_config: z.optional(z.strictObject({ format: z.nullish(FORMAT) })),
  output_format: z.optional(FORMAT),
  max_tokens: z.optional(z.int().check(z.gte(1))),
  temperature: z.optional(z.number().check(z.gte(0))),
  top_p: z.optional(z.number().check(z.gte(0), z.lte(1))),
  stop_sequences: z.optional(z.array(z.string())),
  stream: z.optional(z.boolean()),
  thinking: z.optional(z.object({ type: z.literal('disabled') })),
  // These do not bear on the reply.
  metadata: IGNORED,
  service_tier: IGNORED,
  cache_control: IGNORED,
});

type Block = { type: 'text'; text: string } | { type: 'tool_use'; id: string; name: string; input: JsonObject };

/** Anthropic's Messages. */
export const MESSAGES: Protocol = {
  read(given) {
    const body = parseBody(REQUEST, given);
    const { type = 'auto', name = '', disable_parallel_tool_use: hasOneCallAtMost = false } = body.tool_choice ?? {};
    const system: Message[] =
      joinedText(body.system) === '' ? [] : [{ role: 'system', content: joinedText(body.system) }];
    return {
      model: body.model ?? '',
      messages: withToolNames([...system, ...body.messages.flatMap(messagesFrom)]),
      tools: (body.tools ?? []).map((tool) => ({
        name: tool.name,
        description: tool.description ?? '',
        parameters: tool.input_schema,
      })),
      toolChoice: type === 'tool' ? { name } : type === 'any' ? 'required' : type,
      hasOneCallAtMost,
      schema: (body.output_config?.format ?? body.output_format)?.schema ?? null,
      options: {
        temperature: body.temperature,
        topP: body.top_p,
        maxTokens: body.max_tokens,
        stop: body.stop_sequences,
      },
      streams: body.stream === true,
    };
  },

  whole: wholeMessage,

  stream(answer, request) {
    const usage = { input_tokens: answer.inputTokens, output_tokens: 0 };
    const events = [
      { type: 'message_start', message: { ...wholeMessage(answer, request), content: [], stop_reason: null, usage } },
      ...blocksOf(answer).flatMap((block, index) => [
        {
          type: 'content_block_start',
          index,
          content_block: block.type === 'text' ? { ...block, text: '' } : { ...block, input: {} },
        },
        {
          type: 'content_block_delta',
          index,
          delta:
            block.type === 'text'
              ? { type: 'text_delta', text: block.text }
              : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
        },
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: stopReason(answer), stop_sequence: null },
        usage: { output_tokens: answer.outputTokens },
      },
      { type: 'message_stop' },
    ];
    return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  },
};

/** Each result of a tool is a message of its own, before the rest. */
function messagesFrom({ role, content }: z.infer<typeof MESSAGE>): Message[] {
  if (typeof content === 'string') return [{ role, content }];
  const results = content.flatMap((block): Message[] =>
    block.type === 'tool_result'
      ? [{ role: 'tool', ...readContent(block.content), toolCallId: block.tool_use_id }]
      : [],
  );
  const toolCalls = content.flatMap((block) =>
    block.type === 'tool_use' ? { id: block.id, name: block.name, arguments: block.input } : [],
  );
  const said = readContent(content.filter((block) => block.type !== 'tool_use' && block.type !== 'tool_result'));
  if (results.length > 0 && said.content === '' && !said.parts) return results;
  return [...results, { role, ...said, ...(toolCalls.length > 0 && { toolCalls }) }];
}

function readContent(content: z.infer<typeof CONTENT> | null | undefined): Pick<Message, 'content' | 'parts'> {
  if (!Array.isArray(content)) return { content: content ?? '' };
  return joinPieces(
    content.map((part) =>
      part.type === 'text' ? { text: part.text } : { data: 'url' in part.source ? part.source.url : part.source.data },
    ),
  );
}

function wholeMessage(answer: ChatAnswer, { model }: ChatRequest): object {
  return {
    id: `msg_${answer.id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: blocksOf(answer),
    stop_reason: stopReason(answer),
    stop_sequence: null,
    usage: { input_tokens: answer.inputTokens, output_tokens: answer.outputTokens },
  };
}

function blocksOf({ reply: { text }, toolCalls }: ChatAnswer): Block[] {
  const uses = toolCalls.map(
    ({ id, name, arguments: given }): Block => ({ type: 'tool_use', id, name, input: isObject(given) ? given : {} }),
  );
  return text === '' && uses.length > 0 ? uses : [{ type: 'text', text }, ...uses];
}

function stopReason({ reply, toolCalls }: ChatAnswer): string {
  if (reply.refusal !== undefined) return 'refusal';
  if (reply.truncated) return 'max_tokens';
  return toolCalls.length > 0 ? 'tool_use' : 'end_turn';
}
