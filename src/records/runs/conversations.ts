import type { Event, MessageEvent } from '../../journal/events.js';

/** What a call adds to a conversation. `continues` is the key of the call that had all the messages before. */
type Turn = { messages: MessageEvent[]; continues: string | null };

/** A run's messages, and which of them each call was the first to send. */
export class Conversations {
  private readonly messages = new Map<string, { message: MessageEvent; length: number }>();
  /** By the id of a call's last message: the key of a call for each text that came back. */
  private readonly answers = new Map<string, Map<string, string>>();

  add(event: Event): void {
    if (event.type === 'message')
      this.messages.set(event.id, { message: event, length: this.countMessages(event.previous) + 1 });
  }

  countMessages(last: string | null): number {
    return this.messages.get(last ?? '')?.length ?? 0;
  }

  /** Oldest first. */
  listMessages(last: string): MessageEvent[] {
    return [...this.walkBack(last)].reverse();
  }

  /** Takes the calls in their order. Whole conversations would grow with the square of their length. */
  takeTurn(key: string, last: string, reply: string | undefined): Turn {
    const turn: Turn = { messages: [], continues: null };
    for (const message of this.walkBack(last)) {
      const answers = message.role === 'assistant' ? this.answers.get(message.previous ?? '') : undefined;
      const repeated = answers?.get(message.content);
      // A program may send back other words than it was given, and those are new.
      if (repeated === undefined) turn.messages.push(message);
      if (!answers) continue;
      turn.continues = repeated ?? [...answers.values()].at(-1) ?? null;
      break;
    }
    turn.messages.reverse();
    if (reply !== undefined) this.answers.set(last, (this.answers.get(last) ?? new Map()).set(reply, key));
    return turn;
  }

  private *walkBack(last: string): Generator<MessageEvent> {
    for (let link = this.messages.get(last); link; link = this.messages.get(link.message.previous ?? ''))
      yield link.message;
  }
}
