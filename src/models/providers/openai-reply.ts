import type OpenAI from 'openai';
import { asText, type Json, jsonOrText } from '../../base/json.js';
import { oneLine } from '../../base/text.js';
import type { Reply, ToolCall } from '../../replies/reply.js';
import { hostOf } from '../hosts.js';
import { redactApiKeys } from '../keys.js';
import { type Completion, isCount, type Model, ModelError, type Tokens } from '../model.js';
import { saysMalformedCall } from './server-words.js';

type Content = string | ContentPart[] | null | undefined;
type ContentPart = { type?: string; text?: string; thinking?: Content; refusal?: string };

/** A whole message, or a piece of one. Servers differ in where they put the thinking. */
type Said = {
  content?: Content;
  refusal?: string | null;
  reasoning?: string;
  reasoning_content?: string;
  tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: Json } }[] | null;
};
type ServerChoice = { message?: Said; delta?: Said; finish_reason?: string | null };

/** A whole response, or one event of a stream. */
export type ResponsePart = { choices?: ServerChoice[]; usage?: OpenAI.CompletionUsage | null };

// A reply is changed only to hide a key that is too long to be an ordinary word.
const SHORTEST_KEY_IN_REPLY = 20;

// Finish reasons.
const BROKEN_OFF = ['abort', 'error', 'insufficient_system_resource'];
const CUT_OFF = ['length', 'model_length', 'max_tokens'];
const FILTERED = /^(content_filter|refusal|safety)/;

export function completionOf(model: Model, parts: ResponsePart[], streamed: boolean): Completion {
  const server = `${model.name} at ${hostOf(model)}`;
  const choices = parts.flatMap((part) => part.choices?.[0] ?? []);
  const said = choices.flatMap(({ message, delta }) => message ?? delta ?? []);
  const finish = String(choices.findLast((choice) => choice.finish_reason)?.finish_reason ?? '').toLowerCase();
  const tokens = tokensIn(parts);

  if ((streamed && finish === '') || BROKEN_OFF.includes(finish))
    throw new ModelError(`${server} broke off its answer${finish && ` (${finish})`}. Check that it still runs.`, {
      retryable: true,
      tokens,
    });
  if (said.length === 0 && !FILTERED.test(finish))
    throw new ModelError(
      `${server} sent a reply with no choices. Check that the host is an OpenAI-compatible server, and read its log.`,
      { tokens },
    );
  const reply = replyOf(model, said, finish, streamed);
  if (tokens || reply.refusal !== undefined) return { reply, inputTokens: 0, outputTokens: 0, ...tokens };
  throw new ModelError(
    `${server} sent a reply with no usage, so its tokens and cost cannot be held to their limits. Have the server report usage.`,
    // The usage is the last event of a stream, so this may be one that was cut.
    { retryable: streamed },
  );
}

function replyOf(model: Model, said: Said[], finish: string, streamed: boolean): Reply {
  const joined = (piece: (each: Said) => string | null | undefined): string =>
    redactApiKeys(said.map(piece).join(''), [model], SHORTEST_KEY_IN_REPLY);
  const refusal = joined((each) => each.refusal ?? partsOf(each.content, ({ refusal }) => refusal));
  const text = joined(textIn);
  if (saysMalformedCall(finish)) return { text, malformedCall: quote(model, finish) };
  if (refusal !== '' || FILTERED.test(finish))
    return { text: '', refusal: quote(model, refusal || 'its content filter stopped the reply') };
  const thinking = joined((each) => each.reasoning_content ?? each.reasoning ?? partsOf(each.content, thinkingOfPart));
  const toolCalls = toolCallsIn(said, streamed);
  return {
    text,
    ...(thinking !== '' && { thinking }),
    ...(CUT_OFF.includes(finish) && { truncated: true }),
    ...(toolCalls.length > 0 && { toolCalls }),
  };
}

export function textIn(said: Said | undefined): string {
  if (!Array.isArray(said?.content)) return asText(said?.content);
  return partsOf(said.content, (part) => (isThinking(part) ? '' : part.text));
}

function thinkingOfPart(part: ContentPart): string {
  return isThinking(part) ? textIn({ content: part.thinking ?? part.text }) : '';
}

function isThinking({ type }: ContentPart): boolean {
  return /think|reason/.test(type ?? '');
}

function partsOf(content: Content, piece: (part: ContentPart) => string | undefined): string {
  return Array.isArray(content) ? content.map((part) => part && piece(part)).join('') : '';
}

function tokensIn(parts: ResponsePart[]): Tokens | undefined {
  const usage = parts.findLast((part) => part.usage)?.usage;
  if (!usage || !isCount(usage.prompt_tokens) || !isCount(usage.completion_tokens)) return undefined;
  // Some servers count reasoning only in the total.
  const beyondPrompt = isCount(usage.total_tokens) ? usage.total_tokens - usage.prompt_tokens : 0;
  return { inputTokens: usage.prompt_tokens, outputTokens: Math.max(usage.completion_tokens, beyondPrompt) };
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

/** A server's words may repeat the key, so they go nowhere but through here, and never as an error's `cause`. */
export function quote(model: Model, text: string): string {
  return oneLine(redactApiKeys(text, [model]), 300).replace(/\.$/, '');
}
