import type { OutcomeEvent, StepEvent } from '../../journal/events.js';
import { conclusionId, stepText } from '../../journal/hashing.js';
import { Key } from '../../journal/key.js';
import type { RunRecord } from '../../journal/record.js';
import type { Conclusion } from '../../journal/schemas/conclusions.js';
import type { Spending } from '../../journal/spending.js';
import type { Effect, RecordedEffects } from '../effect.js';
import type { Spent } from '../performed.js';
import { differentStep, divergence } from './divergence.js';

/** A run's own journal, to whose steps the run is held for as long as they last. */
export abstract class RecordedRun implements RecordedEffects {
  protected stepsTaken = 0;

  constructor(protected readonly record: RunRecord) {}

  get spending(): Spending {
    return this.record.spending;
  }

  holdsConclusion(conclusion: Conclusion): boolean {
    // What was recovered from the files of an earlier release is not in the journal.
    return this.record.topology !== undefined && this.record.conclusions.has(conclusionId(conclusion));
  }

  abstract recall(key: Key, requestHash: string, effect: Effect): ReturnType<RecordedEffects['recall']>;

  nested(key: string): OutcomeEvent {
    const recorded = this.record.effects.get(key);
    if (recorded?.type !== 'outcome')
      throw divergence(Key.parse(key), `the journal has no record of ${key}, which a hook asked for.`);
    return recorded;
  }

  unused(key: string): Spent[] {
    return this.record.unused.get(key) ?? [];
  }

  holds(step: StepEvent): boolean {
    const recorded = this.record.steps[this.stepsTaken];
    if (!recorded) return false;
    if (stepText(recorded) !== stepText(step)) throw differentStep(recorded, step);
    this.stepsTaken += 1;
    return true;
  }
}
