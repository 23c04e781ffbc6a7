import type { EffectEvent, EndEvent, JournalEvent, StartEvent, StepEvent } from './events.js';
import { readEvents, type Tail } from './reader.js';

/** A journal, arranged for looking things up. Prompts stay on disk: see `Requests`. */
export interface RunRecord {
  folder: string;
  start: StartEvent;
  steps: StepEvent[];
  effects: Map<string, EffectEvent>;
  /** Absent if the run was killed or is still going. */
  end: EndEvent | undefined;
  tail: Tail;
}

export function readRecord(folder: string, visit?: (event: JournalEvent) => void): RunRecord {
  let start: StartEvent | undefined;
  let end: EndEvent | undefined;
  const steps: StepEvent[] = [];
  const effects = new Map<string, EffectEvent>();
  const tail = readEvents(folder, (event) => {
    if (event.type === 'activation' || event.type === 'route') steps.push(event);
    else if (event.type === 'outcome' || event.type === 'failure') effects.set(event.key, event);
    else if (event.type === 'start') start = event;
    else if (event.type === 'end') end = event;
    visit?.(event);
  });
  return { folder, start: start as StartEvent, steps, effects, end, tail };
}
