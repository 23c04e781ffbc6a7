import type { EffectEvent } from '../../journal/events.js';
import type { Key } from '../../journal/key.js';
import type { Effect } from '../effect.js';
import { differentRequest } from './divergence.js';
import { RecordedRun } from './recorded-run.js';

/** Serves what the record has an outcome for. All else, failures too, is performed. */
export class Resuming extends RecordedRun {
  recall(key: Key, requestHash: string, effect: Effect): EffectEvent | undefined {
    const recorded = this.record.effects.get(key.text);
    if (recorded?.type !== 'outcome') return undefined;
    if (recorded.requestHash === requestHash) return recorded;
    // A hook that runs again may ask for something else, if it reads a clock or a file.
    if (key.isAsked) return undefined;
    throw differentRequest(this.record.source, recorded, effect);
  }
}
