import { Stop } from '../base/stop.js';
import type { Definition, InnerPlan } from '../kit/definition.js';
import { delegating } from '../kit/tries/repeated.js';
import type { Behaviour } from '../plan/plan.js';

export function plan(definition: Definition): Behaviour {
  const field = definition.fields.require('plan');
  const inner = field && definition.scope.innerPlan?.(field, definition);
  // With the same input, its templates need of a dataset what this plan's do.
  if (!definition.has('input')) definition.innerTemplates = inner?.templates ?? [];
  const makesList = definition.has('samples') || definition.has('for-each');
  const sameSeeds = definition.fields.get('same-seeds');
  const hasSameSeeds = sameSeeds?.boolean() === true;
  if (hasSameSeeds && makesList)
    sameSeeds?.error('With the same seeds, every sample or item would be drawn alike. Remove (same-seeds …).');
  const behaviour = delegating(definition, {
    calls: inner?.calls ?? 0,
    toolCalls: inner?.toolCalls,
    async run(input, context, effects) {
      // A later activation must not repeat the draws of the first.
      const place = { ...effects.place, hasSameSeeds: hasSameSeeds && effects.key.doer.activation === 1 };
      const { taints, ...made } = await (inner as InnerPlan).run(input, context, place).catch((error: unknown) => {
        // A part of one try cannot stand for a list of them.
        if (error instanceof Stop && makesList) error.soFar = undefined;
        throw error;
      });
      for (const { reason } of taints) effects.taint(reason);
      return made;
    },
  });
  return { ...behaviour, passesInputOn: behaviour.passesInputOn && inner?.passesInputOn };
}
