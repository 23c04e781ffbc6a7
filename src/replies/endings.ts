import { isObject, type Json } from '../base/json.js';
import { findAnswerText } from './answers/fields.js';
import type { Reply } from './reply.js';

/** Which of a run's replies were cut off. It tells the outputs that end at such a cut from those that only came after one. */
export class ReplyEndings {
  private readonly cutOff = new Set<string>();
  private readonly whole = new Set<string>();

  add({ text, truncated, refusal }: Reply): void {
    if (refusal === undefined && text.trim() !== '') (truncated ? this.cutOff : this.whole).add(text.trim());
  }

  get hasCutReply(): boolean {
    return this.cutOff.size > 0;
  }

  /**
   * A packet's taint `truncated` decides, unless the output comes from a reply that ended by itself, and from no other.
   * If the output is just its `reply`, that decides, whatever became of another with the same words.
   */
  isCutOff(output: Json, taints: { reason: string }[], reply: Json = null): boolean {
    if (isObject(reply) && reply.text === output) return reply.truncated === true;
    if (!taints.some(({ reason }) => reason === 'truncated')) return false;
    const text = findAnswerText(output).trim();
    if (this.cutOff.has(text) || this.whole.has(text)) return this.cutOff.has(text);
    return comesFrom(this.cutOff, text) || !comesFrom(this.whole, text);
  }

  /** For an output that is in no packet, like a draft or a search's step. */
  holdsCutReply(output: Json): boolean {
    const text = findAnswerText(output).trim();
    if (this.cutOff.has(text) || this.whole.has(text)) return this.cutOff.has(text);
    return [...this.cutOff].some((reply) => text.includes(reply));
  }
}

/** A hook may add to a reply or take a part of it, and a field's text stands in its reply as JSON. */
function comesFrom(replies: Set<string>, text: string): boolean {
  const asJson = JSON.stringify(text);
  return [...replies].some((reply) => text.includes(reply) || reply.includes(text) || reply.includes(asJson));
}
