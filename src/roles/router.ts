import { Stop } from '../base/stop.js';
import { oneLine } from '../base/text.js';
import { readDecider } from '../kit/decider.js';
import type { Definition } from '../kit/definition.js';
import { requireValid } from '../kit/json/json-call.js';
import { objectSchema, problemTexts } from '../kit/json/json-schema.js';
import type { Behaviour, Move } from '../plan/plan.js';
import { readJson } from '../replies/json.js';
import type { Reply } from '../replies/reply.js';

const OTHERWISE: Move = { verdict: 'otherwise', route: 'otherwise' };
/** A server that holds its model to the labels has to be given one for "none of these". */
const OTHER_LABEL = 'other';
const ANY_LABEL = objectSchema({ route: { type: 'string' } });
/** More words than these are a sentence, which may well name a route. */
const LOOKS_LIKE_LABEL = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_/-]*(?: [\p{L}\p{M}\p{N}_/-]+)?\.?$/u;

export function router(definition: Definition): Behaviour {
  const moves = readRoutes(definition);
  const otherwise = definition.fields.get('otherwise');
  if (otherwise) definition.routes.set('otherwise', otherwise.values.length > 0 ? otherwise.words() : []);
  const hasOtherLabel = [...moves.keys()].some((label) => label.toLowerCase() === OTHER_LABEL);
  const labels = [...moves.keys(), ...(otherwise && !hasOtherLabel ? [OTHER_LABEL] : [])];

  const wanted = { schema: ANY_LABEL, soleField: 'route', problems: problemTexts(definition.scope.texts) };
  const findLabel = (reply: Reply): string | undefined => {
    const { route = '' } = (readJson(reply, wanted).value ?? {}) as { route?: string };
    return !reply.truncated && LOOKS_LIKE_LABEL.test(route.trim()) ? route.trim() : undefined;
  };
  const decider = readDecider<string, { route: string }>(definition, {
    shape: otherwise
      ? { expected: 'a label, as text', schema: (z) => z.string() }
      : { expected: `one of ${JSON.stringify(labels)}`, schema: (z) => z.enum(labels) },
    schema: objectSchema({ route: { type: 'string', enum: labels } }),
    soleField: 'route',
    request: 'routerChoice',
    values: { labels: JSON.stringify(labels) },
    isUsable: otherwise && ((reply) => findLabel(reply) !== undefined),
    read(answer, effects) {
      const { reply } = answer;
      const isOther = answer.problem !== undefined && reply.refusal === undefined && !reply.truncated;
      const label = isOther ? findLabel(reply) : undefined;
      if (isOther && otherwise) return findRoute(label ?? reply.text, [...moves.keys()]);
      if (label === undefined) return requireValid<{ route: string }>(answer, effects).route;
      throw new Stop(
        'invalid_reply',
        `${effects.agent}: the reply "${oneLine(label, 80)}" is not one of the labels ${JSON.stringify(labels)}. Add (otherwise AGENT…) to take such a label, or allow (repairs N).`,
      );
    },
  });
  return {
    handles: 'judges',
    whenEmpty: 'goes on',
    moves: [...moves.values(), ...(otherwise ? [OTHERWISE] : [])],
    calls: decider.calls,
    activate: async (context, effects) => ({ move: moves.get(await decider.decide(context, effects)) ?? OTHERWISE }),
  };
}

/** A route's label with a full stop after it is still that label. */
function findRoute(given: string, labels: string[]): string {
  return labels.find((label) => `${label.toLowerCase()}.` === given.toLowerCase()) ?? given;
}

function readRoutes(definition: Definition): Map<string, Move> {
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
  return moves;
}
