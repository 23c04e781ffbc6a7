import { ReplyEndings } from '../replies/endings.js';
import type { Reply } from '../replies/reply.js';

/** The replies of a run that were cut off or refused, so that whatever picks one later can tell. */
export class FlawedReplies {
  /** The words of each refusal so far. */
  readonly refusals: string[] = [];
  readonly endings = new ReplyEndings();

  /** Gives the reply's flaw, if it has one. */
  note(reply: Reply): 'truncated' | 'refused' | undefined {
    this.endings.add(reply);
    if (reply.refusal === undefined) return reply.truncated ? 'truncated' : undefined;
    this.refusals.push(reply.refusal);
    return 'refused';
  }
}
