import type { Json, JsonObject } from '../../base/json.js';
import { asText, isObject } from '../../base/json.js';
import type { Event, MessageEvent, OutcomeEvent } from '../events.js';
import { describeFile, interleave } from '../files/file-ref.js';
import type { Message } from '../message.js';

/** Puts requests back together from the messages and settings that a journal stores once each. */
export class Requests {
  private readonly messages = new Map<string, MessageEvent>();
  private readonly settings = new Map<string, JsonObject>();
  private readonly shown = new Set<string>();

  add(event: Event): void {
    if (event.type === 'message') this.messages.set(event.id, event);
    else if (event.type === 'settings') this.settings.set(event.id, event.settings);
  }

  /** The messages of a request that no earlier request given to this method had, and always its last one. */
  newMessages(request: JsonObject): MessageEvent[] {
    const messages = this.conversation(request, this.shown);
    for (const { id } of messages) this.shown.add(id);
    return messages;
  }

  /** The whole request, as lines to compare. */
  describe(request: JsonObject): string {
    const fields = {
      ...this.settings.get(String(request.settings)),
      ...request,
      settings: undefined,
      message: undefined,
    };
    const lines = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null);
    const messages = this.conversation(request).map((message) => `${messageText(message)}\n`);
    return lines.map(([name, value]) => `${name}: ${JSON.stringify(value)}\n`).join('') + messages.join('');
  }

  private conversation(request: JsonObject, known?: Set<string>): MessageEvent[] {
    const messages: MessageEvent[] = [];
    for (
      let message = this.messages.get(String(request.message));
      message;
      message = this.messages.get(message.previous ?? '')
    ) {
      if (messages.length > 0 && known?.has(message.id)) break;
      messages.push(message);
    }
    return messages.reverse();
  }
}

/** A lone user message as it is, and anything else with its roles. */
export function promptText(messages: MessageEvent[]): string {
  if (messages.length === 1 && messages[0]?.role === 'user') return showContent(messages[0]);
  return messages.map(messageText).join('\n\n');
}

/** A reply's text, and a line for each tool that it calls. */
export function replyText(reply: Json): string {
  const { text, toolCalls } = reply as JsonObject;
  if (!Array.isArray(toolCalls)) return String(text);
  return [text, ...toolCalls.filter(isObject).map((call) => `-> ${call.name} ${asText(call.arguments)}`)]
    .join('\n')
    .trimStart();
}

/** With a line for each file, in its place. */
function showContent(message: Message): string {
  return interleave(message)
    .map((piece) => (typeof piece === 'string' ? piece : describeFile(piece)))
    .join('\n');
}

function messageText(message: MessageEvent): string {
  const { role, toolCalls, name } = message;
  return `[${role}${name ? ` ${name}` : ''}]\n${replyText({ text: showContent(message), toolCalls: toolCalls ?? null })}`;
}

/** The text by which a conclusion may refer to an outcome: that of a reply, or a value that is text. */
export function findText({ kind, value }: OutcomeEvent): string | undefined {
  const text = kind === 'model' ? (value as JsonObject).text : value;
  return typeof text === 'string' ? text : undefined;
}

/** Whether a person wrote this reply in a model's place. Its request says so, which the digest covers. */
export function isWritten({ request }: Pick<OutcomeEvent, 'request'>): boolean {
  return request.written !== undefined;
}
