import { DivergenceError } from '../../base/errors.js';
import type { RecordedEffects } from '../../effects/effect.js';
import { checkReading } from '../../effects/recorded/divergence.js';
import { isReusable } from '../../journal/effect-kinds.js';
import type { Event, OutcomeEvent, UnusedEvent } from '../../journal/events.js';
import { Key } from '../../journal/key.js';
import { Spending } from '../../journal/spending.js';

/** The effects in a sweep's own journal: those of each trial's scorers, and those of each proposal. */
export class OwnEffects {
  private readonly byOwner = new Map<number | string, (OutcomeEvent | UnusedEvent)[]>();

  readonly add = (event: Event): void => {
    if (event.type !== 'outcome' && event.type !== 'unused') return;
    const owner = event.trial ?? Key.parse(event.key).agent;
    if (!this.byOwner.get(owner)?.push(event)) this.byOwner.set(owner, [event]);
  };

  /** Serves the calls and commands that the journal has, so that it holds each once. `owner` is a trial or a proposer's name. */
  forResume(owner: number | string): RecordedEffects | undefined {
    if (!this.byOwner.has(owner)) return undefined;
    const { outcomes, ...recorded } = this.collect(owner);
    return {
      ...recorded,
      recall({ text: key }, requestHash, { kind }) {
        const outcome = outcomes.get(key);
        return isReusable(kind) && outcome?.requestHash === requestHash ? outcome : undefined;
      },
    };
  }

  /** Serves all of one trial's scoring. Whatever the journal lacks is a divergence. */
  forReplay(trial: number): RecordedEffects {
    const { outcomes: _, ...recorded } = this.collect(trial);
    return {
      ...recorded,
      recall({ text: key }, requestHash, effect) {
        const outcome = recorded.nested(key);
        // A hook saw the trial's path and its live calls, which differ in a replay.
        if (effect.kind !== 'hook' && outcome.requestHash !== requestHash)
          throw new DivergenceError(`the scorer's request ${key} differs from the recorded one.`);
        checkReading(outcome, effect);
        return outcome;
      },
    };
  }

  private collect(owner: number | string): Omit<RecordedEffects, 'recall'> & { outcomes: Map<string, OutcomeEvent> } {
    const outcomes = new Map<string, OutcomeEvent>();
    const spending = new Spending();
    for (const event of this.byOwner.get(owner) ?? []) {
      spending.addEvent(event);
      if (event.type === 'outcome') outcomes.set(event.key, event);
    }
    const nested = (key: string): OutcomeEvent => {
      const outcome = outcomes.get(key);
      if (!outcome) throw new DivergenceError(`the sweep's journal has no record of the scorer's ${key}.`);
      return outcome;
    };
    return { outcomes, spending: spending.carriedOver(), nested, holds: () => true };
  }
}
