// What the hash chain and the digest cover. All of it is part of the journal format.

import { sha256 } from '../base/hash.js';
import type { JsonObject } from '../base/json.js';
import type { Event, OutcomeEvent, StepEvent } from './events.js';
import type { Conclusion } from './schemas/conclusions.js';

/** An event's hash, from the canonical JSON of all its fields but `seq` and `hash`. */
export function chainHash(previousHash: string, seq: number, canonical: string): string {
  return sha256(previousHash + seq + canonical);
}

export function isStep(event: Event): event is StepEvent {
  return event.type === 'activation' || event.type === 'route' || event.type === 'percept' || event.type === 'action';
}

/** A step as the digest covers it, and as a replay compares it. */
export function stepText(step: StepEvent): string {
  if (step.type === 'activation') return `${step.agent}/${step.activation} ${step.from ?? ''} ${step.rejected}`;
  if (step.type !== 'route') return `${step.agent}/${step.activation} ${step.type} ${JSON.stringify(step.data)}`;
  let text = `${step.agent}/${step.activation} ${step.verdict} ${step.route ?? ''} ${step.to.join()} ${counted(step.critique)}`;
  for (const { author, outputHash, taints } of step.packets) {
    text += ` ${author} ${outputHash} ${taints.map(({ agent, reason }) => `${agent}:${reason}`).join()}`;
  }
  return text;
}

/** An outcome as the digest covers it. */
export function outcomeText({ key, kind, requestHash, value }: OutcomeEvent): string {
  if (kind !== 'model') return `${key} ${requestHash} ${JSON.stringify(value)}`;
  const reply = value as JsonObject;
  const rest = Object.keys(reply).length === 1 ? '{}' : JSON.stringify({ ...reply, text: undefined });
  return `${key} ${requestHash} ${counted(reply.text as string)} ${rest}`;
}

/** Its length marks where a text ends, at far less cost than quoting it. */
function counted(text: string | null): string {
  return text === null ? '-' : `${text.length}:${text}`;
}

export function isConclusion(event: Event): event is Conclusion {
  const { type } = event;
  return type === 'output' || type === 'inner' || type === 'node' || type === 'experience' || type === 'invalid';
}

/** A conclusion is journalled once under this name, however often its run is resumed. */
export function conclusionId(event: Conclusion): string {
  if (event.type === 'output') return `${event.agent}/${event.activation}`;
  if (event.type === 'inner') return event.key;
  if (event.type === 'node')
    return `${event.within ?? `${event.agent}/${event.activation}`} node ${event.id} ${event.stage}`;
  return event.type === 'invalid' ? `invalid reply ${event.number}` : `experience ${event.subject}.${event.at}`;
}
