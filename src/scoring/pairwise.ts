import type { Json } from '../base/json.js';
import { asText } from '../base/json.js';
import type { Definition } from '../kit/definition.js';
import { objectSchema, STRING } from '../kit/json/json-schema.js';
import { withPrompt } from '../kit/prompt.js';
import type { Template, Use } from '../kit/templates/template.js';
import type { Field, Fields } from '../syntax/fields.js';
import { DEFAULT_REPAIRS } from './judges.js';
import type { Method, Setting } from './method.js';
import { findCounterpart, parseVariantName, type VariantName } from './variant-names.js';

const SHARE_OF_FIRST = { first: 1, second: 0, tie: 0.5 };
/** The work of a ranking's intervals grows with the cube of its variants. */
const MAX_RANKED = 100;

type Preference = { reason: string; winner: keyof typeof SHARE_OF_FIRST };

/** `(pairwise MODEL "TEMPLATE")`: asks once in each order, so that a liking for a place cancels out. */
export function pairwiseMethod(field: Field, definition: Definition, { variants }: Setting): Method {
  const { fields } = definition;
  if (field.values.length < 2) field.error('Write it as (pairwise MODEL "TEMPLATE").');
  if (fields.has('each')) field.error('A pairwise judge compares final outputs. Remove (each …).');
  const template = readTemplate(field, definition);
  const options = field.fields('A pairwise judge', 2);
  const opponents = readOpponents(field, options.get('pairs') ?? fields.get('pairs'), fields, variants);
  options.finish();
  const schema = objectSchema({ reason: STRING, winner: { type: 'string', enum: Object.keys(SHARE_OF_FIRST) } });
  const call = definition.jsonCall<Preference>(schema, definition.model(field.at(0)), {}, DEFAULT_REPAIRS);
  const request = definition.scope.texts.get('pairwiseWinner')();
  return {
    calls: 2 * call.calls,
    seesBlank: true,
    isJudge: true,
    asked: field.values[1]?.text,
    ...opponents,
    async score(scored, effects, _, rival) {
      if (rival === undefined) return { score: 0.5 };
      const [ownText, rivalText] = [asText(scored.output), asText(rival)];
      const [hasOwn = 0, hasRival = 0] = [ownText, rivalText].map((text) => Number(text.trim() !== ''));
      if (!hasOwn || !hasRival)
        return { score: (1 + hasOwn - hasRival) / 2, reason: 'A blank output loses, with no call.' };
      if (ownText === rivalText) return { score: 0.5, reason: 'Equal outputs tie, with no call.' };
      const ask = (first: Json, second: Json): Promise<Preference> =>
        call.require(
          effects().step('order'),
          withPrompt(null, template.renderPrompt({ ...scored, first, second }), request),
          [first, second],
        );
      // A call's seed comes from its turn. The texts decide the turns, so a pair gets the same two calls whichever is the rival.
      const isOwnFirst = ownText < rivalText;
      const [left, right] = isOwnFirst ? [scored.output, rival] : [rival, scored.output];
      const [one, other] = [await ask(left, right), await ask(right, left)];
      const [ahead, behind] = isOwnFirst ? [one, other] : [other, one];
      const [shareAhead, shareBehind] = [SHARE_OF_FIRST[ahead.winner], 1 - SHARE_OF_FIRST[behind.winner]];
      const score = (shareAhead + shareBehind) / 2;
      const reason = `Shown first: ${ahead.reason}\nShown second: ${behind.reason}`;
      if (opponents.against) return { score, reason, ordersAgree: shareAhead === shareBehind };
      const longerWon = ownText.length > rivalText.length ? score : 1 - score;
      const firstWon = (shareAhead + 1 - shareBehind) / 2;
      return { score, reason, sway: { firstWon, ...(ownText.length !== rivalText.length && { longerWon }) } };
    },
  };
}

function readTemplate(field: Field, definition: Definition): Template {
  const template = definition.template(field.at(1), ['first', 'second']);
  const uses = (name: string): Use | undefined => template.uses.find((use) => use.name === name);
  if (template.uses.length === 0 ? field.values.length >= 2 : !uses('first') || !uses('second'))
    field.error('The template must show both outputs, as {{ first }} and {{ second }}. Add what it lacks.');
  const own = uses('output') ?? uses('result') ?? uses('reply');
  if (own)
    field.diagnostics.error(own.place, `${own.name} would tell the judge which output is whose. Use first and second.`);
  return template;
}

/** With `(against VARIANT)` each variant meets that one. Otherwise all meet each other, or `(pairs N)` of them on each row. */
function readOpponents(
  field: Field,
  pairs: Field | undefined,
  fields: Fields,
  variants: VariantName[],
): Pick<Method, 'against' | 'pairs'> {
  const against = fields.get('against');
  if (against) {
    pairs?.error('(pairs …) and (against …) cannot both stand here. Keep one.');
    const name = parseVariantName(against, variants) ?? '';
    return { against: variants.map((_, place) => findCounterpart(name, place, variants)) };
  }
  if (variants.length === 1) field.error('A pairwise judge needs at least two variants. Add another.');
  if (variants.length > MAX_RANKED)
    field.error(`A ranking takes at most ${MAX_RANKED} variants. Use fewer, or add (against VARIANT).`);
  const all = (variants.length * (variants.length - 1)) / 2;
  return { pairs: Math.min(pairs?.integer(1) ?? all, all) };
}
