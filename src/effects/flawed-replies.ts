import type { Json } from '../base/json.js';
import type { Reply } from '../replies/reply.js';

/** The replies of a run that were cut off or refused, so that whatever picks one later can tell. */
export class FlawedReplies {
  /** The words of each refusal so far. */
  readonly refusals: string[] = [];
  private readonly cutOff = new Set<string>();

  /** Gives the reply's flaw, if it has one. */
  note({ text, truncated, refusal }: Reply): 'truncated' | 'refused' | undefined {
    if (refusal === undefined && !truncated) return undefined;
    const flaw = refusal === undefined ? 'truncated' : 'refused';
    if (refusal === undefined) this.cutOff.add(text.trim());
    else this.refusals.push(refusal);

    return flaw;
  }

  wasCutOff(output: Json): boolean {
    return typeof output === 'string' && this.cutOff.has(output.trim());
  }
}
