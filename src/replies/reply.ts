import type { JsonObject } from '../base/json.js';
import { type Json, jsonOrText } from '../base/json.js';

/** Arguments that are not JSON stay the text that they were. */
export type ToolCall = { name: string; arguments: Json };

/** A model's answer, as the journal holds it. */
export type Reply = {
  text: string;
  thinking?: string;
  truncated?: true;
  toolCalls?: ToolCall[];
  /** What the server said when the model, or a content filter, declined. The text is then blank. */
  refusal?: string;
  /** What the server said of a tool call that it could not parse. */
  malformedCall?: string;
  /** What the provider wants back with this reply, if the conversation goes on. */
  providerData?: JsonObject;
};

/** The taints that a reply brings, if its text is used. */
export function flawsOf({ text, truncated, refusal }: Reply): string[] {
  if (refusal !== undefined) return ['refused'];
  return [...(truncated ? ['truncated'] : []), ...(/\S/.test(text) ? [] : ['empty'])];
}

/** Moves thinking out of a reply's text.  */
export function withThinkingApart(reply: Reply, hasSpentAllTokens: boolean): Reply {
  const { thoughts, text, isUnclosed } = splitThinking(reply.text);
  const thinking = [reply.thinking ?? '', ...thoughts].filter(Boolean).join('\n');
  const onlyThought = hasSpentAllTokens && text.trim() === '' && !reply.toolCalls && reply.refusal === undefined;
  return {
    ...reply,
    text,
    ...(thinking !== '' && { thinking }),
    ...((isUnclosed || onlyThought) && { truncated: true }),
  };
}

/** Thinking is a leading `<think>` block, or all before a `</think>` whose opening tag was in the model's template. */
function splitThinking(whole: string): { thoughts: string[]; text: string; isUnclosed: boolean } {
  const thoughts: string[] = [];
  let start = 0;
  let isOpen = false;
  // In a reply that is JSON from end to end, a tag is only being talked about.
  const tags = whole.includes('think>') && jsonOrText(whole) === whole ? whole.matchAll(/<\/?think>/g) : [];
  for (const { 0: tag, index } of tags) {
    const before = (): string => whole.slice(start, index).trim();
    if (tag === '</think>') thoughts.push(before());
    else if (isOpen) continue;
    else if (before() !== '') break;
    [start, isOpen] = [index + tag.length, tag === '<think>'];
  }
  if (isOpen) return { thoughts: [...thoughts, whole.slice(start).trim()], text: '', isUnclosed: true };
  return { thoughts, text: start === 0 ? whole : whole.slice(start).trimStart(), isUnclosed: false };
}
