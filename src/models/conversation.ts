import { copy } from '../base/json.js';
import { messageId } from '../journal/format.js';
import type { Message } from './model.js';

/** A conversation is its last message and a link to the rest, so that a new turn costs the same however long it is. */
export interface Conversation {
  id: string;
  message: Message;
  previous: Conversation | null;
}

export function extend(previous: Conversation | null, message: Message): Conversation {
  return { id: messageId(previous?.id ?? null, message), message, previous };
}

/** Copies of the messages, oldest first. */
export function messagesOf(conversation: Conversation): Message[] {
  const messages: Message[] = [];
  for (let link: Conversation | null = conversation; link; link = link.previous)
    messages.push(link.message.toolCalls ? copy(link.message) : { ...link.message });
  return messages.reverse();
}
