// What a page shows of a step's calls.

import { asText } from '../base/json.js';
import { Key } from '../journal/key.js';
import type { Message } from '../journal/message.js';
import { replyText } from '../journal/views/requests.js';
import { replyIn, sentIn, type TraceEffect, type TraceStep } from '../report/traces/trace.js';
import type { Calls } from './page-data.js';

/** Neighbours among a call's messages. Those that are not new were shown with an earlier call of its agent. */
type Stretch = { isNew: boolean; messages: ShownMessage[] };

/** A tool's result has the call that it answers. */
export type ShownMessage = Message & { answers?: string };

/** The call of the same agent before this one, and the messages that no call of that agent had sent or got. */
type Novelty = { before: TraceEffect | undefined; unseen: Set<Message> };

const novelties = new WeakMap<Calls, Map<TraceEffect, Novelty>>();

export function showMessage({ content, toolCalls }: Pick<Message, 'content' | 'toolCalls'>): string {
  return replyText({ text: content, toolCalls: toolCalls ?? null });
}

/** All that a call sent, in order. */
export function splitSent(calls: Calls, effect: TraceEffect): Stretch[] {
  const sent = sentIn(calls, effect);
  if (sent.length === 0) return [];
  if (!novelties.has(calls)) novelties.set(calls, findNovelties(calls));
  const { before, unseen } = novelties.get(calls)?.get(effect) ?? {};
  const earlier = before ? sentIn(calls, before) : [];
  // An edit gives every later message a new place in the journal, though only one has changed.
  const known = new Set([...earlier.map(identify), before && identifyReply(before)]);
  const lastReply = sent.findLastIndex(({ role }, at) => role === 'assistant' && at < sent.length - 1);
  const isNew = (message: Message, at: number): boolean =>
    at > lastReply ||
    (((at === 0 && message.role === 'system') || unseen?.has(message) === true) && !known.has(identify(message)));

  const stretches: Stretch[] = [];
  for (const { message, at } of pairResults(sent)) {
    const last = stretches.at(-1);
    const own = isNew(sent[at] as Message, at);
    if (last?.isNew === own) last.messages.push(message);
    else stretches.push({ isNew: own, messages: [message] });
  }
  return stretches;
}

export function listNewMessages(calls: Calls, effect: TraceEffect): ShownMessage[] {
  return splitSent(calls, effect).flatMap(({ isNew, messages }) => (isNew ? messages : []));
}

/** A program may return its tools' results in any order, so they are put into that of their calls. `at` is where each was sent. */
function pairResults(sent: Message[]): { message: ShownMessage; at: number }[] {
  let [asked, askedAt]: [NonNullable<Message['toolCalls']>, number] = [[], 0];
  const placed = sent.map((message, at) => {
    const place = message.role === 'tool' ? asked.findIndex(({ id }) => id === message.toolCallId) : -1;
    const call = asked[place];
    if (message.role !== 'tool') [asked, askedAt] = [message.toolCalls ?? [], at];
    // Some servers give every call the same id, which then tells nothing.
    if (!call || asked.findLastIndex(({ id }) => id === call.id) !== place) return { message, at, rank: at };
    return {
      message: { ...message, answers: `${call.name} ${asText(call.arguments)}` },
      at,
      rank: askedAt + 1 + place,
    };
  });
  return placed.sort((left, right) => left.rank - right.rank);
}

function findNovelties({ steps, messages }: Calls): Map<TraceEffect, Novelty> {
  const found = new Map<TraceEffect, Novelty>();
  const agents = new Map<string, { latest?: TraceEffect; sent: Set<Message>; replies: Set<string> }>();
  for (const effect of steps.flatMap(({ effects }) => effects)) {
    if (!effect.call) continue;
    const { agent: owner, doer } = Key.parse(effect.key);
    const agent = agents.get(`${owner} ${doer.agent}`) ?? { sent: new Set(), replies: new Set() };
    const unseen = new Set<Message>();
    for (
      let link = messages[effect.call.message];
      link && !agent.sent.has(link);
      link = messages[link.previous ?? -1]
    ) {
      agent.sent.add(link);
      if (!agent.replies.has(`${link.previous} ${identify(link)}`)) unseen.add(link);
    }
    found.set(effect, { before: agent.latest, unseen });
    agent.replies.add(`${effect.call.message} ${identifyReply(effect)}`);
    agents.set(`${owner} ${doer.agent}`, { ...agent, latest: effect });
  }
  return found;
}

function identify(message: Message): string {
  return `${message.role} ${message.parts?.map(({ $file }) => $file) ?? ''} ${showMessage(message).trim()}`;
}

function identifyReply(effect: TraceEffect): string {
  const { text = '', toolCalls } = replyIn(effect) ?? {};
  return identify({ role: 'assistant', content: replyText({ text, toolCalls: toolCalls ?? null }) });
}

/** A hook that only wrote a prompt is left out, since the call shows that prompt. */
export function listShownEffects({ messages }: Calls, { effects }: Pick<TraceStep, 'effects'>): TraceEffect[] {
  const prompts = new Set(
    effects.flatMap(({ call }) => {
      const last = messages[call?.message ?? -1];
      return [last?.content, messages[last?.previous ?? -1]?.content];
    }),
  );
  const isPrompt = ({ kind, value }: TraceEffect): boolean =>
    kind === 'hook' && typeof value === 'string' && prompts.has(value);
  const shown = effects.filter((effect) => effect.kind !== 'concept' && !isPrompt(effect));
  // A program ends after its calls, and is read before them.
  const programs = shown.filter(({ kind }) => kind === 'program');
  return programs.length === 1 ? [...programs, ...shown.filter(({ kind }) => kind !== 'program')] : shown;
}

export function isBelow({ key }: { key: string }, above: string): boolean {
  return key === above || key.startsWith(`${above}/`);
}
