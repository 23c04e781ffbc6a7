import type { JsonObject } from '../../../base/json.js';
import { asText, isObject, type Json, jsonOrText } from '../../../base/json.js';
import { parseLogprobs } from '../../../replies/logprobs.js';
import type { Reply } from '../../../replies/reply.js';
import { splitThinking } from '../../../replies/thinking.js';
import { hostOf } from '../../hosts/hosts.js';
import { type Completion, type Model, ModelError, type Tokens } from '../../model.js';
import { noUsageError, quote } from '../errors/server-errors.js';
import { applyFinish } from '../finish-reasons.js';
import { type ChatUsage, readTier, readUsage } from './openai-usage.js';

type Content = string | ContentPart[] | null | undefined;
type ContentPart = { type?: string; text?: string; thinking?: Content; refusal?: string };

/** A whole message, or a piece of one. Servers differ in where they put the thinking. */
type Said = {
  content?: Content;
  refusal?: string | null;
  reasoning?: string;
  reasoning_content?: string;
  reasoning_details?: Json[];
  tool_calls?:
    | { index?: number; id?: string; extra_content?: Json; function?: { name?: string; arguments?: Json } }[]
    | null;
};
type ServerChoice = {
  message?: Said;
  delta?: Said;
  /** Of the older Completions. */
  text?: string;
  logprobs?: Json;
  finish_reason?: string | null;
  native_finish_reason?: string | null;
  /** A gateway puts its upstream's failure here, beside the part of the text that had come. */
  error?: Json;
};

/** A whole response, or one event of a stream. */
export type ResponsePart = {
  model?: string;
  choices?: ServerChoice[];
  service_tier?: string | null;
  usage?: ChatUsage | null;
};

export function completionOf(model: Model, parts: ResponsePart[], streamed: boolean, hadTools: boolean): Completion {
  const server = `${model.name} at ${hostOf(model)}`;
  const choices = parts.flatMap((part) => part.choices?.[0] ?? []);
  const said = choices.flatMap((choice) => findSaid(choice) ?? []);
  const last = choices.findLast((choice) => choice.finish_reason) ?? choices.at(-1);
  const tokens = tokensIn(parts);

  const failed = choices.find(({ error }) => error)?.error;
  if (failed)
    throw new ModelError(`${server} failed in the middle of its answer: ${quote(model, asText(failed))}.`, {
      retryable: true,
      tokens,
    });
  if (streamed && !last?.finish_reason)
    throw new ModelError(`${server} broke off its answer. Check that it still runs.`, { retryable: true, tokens });
  const reason = last?.finish_reason === undefined ? undefined : asText(last.finish_reason);
  const native = asText(last?.native_finish_reason) || undefined;
  const logprobs = choices.flatMap((choice) => parseLogprobs(choice.logprobs));
  const whole = { ...replyOf(model, said, streamed, hadTools), ...(logprobs.length > 0 && { logprobs }) };
  const reply = applyFinish(model, whole, { reason, native, tokens });
  if (said.length === 0 && reply.refusal === undefined)
    throw new ModelError(
      `${server} sent a reply with no choices. Check that the host is an OpenAI-compatible server, and read its log.`,
      { tokens },
    );
  const named = parts.findLast((part) => part.model)?.model;
  const version = named && quote(model, String(named));
  if (tokens || reply.refusal !== undefined) return { reply, version, inputTokens: 0, outputTokens: 0, ...tokens };
  throw noUsageError(server, streamed);
}

export function findSaid(choice: ServerChoice | undefined): Said | undefined {
  return choice?.message ?? choice?.delta ?? (typeof choice?.text === 'string' ? { content: choice.text } : undefined);
}

function replyOf(model: Model, said: Said[], streamed: boolean, hadTools: boolean): Reply {
  const joined = (piece: (each: Said) => string | null | undefined): string => said.map(piece).join('');
  const refusal = joined((each) => each.refusal ?? partsOf(each.content, ({ refusal }) => refusal));
  const text = joined(textIn);
  if (refusal !== '') return { text: '', refusal: quote(model, refusal) };
  const thinking = joined(readThinking);
  const calls = callsIn(said, streamed);
  const toolCalls = calls.map(({ name, text }) => ({
    name,
    arguments: jsonOrText(text.trim() || '{}'),
  }));
  const providerData = hadTools && providerDataIn(said, calls);
  return {
    text,
    ...(thinking !== '' && { thinking }),
    ...(toolCalls.length > 0 && { toolCalls }),
    ...(providerData && { providerData }),
  };
}

/** All that the model put out in a response or in one event of a stream, as far as it is shown. */
export function joinOutput({ choices }: ResponsePart): string {
  const said = findSaid(choices?.[0]);
  if (!said) return '';
  const calls = Array.isArray(said.tool_calls) ? said.tool_calls : [];
  const called = calls.map((call) => asText(call?.function?.name) + asText(call?.function?.arguments));
  return [textIn(said), readThinking(said), said.refusal, ...called].join('');
}

function readThinking(said: Said): string {
  return said.reasoning_content || said.reasoning || partsOf(said.content, thinkingOfPart);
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

export function tokensIn(parts: ResponsePart[]): Tokens | undefined {
  const last = parts.findLast((part) => part.usage);
  const tokens = readUsage(last?.usage);
  return tokens && { ...tokens, serviceTier: readTier(last?.service_tier) };
}

type WholeCall = { index?: number; id?: string; name: string; text: string; extra?: Json };

/** In a stream, the pieces of one call have the same index. Gemini gives one index, or none, to several whole calls. */
function callsIn(said: Said[], streamed: boolean): WholeCall[] {
  const calls: WholeCall[] = [];
  for (const { index, id, function: piece, extra_content: extra } of said.flatMap((each) => each.tool_calls ?? [])) {
    const [name, text] = [piece?.name ?? '', asText(piece?.arguments)];
    const open = streamed ? calls.findLast((call) => call.index === index) : undefined;
    const startsAnother =
      open &&
      name &&
      open.name &&
      (isObject(jsonOrText(open.text)) ? text !== '' || id !== open.id : name !== open.name);
    if (!open || startsAnother) calls.push({ index, id, name, text, extra });
    else Object.assign(open, { name: open.name || name, text: open.text + text, extra: open.extra ?? extra });
  }
  return calls;
}

/**
 * Thinking goes back in the field that it came in, since a service may refuse any other: DeepSeek's `reasoning_content`,
 * vLLM's `reasoning`, OpenRouter's details, or MiniMax's `<think>` block in the text. Gemini wants each call's signature.
 */
function providerDataIn(said: Said[], calls: WholeCall[]): JsonObject | undefined {
  const reasoning = said.flatMap((each) => each.reasoning_content ?? []);
  const details = said.flatMap((each) => each.reasoning_details ?? []);
  const plain = details.length > 0 ? '' : said.map((each) => asText(each.reasoning)).join('');
  const whole = said.map(textIn).join('');
  const { text, thoughts } = splitThinking(whole, said.some(readThinking));
  const data = {
    ...(calls.some(({ extra }) => extra) && { extra_content: calls.map(({ extra }) => extra ?? null) }),
    ...(reasoning.length > 0 && { reasoning_content: reasoning.join('') }),
    ...(details.length > 0 && { reasoning_details: details }),
    ...(calls.length > 0 && plain !== '' && { reasoning: plain }),
    ...(calls.length > 0 && thoughts.length > 0 && { think_block: whole.slice(0, whole.length - text.length) }),
  };
  return Object.keys(data).length > 0 ? data : undefined;
}
