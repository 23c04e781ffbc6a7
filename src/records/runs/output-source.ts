import { isObject, type Json, type JsonObject } from '../../base/json.js';
import type { RunRecord } from '../../journal/record.js';
import type { OutputEvent, Stored } from '../../journal/schemas/conclusions.js';
import { findOutputEvent, listAuthored } from './outputs.js';

/** What stands behind a run's output. Each is a list if its author made several tries, and null if there is none. */
export type OutputSource = { reply: Json; details: Json };

export function findOutputSource(record: RunRecord): OutputSource {
  const event = findFinalOutput(record);
  const stored = event?.source ?? event?.output;
  const details = event?.details ?? null;
  return { reply: addPick(stored ? resolveReply(record, stored) : null, details), details };
}

/** A pick's reply has its labels' probabilities too, as it has for the agents that follow. */
function addPick(reply: Json, details: Json): Json {
  if (Array.isArray(reply) && Array.isArray(details))
    return reply.map((each, at) => addPick(each, details[at] ?? null));
  return isObject(reply) && isObject(details) && 'probabilities' in details ? { ...reply, ...details } : reply;
}

/** A vote and its voter may have the same output, so the last that made it counts, unless the plan names one. */
function findFinalOutput(record: RunRecord): OutputEvent | undefined {
  const author = record.topology?.result;
  const made = listAuthored(record).findLast(
    ({ agent, hash }) => hash === record.result?.output && agent === (author ?? agent),
  );
  return made && findOutputEvent(record, made.id);
}

function resolveReply(record: RunRecord, stored: Stored): Json {
  if ('list' in stored) return stored.list.map((item) => resolveReply(record, item));
  const outcome = 'key' in stored ? record.effects.get(stored.key) : undefined;
  if (outcome?.type !== 'outcome' || outcome.kind !== 'model') return null;
  const { providerData: _, ...reply } = outcome.value as JsonObject;
  return reply;
}
