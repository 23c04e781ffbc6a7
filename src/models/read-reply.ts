import type { Json, JsonObject } from '../base/json.js';
import { asText, isObject } from '../base/json.js';
import { jsonValuesIn } from '../replies/json-values.js';
import type { Reply } from '../replies/reply.js';
import { withThinkingApart } from '../replies/reply.js';
import type { Adaptation } from './adapting/adapt.js';
import type { Model, Tokens } from './model.js';

/**
 * Reads a reply as the server gave it: its thinking is set apart, and a tool call that was asked for as JSON is made one.
 * Reading twice could change a reply, so `raw` is what a later run has to start from.
 */
export function readReply(
  sent: Reply,
  { options }: Model,
  { outputTokens }: Tokens,
  adapted: Adaptation['adapted'],
): { value: Reply; raw?: Reply } {
  const { truncated: _, ...uncut } = sent;
  // A call for the rivals of one token has all that it asked for.
  const given: Reply = options.logprobs !== undefined && options.maxTokens === 1 ? uncut : sent;
  const reply = withThinkingApart(given, outputTokens >= options.maxTokens);
  if (adapted?.toolMode) return { value: withToolCall(reply), raw: given };
  const isSame = reply.text === given.text && reply.thinking === given.thinking && reply.truncated === given.truncated;
  return isSame ? { value: reply } : { value: reply, raw: given };
}

/** Reads a stored reply as if the server had just given it. */
export function readStoredReply(
  { value, raw, adapted }: { value: Json; raw?: JsonObject; adapted?: Adaptation['adapted'] },
  model: Model,
  tokens: Tokens,
): { value: Reply; raw?: Reply } {
  // Earlier releases kept a tool call that was asked for as JSON only as they had read it.
  if (raw === undefined && adapted?.toolMode) return { value: value as Reply };
  return readReply((raw ?? value) as Reply, model, tokens, adapted);
}

function withToolCall(reply: Reply): Reply {
  if (reply.refusal !== undefined) return reply;
  const said = findObject(reply.text);
  if (typeof said?.tool === 'string')
    return { ...reply, text: '', toolCalls: [{ name: said.tool, arguments: said.arguments ?? {} }] };
  if (said && 'answer' in said) return { ...reply, text: asText(said.answer) };
  // Half a call must not pass for an answer.
  return /^\W*(json\s*)?\{\s*"tool"/.test(reply.text) ? { ...reply, malformedCall: 'it is not whole JSON' } : reply;
}

/** Without a schema to hold it, a model may put words or a fence around the object. Of several, none is taken. */
export function findObject(text: string): JsonObject | undefined {
  const { found, endsInsideOne } = jsonValuesIn(text);
  const objects = found.flatMap(({ value }) => value).filter(isObject);
  return objects.length === 1 && !endsInsideOne ? objects[0] : undefined;
}
