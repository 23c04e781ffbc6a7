// Frameworks ask for an effort of reasoning by default, to suit the model that they name. Another one answers, which
// may not think at all. Its server then refuses the request, at no cost.

import type { Adapter, CallControl, Completion, Model, ModelRequest } from './model.js';
import { ModelError, modelString, placeOfModel } from './model.js';
import { completeOrFindOverflow } from './providers/errors/overflow.js';

/** Makes one run's calls, without a program's level of thinking where the model does not take it. */
export class OptionalThinking {
  private readonly refused = new Set<string>();

  constructor(private readonly warn: (text: string) => void) {}

  async complete(adapter: Adapter, model: Model, request: ModelRequest, control: CallControl): Promise<Completion> {
    const { think, ...options } = request.options;
    if (think === undefined || !model.mayIgnoreThink) return completeOrFindOverflow(adapter, model, request, control);
    const level = `${think} of ${placeOfModel(model)}`;
    if (!this.refused.has(level) && !model.provider.unsupported.includes('think'))
      try {
        return await completeOrFindOverflow(adapter, model, request, control);
      } catch (error) {
        if (!(error instanceof ModelError && error.failure.refusesThink)) throw error;
        this.refused.add(level);
        control.arrival?.sendAgain();
      }
    this.warn(
      `${modelString(model)} does not take the reasoning effort "${think}" that a program sent, so that was dropped.`,
    );
    return completeOrFindOverflow(adapter, model, { ...request, options }, control);
  }
}
