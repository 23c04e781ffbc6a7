import type { Json } from '../../base/json.js';
import type { Conversation } from '../../models/conversation.js';
import type { Reply } from '../../models/model.js';
import type { Effects } from '../../runner/effects.js';
import { Callee, callModel } from '../../runner/model-call.js';
import type { Definition } from '../kit/definition.js';

/** An output, and the taints that it brings if it is the one that is kept. */
export interface Draft {
  value: Json;
  flaws: string[];
}

/** How a worker gets a draft from its model. */
export interface Drafter {
  calls: number;
  draft(effects: Effects, conversation: Conversation): Promise<Draft>;
}

export function drafterOf(definition: Definition): Drafter {
  const output = definition.fields.get('output');
  if (output) {
    const call = definition.jsonCall(definition.scope.schemas.named(output));
    return {
      calls: call.calls,
      draft: async (effects, conversation) => ({ value: (await call.require(effects, conversation)).value, flaws: [] }),
    };
  }
  const callee = new Callee(definition.model());
  return {
    calls: 1,
    async draft(effects, conversation) {
      const reply = await callModel(effects, callee, conversation);
      return { value: reply.text, flaws: flawsOf(reply) };
    },
  };
}

export function flawsOf({ text, truncated }: Reply): string[] {
  return [...(truncated ? ['truncated'] : []), ...(/\S/.test(text) ? [] : ['empty'])];
}
