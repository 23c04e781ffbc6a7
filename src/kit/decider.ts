import type { Json, JsonObject } from '../base/json.js';
import type { Effects } from '../effects/effects.js';
import { callHook, type ReturnShape } from '../effects/kinds/hook.js';
import { callModel, ModelConfig } from '../effects/kinds/model.js';
import type { Context } from '../plan/plan.js';
import type { Definition } from './definition.js';
import type { JsonOptions, JsonReply } from './json/json-call.js';
import type { TextName } from './texts.js';

export interface Decider<Value> {
  calls: number;
  decide(context: Context, effects: Effects): Promise<Value>;
}

/** What is to be decided, and how a model is asked for it. */
interface Decision<Value extends Json, Reply extends Json> {
  shape: ReturnShape<Value>;
  schema: JsonObject;
  soleField?: string;
  isUsable?: JsonOptions['isUsable'];
  request: TextName;
  values?: Record<string, unknown>;
  /** What a reply decides, also when it is not valid. */
  read(answer: JsonReply<Reply>, effects: Effects): Value;
}

/** With `parse-file` a hook decides, with `prompt` the model, and with both the hook reads the model's free reply. */
export function readDecider<Value extends Json, Reply extends Json>(
  definition: Definition,
  decision: Decision<Value, Reply>,
): Decider<Value> {
  const hook = definition.hook('parse-file', decision.shape);
  const question = definition.question(hook ? undefined : decision.request, decision.values);
  if (hook)
    definition.fields
      .get('repairs')
      ?.error('(repairs …) is for what the model decides, and here a hook decides. Remove it.');

  if (hook && question) {
    const config = new ModelConfig(definition.model());
    return {
      calls: question.asks + 1 + hook.calls,
      async decide(context, effects) {
        const reply = await callModel(effects, config, await question.put(context, effects));
        if (reply.refusal !== undefined) {
          effects.countInvalidReply(reply.refusal);
          return decision.read({ reply, problem: 'it is a refusal' }, effects);
        }
        if (reply.truncated) effects.taint('truncated');
        const withReply = { ...context, reply: reply.text };
        return callHook(effects, hook, withReply);
      },
    };
  }
  if (hook) return { calls: hook.calls, decide: (context, effects) => callHook(effects, hook, context) };
  if (!question) {
    definition.fields.error(`${definition.name} has no way to decide. Add (prompt "…") or (parse-file "…").`);
    return { calls: 0, decide: () => Promise.reject(new Error('no way to decide')) };
  }
  const { schema, soleField, isUsable } = decision;
  const call = definition.jsonCall<Reply>(schema, definition.model(), { soleField, isUsable });
  return {
    calls: question.asks + call.calls,
    async decide(context, effects) {
      const judged = [context.draft ?? context.input, ...Object.values(context.from)];
      return decision.read(await call.attempt(effects, await question.put(context, effects), judged), effects);
    },
  };
}
