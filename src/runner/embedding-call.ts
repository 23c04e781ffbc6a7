import { costOf, isOnNetwork, type Model, modelString } from '../models/model.js';
import type { Effects } from './effects.js';

export function callEmbedder(effects: Effects, model: Model, text: string): Promise<number[]> {
  const { models } = effects.site.gateway;
  const agent = effects.lane.agent.name;
  const name = modelString(model);
  return effects.perform('embedding', () => ({
    kind: 'embedding',
    label: name,
    request: { model: model.module?.hash ?? name, text },
    precious: isOnNetwork(model),
    reuse: {
      origin: () => models.origin(model, agent),
      model: { name, costOf: ({ inputTokens }) => costOf(model, inputTokens, 0), isSourceless: false },
    },
    perform: () => models.embed(model, text, agent),
  }));
}
