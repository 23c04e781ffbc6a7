import { readDecider } from '../kit/decider.js';
import type { Definition } from '../kit/definition.js';
import { requireValid } from '../kit/json-call.js';
import { objectSchema } from '../kit/json-schema.js';
import type { Behaviour, Move } from '../plan/plan.js';

export function router(definition: Definition): Behaviour {
  const moves = new Map<string, Move>();
  for (const field of definition.fields.each('route')) {
    const label = field.at(0).word();
    if (!label) continue;
    if (moves.has(label.text)) field.error(`The label "${label.text}" is repeated. Keep one route for it.`);
    const route = `route ${label.text}`;
    definition.routes.set(route, field.values.length > 1 ? field.words(1) : []);
    moves.set(label.text, { verdict: label.text, route });
  }
  if (moves.size === 0) definition.fields.error('A router needs a (route LABEL AGENT…) for each label. Add them.');
  const labels = [...moves.keys()];
  const decider = readDecider<string, { route: string }>(definition, {
    shape: {
      expected: `one of ${JSON.stringify(labels)}`,
      schema: (z) => z.enum(labels),
    },
    schema: objectSchema({ route: { type: 'string', enum: labels } }),
    soleField: 'route',
    request: 'routerChoice',
    values: { labels: JSON.stringify(labels) },
    read: (answer, effects) => requireValid(answer, effects).route,
  });
  return {
    handles: 'judges',
    whenEmpty: 'goes on',
    moves: [...moves.values()],
    calls: decider.calls,
    activate: async (context, effects) => ({ move: moves.get(await decider.decide(context, effects)) as Move }),
  };
}
