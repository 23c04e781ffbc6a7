import { SimAgentError } from '../base/errors.js';
import type { EffectEvent, EndEvent, JournalEvent, StartEvent, StepEvent, UnusedEvent } from './events.js';
import type { Tail } from './format.js';
import { isStep } from './hashing.js';
import { readEvents } from './reader.js';

/** A journal, arranged for looking things up. Prompts stay on disk: see `Requests`. */
export interface RunRecord {
  folder: string;
  start: StartEvent;
  steps: StepEvent[];
  effects: Map<string, EffectEvent>;
  /** What was paid for without a reply, by the key of the call. */
  unused: Map<string, UnusedEvent['usage'][]>;
  /** The run-wide limits that stand above the plan's own. */
  raisedLimits: Record<string, number>;
  /** The digest of each model that has one, by its model string. */
  digests: Map<string, string>;
  /** Absent if the run was killed or is still going. */
  end: EndEvent | undefined;
  tail: Tail;
}

export function readRecord(folder: string, visit?: (event: JournalEvent) => void): RunRecord {
  let start: StartEvent | undefined;
  let end: EndEvent | undefined;
  const steps: StepEvent[] = [];
  const effects = new Map<string, EffectEvent>();
  const unused: RunRecord['unused'] = new Map();
  const raisedLimits: Record<string, number> = {};
  const digests = new Map<string, string>();
  const failed: string[] = [];
  const tail = readEvents(folder, (event) => {
    if (event.type === 'sweep')
      throw new SimAgentError(
        `${folder} is a sweep, and this takes a run. Name one of its trials, or use "sim-agent report" or the class Experiment.`,
      );
    if (isStep(event)) steps.push(event);
    else if (event.type === 'outcome' || event.type === 'failure') effects.set(event.key, event);
    else if (event.type === 'unused') unused.set(event.key, [...(unused.get(event.key) ?? []), event.usage]);
    else if (event.type === 'model') digests.set(event.model, event.digest);
    else if (event.type === 'start') start = event;
    else if (event.type === 'end') end = event;
    if (event.type === 'failure') failed.push(event.key);
    if (event.type === 'start' || event.type === 'resume') {
      // A resume takes back the end, and the failures that led to it.
      end = undefined;
      for (const key of failed.splice(0)) if (effects.get(key)?.type === 'failure') effects.delete(key);
      Object.assign(raisedLimits, event.raisedLimits);
    }
    visit?.(event);
  });
  return { folder, start: start as StartEvent, steps, effects, unused, raisedLimits, digests, end, tail };
}
