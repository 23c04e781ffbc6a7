import { type Conversation, extend } from '../models/conversation.js';

/** An agent's conversation so far, for `(history true)`. */
export class Thread {
  private system: Conversation | null = null;
  private last: Conversation | null = null;

  /** The history under this system message. It is rebuilt only if the system message has changed. */
  after(system: Conversation | null): Conversation | null {
    if (system?.id === this.system?.id) return this.last;
    const said: Conversation[] = [];
    for (let link = this.last; link && link.id !== this.system?.id; link = link.previous) said.push(link);
    this.system = system;
    this.last = said.reduceRight(
      (before: Conversation | null, { message, contents }) => ({ ...extend(before, message), contents }),
      system,
    );
    return this.last;
  }

  /** Takes a conversation that goes on from `after`, and its answer. */
  add(conversation: Conversation, answer: string): void {
    this.last = extend(conversation, { role: 'assistant', content: answer });
  }
}
