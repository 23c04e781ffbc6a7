import { inspect } from 'node:util';
import { messageOf, Stop } from '../base/errors.js';
import { loadModule } from '../base/modules.js';
import { clip } from '../base/text.js';
import {
  type Completion,
  type FunctionModelReply,
  isCount,
  type Model,
  ModelError,
  type ModelRequest,
  type Provider,
} from './model.js';

export const functionProvider: Provider = {
  async complete(model: Model, request: ModelRequest): Promise<Completion> {
    let returned: unknown;
    try {
      const main = model.module ? await loadModule(model.module) : model.function;
      returned = await main?.(request);
    } catch (error) {
      if (error instanceof Stop) throw error;
      throw new ModelError(`${nameOf(model)} threw: ${messageOf(error)}`, { cause: error, passing: true });
    }
    if (typeof returned === 'string') return { reply: { text: returned }, inputTokens: 0, outputTokens: 0 };
    const { text, inputTokens = 0, outputTokens = 0 } = (returned ?? {}) as Partial<FunctionModelReply>;
    if (typeof text !== 'string' || !isCount(inputTokens) || !isCount(outputTokens)) {
      const shape = 'text or {text, inputTokens?, outputTokens?}';
      throw new ModelError(`${nameOf(model)} returned ${clip(inspect(returned), 200)}. It must return ${shape}.`);
    }
    return { reply: { text }, inputTokens, outputTokens };
  },
};

function nameOf(model: Model): string {
  return `The function model ${model.name}`.trimEnd();
}
