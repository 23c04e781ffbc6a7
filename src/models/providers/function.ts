import { inspect } from 'node:util';
import { messageOf } from '../../base/errors.js';
import { copy, type JsonObject, jsonOrText, toJson } from '../../base/json.js';
import { loadModule } from '../../base/modules.js';
import { Stop } from '../../base/stop.js';
import { clip } from '../../base/text.js';
import { parseLogprobs } from '../../replies/logprobs.js';
import type { Reply, ToolCall } from '../../replies/reply.js';
import type {
  Adapter,
  CallControl,
  Completion,
  Embedding,
  FunctionModelReply,
  Model,
  ModelRequest,
  Provider,
} from '../model.js';
import { isCount, isSdkModel, ModelError, SERVER_OPTIONS } from '../model.js';

const VECTOR = { type: 'array', items: { type: 'number' } };

export const functionProvider: Provider = {
  name: 'function',
  // A module may export an object of the AI SDK, which is paced.
  unsupported: SERVER_OPTIONS.filter((name) => name !== 'rate' && name !== 'patience-s'),
  isUserCode: true,
  load: async () => adapter,
};

const adapter: Adapter = {
  async complete(model: Model, request: ModelRequest, control: CallControl): Promise<Completion> {
    let returned: unknown;
    try {
      const main = model.module ? await loadModule(model.module) : model.function;
      if (isSdkModel(main))
        return await (await import('./sdk/sdk-adapter.js')).completeWithSdk(main, model, request, control);
      returned = await main?.(request);
    } catch (error) {
      if (error instanceof Stop || error instanceof ModelError) throw error;
      throw new ModelError(`${nameOf(model)} threw: ${messageOf(error)}`, { cause: error, retryable: true });
    }
    if (typeof returned === 'string')
      return { reply: { text: returned }, inputTokens: 0, outputTokens: 0, unreported: true };
    const {
      toolCalls: given,
      truncated,
      refusal,
      finishReason,
      text = (given ?? refusal) === undefined ? undefined : '',
      inputTokens = 0,
      outputTokens = 0,
    } = (returned ?? {}) as FunctionModelReply;
    const toolCalls = toolCallsIn(given ?? []);
    if (
      typeof text !== 'string' ||
      typeof (refusal ?? '') !== 'string' ||
      typeof (truncated ?? false) !== 'boolean' ||
      typeof (finishReason ?? '') !== 'string' ||
      !toolCalls ||
      !isCount(inputTokens) ||
      !isCount(outputTokens)
    ) {
      const shape =
        'text or {text, toolCalls?: [{name, arguments}], truncated?, refusal?, logprobs?, finishReason?, inputTokens?, outputTokens?}';
      throw new ModelError(`${nameOf(model)} returned ${clip(inspect(returned), 200)}. It must return ${shape}.`);
    }
    const logprobs = parseLogprobs((returned as FunctionModelReply).logprobs);
    const reply: Reply = refusal
      ? { text: '', refusal }
      : {
          text,
          ...(truncated === true && { truncated }),
          ...(toolCalls.length > 0 && { toolCalls }),
          ...(logprobs.length > 0 && { logprobs }),
        };
    const isUnreported = ['inputTokens', 'outputTokens'].every((name) => (returned as JsonObject)[name] === undefined);
    const tokens = { inputTokens, outputTokens, ...(isUnreported && { unreported: true as const }) };
    if (finishReason === undefined) return { reply, ...tokens };
    const { applyFinish } = await import('./finish-reasons.js');
    return { reply: applyFinish(model, reply, { reason: finishReason ?? '', tokens }), ...tokens };
  },

  /** The function is asked as ever, for a list of numbers. */
  async embed(model: Model, text: string, signal: AbortSignal): Promise<Embedding> {
    const request: ModelRequest = {
      messages: [{ role: 'user', content: text }],
      schema: copy(VECTOR),
      tools: [],
      options: copy(model.options),
      seed: 0,
      agent: 'embedder',
      activation: 1,
      sample: 0,
      input: text,
    };
    const { reply, inputTokens, unreported } = await adapter.complete(model, request, { signal });
    return { vector: jsonOrText(reply.text) as number[], inputTokens, unreported };
  },
};

function toolCallsIn(given: ToolCall[]): ToolCall[] | undefined {
  try {
    const calls = given.map(({ name, arguments: values = {} }) => ({ name, arguments: toJson(values) }));
    return calls.every(({ name }) => typeof name === 'string') ? calls : undefined;
  } catch {
    return undefined;
  }
}

function nameOf(model: Model): string {
  return `The function model ${model.name}`.trimEnd();
}
