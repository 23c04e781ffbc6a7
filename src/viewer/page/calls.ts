import { asText } from '../../base/json.js';
import type { Message } from '../../models/model.js';
import type { TraceEffect, TraceStep } from '../../report/trace.js';
import type { Calls } from '../page-data.js';

const changedSystems = new WeakMap<Calls, Map<TraceEffect, Message>>();

/** What a call sent since the last reply in its conversation, and its system prompt if the agent's last call had another. */
export function newlySent(calls: Calls, effect: TraceEffect): Message[] {
  const { messages } = calls;
  const sent: Message[] = [];
  for (
    let link = messages[effect.call?.message ?? -1];
    link && (link.role !== 'assistant' || sent.length === 0);
    link = messages[link.previous ?? -1]
  )
    sent.unshift(link);
  if (!changedSystems.has(calls)) changedSystems.set(calls, findChangedSystems(calls));
  const system = changedSystems.get(calls)?.get(effect);
  return system && sent[0] !== system ? [system, ...sent] : sent;
}

function findChangedSystems({ steps, messages }: Calls): Map<TraceEffect, Message> {
  const firsts: Message[] = [];
  for (const message of messages) firsts.push(firsts[message.previous ?? -1] ?? message);
  const changed = new Map<TraceEffect, Message>();
  const latest = new Map<string, Message>();
  for (const { agent, effects } of steps) {
    for (const effect of effects) {
      const first = firsts[effect.call?.message ?? -1];
      if (first?.role !== 'system') continue;
      if (latest.get(agent) !== first) changed.set(effect, first);
      latest.set(agent, first);
    }
  }
  return changed;
}

/** `sought` is in lower case. */
export function hasText(value: unknown, sought: string): boolean {
  if (typeof value === 'object' && value !== null)
    return Object.values(value).some((member) => hasText(member, sought));
  return asText(value).toLowerCase().includes(sought);
}

export function effectHas(calls: Calls, effect: TraceEffect, sought: string): boolean {
  return hasText(
    [effect.value, effect.request, effect.failure, newlySent(calls, effect).map(({ content }) => content)],
    sought,
  );
}

/** A hook that only wrote a prompt is left out, since the call shows that prompt. */
export function shownEffects(calls: Calls, { effects }: TraceStep): TraceEffect[] {
  const prompts = new Set(effects.flatMap((effect) => newlySent(calls, effect).map(({ content }) => content)));
  const isPrompt = ({ kind, value }: TraceEffect): boolean =>
    kind === 'hook' && typeof value === 'string' && prompts.has(value);
  const shown = effects.filter((effect) => effect.kind !== 'concept' && !isPrompt(effect));
  // A program ends after its calls, and is read before them.
  const programs = shown.filter(({ kind }) => kind === 'program');
  return programs.length === 1 ? [...programs, ...shown.filter(({ kind }) => kind !== 'program')] : shown;
}

/** Where in an inner plan an effect was, like `A, activation 2`. */
export function innerPlaceOf({ key }: TraceEffect): string {
  return [...key.matchAll(/\/@([^./]+)\.(\d+)/g)]
    .map(([, agent, activation]) => `${agent}, activation ${activation}`)
    .join(' › ');
}
