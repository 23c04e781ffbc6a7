import { callModel, ModelConfig } from '../../effects/kinds/model.js';
import type { Definition } from '../../kit/definition.js';
import { requireValid } from '../../kit/json/json-call.js';
import { flawsOf } from '../../replies/reply.js';
import type { Drafter } from './draft.js';
import { makePicker } from './picker.js';

export function drafterOf(definition: Definition): Drafter {
  const pickBy = definition.fields.get('pick-by');
  if (pickBy) return makePicker(pickBy, definition);
  if (definition.fields.has('raw'))
    definition.fields.get('raw')?.error('Without (pick-by …), this is an option of the model. Move it there.');
  const output = definition.fields.get('output');
  if (output) {
    const call = definition.jsonCall(definition.scope.schemas.named(output));
    return {
      calls: call.calls,
      config: call.config,
      async draft(effects, conversation) {
        const answer = await call.attempt(effects, conversation);
        if (answer.reply.refusal !== undefined) return { value: null, flaws: ['refused'] };
        return { value: requireValid(answer, effects), flaws: [], source: answer.reply };
      },
    };
  }
  const config = new ModelConfig(definition.model());
  return {
    calls: 1,
    config,
    async draft(effects, conversation) {
      const reply = await callModel(effects, config, conversation);
      if (reply.malformedCall !== undefined) effects.countInvalidReply(reply.malformedCall);
      return { value: reply.text, flaws: flawsOf(reply), source: reply };
    },
  };
}
