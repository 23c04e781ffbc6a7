import type { Definition } from '../kit/definition.js';
import type { Behaviour, Move } from '../plan/plan.js';

export function loop(definition: Definition): Behaviour {
  const { fields, routes } = definition;
  const times = fields.require('times')?.integer(0) ?? 1;
  if (!definition.route('on-repeat')) fields.error('A loop needs (on-repeat AGENT…), to start each round. Add it.');
  definition.route('on-done');
  if ((routes.get('on-repeat')?.length ?? 0) > 1 && !fields.has('wait-for')) {
    fields.error(
      'A loop with several on-repeat targets needs (wait-for AGENT…), to know when a round is over. Add it.',
    );
  }
  // The scheduler counts the rounds, as it counts a gate's rejections.
  const move: Move = {
    verdict: 'repeat',
    route: 'on-repeat',
    repeats: true,
    limit: { count: times + 1, instead: { verdict: 'done', route: 'on-done' } },
  };
  return { handles: 'relays', moves: [move], calls: 0, activate: async () => ({ move }) };
}
