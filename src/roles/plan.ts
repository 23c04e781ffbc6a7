import type { Behaviour } from '../plan/plan.js';
import type { Definition, InnerPlan } from './kit/definition.js';
import { delegating } from './kit/repeated.js';

export function plan(definition: Definition): Behaviour {
  const field = definition.fields.require('plan');
  const inner = field && definition.scope.innerPlan?.(field, definition);
  return delegating(definition, {
    calls: inner?.calls ?? 0,
    toolCalls: inner?.toolCalls,
    async run(input, context, effects) {
      const { output, taints } = await (inner as InnerPlan).run(input, context, effects);
      for (const { reason } of taints) effects.taint(reason);
      return output;
    },
  });
}
