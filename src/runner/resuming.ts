import type { EffectEvent } from '../journal/events.js';
import { differentRequest } from './divergence.js';
import type { Effect } from './effect.js';
import { Recorded } from './recorded.js';

/** Serves what the record has an outcome for. All else, failures too, is performed. */
export class Resuming extends Recorded {
  recall(key: string, requestHash: string, effect: Effect): EffectEvent | undefined {
    const recorded = this.record.effects.get(key);
    if (recorded?.type !== 'outcome') return undefined;
    if (recorded.requestHash === requestHash) return recorded;
    // A hook that runs again may ask for something else, if it reads a clock or a file.
    if (key.includes('/ask.')) return undefined;
    throw differentRequest(this.record.folder, recorded, effect);
  }
}
