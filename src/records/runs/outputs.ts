import { damageError } from '../../base/errors.js';
import { hashJson } from '../../base/hash.js';
import type { Json } from '../../base/json.js';
import { Key } from '../../journal/key.js';
import { nameJournal, type RunRecord } from '../../journal/record.js';
import type { OutputEvent, Stored } from '../../journal/schemas/conclusions.js';
import { findText } from '../../journal/views/requests.js';

/** A run's activations that made a packet, each with that packet's hash. */
export function listAuthored({ steps }: RunRecord): { id: string; agent: string; hash: string }[] {
  return steps.flatMap((step) => {
    const [packet] = step.type === 'route' ? step.packets : [];
    return packet?.author === step.agent
      ? { id: `${step.agent}/${step.activation}`, agent: step.agent, hash: packet.outputHash }
      : [];
  });
}

/** `id` is like `Writer/2`. */
export function findOutputEvent(record: RunRecord, id: string): OutputEvent | undefined {
  const event = record.conclusions.get(id);
  return event?.type === 'output' ? event : undefined;
}

export function resolveStored(record: RunRecord, stored: Stored): Json {
  if ('value' in stored) return stored.value;
  if ('list' in stored) return stored.list.map((item) => resolveStored(record, item));
  const outcome = record.effects.get(stored.key);
  const text = outcome?.type === 'outcome' ? findText(outcome) : undefined;
  if (text === undefined)
    throw damageError(nameJournal(record), `an output refers to ${stored.key}, which has no text`);
  return text;
}

/** All that an activation wrote, in order. */
export function readDrafts(record: RunRecord, { drafts, output }: OutputEvent): Json[] {
  return (drafts ?? (output ? [output] : [])).map((draft) => resolveStored(record, draft));
}

/** The digest covers an output through its hash, so what is shown under one must be what it hashes. */
export function checkOutputs(record: RunRecord): void {
  for (const { id, agent, hash } of listAuthored(record)) {
    const stored = findOutputEvent(record, id)?.output;
    if (stored && hashJson(resolveStored(record, stored)) !== hash)
      throw damageError(
        nameJournal(record),
        `the output at ${agent}, activation ${Key.parse(id).activation}, does not match its hash`,
      );
  }
}
