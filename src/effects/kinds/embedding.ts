import type { Model } from '../../models/model.js';
import { modelString } from '../../models/model.js';
import type { Effect } from '../effect.js';
import type { Effects } from '../effects.js';

export function callEmbedder(effects: Effects, model: Model, text: string): Promise<number[]> {
  const key = effects.nextKey('embedding');
  const { dimensions } = model.options;
  const effect: Effect<number[]> = {
    kind: 'embedding',
    model,
    label: modelString(model),
    request: { model: model.module?.hash ?? modelString(model), text, ...(dimensions && { dimensions }) },
    fsync: model.provider.server !== undefined,
    origin: ({ models }) => models.origin(model, key),
    measurePrompt: () => Buffer.byteLength(text),
    perform: ({ models }) => models.embed(model, text, key),
  };
  return effects.perform(effect, key);
}
