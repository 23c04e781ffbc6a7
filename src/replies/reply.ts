import type { Json, JsonObject } from '../base/json.js';
import type { TokenLogprobs } from './logprobs.js';
import { splitThinking } from './thinking.js';

/** Arguments that are not JSON stay the text that they were. */
export type ToolCall = { name: string; arguments: Json };

/** A model's answer, as the journal holds it. */
export type Reply = {
  text: string;
  thinking?: string;
  truncated?: true;
  /** It was the context that cut it off, and not `max-tokens`. */
  filledContext?: true;
  toolCalls?: ToolCall[];
  /** What the server said when the model, or a content filter, declined. The text is then blank. */
  refusal?: string;
  /** What the server said of a tool call that it could not parse. */
  malformedCall?: string;
  /** Under `(logprobs N)`: each token that the model wrote, those of its thinking too. */
  logprobs?: TokenLogprobs[];
  /** What the provider wants back with this reply, if the conversation goes on. */
  providerData?: JsonObject;
};

/** For a reply that filled the context. */
export const CONTEXT_CURE = 'shorten the prompt, or give the model a larger context, with (context N) or on its server';

/** Why a reply was cut off, and the cure. It goes after "was cut off". */
export function explainCut({ filledContext }: Reply, whose = 'model'): string {
  return filledContext ? ` when the context was full, so ${CONTEXT_CURE}` : `, so raise the ${whose}'s (max-tokens N)`;
}

/** The taints that a reply brings, if its text is used. */
export function flawsOf({ text, truncated, refusal }: Reply): string[] {
  if (refusal !== undefined) return ['refused'];
  return [...(truncated ? ['truncated'] : []), ...(/\S/.test(text) ? [] : ['empty'])];
}

/** Moves thinking out of a reply's text. */
export function withThinkingApart(reply: Reply, hasSpentAllTokens: boolean): Reply {
  const { thoughts, text, isUnclosed } = splitThinking(reply.text, reply.thinking !== undefined);
  const thinking = [reply.thinking ?? '', ...thoughts].filter(Boolean).join('\n');
  const onlyThought = hasSpentAllTokens && text.trim() === '' && !reply.toolCalls && reply.refusal === undefined;
  return {
    ...reply,
    text,
    ...(thinking !== '' && { thinking }),
    ...((isUnclosed || onlyThought) && { truncated: true }),
  };
}
