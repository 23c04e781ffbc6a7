// A search reads each text as a page shows it.

import { asText, isObject } from '../base/json.js';
import { shellWord } from '../base/shell.js';
import type { Action } from '../journal/percept.js';
import { replyText } from '../journal/views/requests.js';
import { readable } from '../records/readable.js';
import { replyIn, type TraceEffect, type TraceStep } from '../report/traces/trace.js';
import { showMessage } from './calls.js';
import type { Calls } from './page-data.js';

export function showAction({ tool, arguments: given }: Action): string {
  return `${tool} ${asText(given)}`;
}

export function showCommand(words: string[]): string {
  // A shell's script is what its reader wants.
  return words.length === 3 && /^(\S*\/)?(ba)?sh -l?c$/.test(words.slice(0, 2).join(' '))
    ? (words[2] as string)
    : words.map(shellWord).join(' ');
}

/** Whether its value is what a command printed, with its exit code. */
export function isCommand({ kind, value }: TraceEffect): boolean {
  return ['command', 'environment'].includes(kind) && isObject(value) && 'output' in value;
}

/** Whether its value is large and says nothing to a reader. */
export function hasHiddenValue({ kind }: TraceEffect): boolean {
  return kind === 'embedding' || kind === 'workspace';
}

/** All but the messages that it sent. */
export function listEffectTexts(effect: TraceEffect): string[] {
  const { value, request, command, failure } = effect;
  const reply = replyIn(effect);
  const printed = isCommand(effect) && isObject(value) ? value.output : value;
  const own = reply
    ? [reply.thinking, replyText(reply), reply.refusal]
    : hasHiddenValue(effect)
      ? []
      : [readable(printed)];
  return [command && showCommand(command), readable(request), ...own, failure?.error].flatMap((text) => text || []);
}

/** All but its effects. */
export function listStepTexts({ actions, percept, ending, output, inner = [] }: TraceStep): string[] {
  const texts = [
    percept?.text,
    ending?.critique,
    readable(output),
    ...actions.flatMap((action) => [showAction(action), readable(action.output)]),
    ...inner.flatMap((step) => [step.ending?.critique, readable(step.output)]),
  ];
  return texts.flatMap((text) => text || []);
}

/** Replies come first, since a prompt is much the same in every trial. */
export function listCallTexts({ steps, messages }: Calls): string[] {
  return [
    ...steps.flatMap((step) => [...step.effects.flatMap(listEffectTexts), ...listStepTexts(step)]),
    ...messages.map(showMessage),
  ];
}
