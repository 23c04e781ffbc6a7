import type { Json } from '../base/json.js';
import { asText } from '../base/json.js';
import type { Definition } from '../kit/definition.js';
import { requireValid } from '../kit/json-call.js';
import { objectSchema, STRING } from '../kit/json-schema.js';
import { withPrompt } from '../kit/prompt.js';
import { scoreCall } from '../kit/score-call.js';
import type { Template, Use } from '../kit/template.js';
import type { Model } from '../models/model.js';
import type { Field } from '../syntax/fields.js';
import type { Method, Setting } from './method.js';
import { findCounterpart, parseVariantName } from './variant-names.js';

/** A judge that writes a reason first more often runs out of tokens, or strays from the form. */
const DEFAULT_REPAIRS = 1;
const MAX_SCALE = 1000;
const SHARE_OF_FIRST = { first: 1, second: 0, tie: 0.5 };

type Preference = { reason: string; winner: keyof typeof SHARE_OF_FIRST };

/** `(judge MODEL "TEMPLATE")`, with a `(scale LOW HIGH)` inside it or beside it. */
export function judgeMethod(field: Field, definition: Definition): Method {
  if (field.values.length < 2) field.error('Write a judge as (judge MODEL "TEMPLATE").');
  const template = definition.template(field.at(1));
  const model = definition.model(field.at(0));
  const options = field.fields('A judge', 2);
  const scale = options.get('scale') ?? definition.fields.get('scale');
  options.finish();
  if (scale) return scaleJudge(template, model, scale, definition);
  const { call, request } = scoreCall(definition, model);
  return {
    calls: call.calls,
    async score(scored, effects) {
      const answer = await call.attempt(
        effects(),
        withPrompt(null, template.renderPrompt(scored), request),
        scored.output,
      );
      const { reply } = answer;
      // A bare "0" may be the start of "0.9".
      const isCutNumber = reply.truncated && !reply.text.includes('}');
      return { score: requireValid(isCutNumber ? { reply, problem: 'it is cut off' } : answer, effects()).score };
    },
  };
}

function scaleJudge(template: Template, model: Model, scale: Field, definition: Definition): Method {
  const [low = 0, high = 1] =
    scale.values.length === 2 ? [0, 1].map((at) => scale.at(at).integer(-MAX_SCALE, MAX_SCALE)) : [0, 0];
  if (low >= high) scale.error('Write a scale as (scale LOW HIGH), with the lower number first: (scale 1 5).');
  const schema = objectSchema({
    reason: STRING,
    score: { type: high - low > 1 ? 'integer' : 'number', minimum: low, maximum: high },
  });
  const request = definition.scope.texts.get('scaleScore')({ low, high });
  const call = definition.jsonCall<{ reason: string; score: number }>(schema, model, {}, DEFAULT_REPAIRS);
  return {
    calls: call.calls,
    async score(scored, effects) {
      const { reason, score } = await call.require(
        effects(),
        withPrompt(null, template.renderPrompt(scored), request),
        scored.output,
      );
      return { score: (score - low) / (high - low), answer: String(score), reason };
    },
  };
}

/** `(pairwise MODEL "TEMPLATE") (against VARIANT)`: asks once in each order, so that a liking for a place cancels out. */
export function pairwiseMethod(field: Field, definition: Definition, { variants }: Setting): Method {
  const { fields } = definition;
  if (field.values.length !== 2)
    field.error('Write it as (pairwise MODEL "TEMPLATE"), with (against VARIANT) after it.');
  if (fields.has('each')) field.error('A pairwise judge compares final outputs. Remove (each …).');
  const template = definition.template(field.at(1), ['first', 'second']);
  const uses = (name: string): Use | undefined => template.uses.find((use) => use.name === name);
  if (template.uses.length === 0 ? field.values.length === 2 : !uses('first') || !uses('second'))
    field.error('The template must show both outputs, as {{ first }} and {{ second }}. Add what it lacks.');
  const own = uses('output') ?? uses('result') ?? uses('reply');
  if (own)
    fields.diagnostics.error(
      own.place,
      `${own.name} would tell the judge which output is whose. Use first and second.`,
    );
  const againstField = fields.require('against');
  const rivalName = (againstField && parseVariantName(againstField, variants)) ?? '';
  const schema = objectSchema({ reason: STRING, winner: { type: 'string', enum: Object.keys(SHARE_OF_FIRST) } });
  const call = definition.jsonCall<Preference>(schema, definition.model(field.at(0)), {}, DEFAULT_REPAIRS);
  const request = definition.scope.texts.get('pairwiseWinner')();
  return {
    calls: 2 * call.calls,
    seesBlank: true,
    against: variants.map((_, place) => findCounterpart(rivalName, place, variants)),
    async score(scored, effects, _, rival) {
      if (rival === undefined) return { score: 0.5 };
      const [hasOwn, hasRival] = [scored.output, rival].map((output) => Number(asText(output).trim() !== '')) as [
        number,
        number,
      ];
      if (!hasOwn || !hasRival)
        return { score: (1 + hasOwn - hasRival) / 2, reason: 'A blank output loses, with no call.' };
      const [ownText, rivalText] = [asText(scored.output), asText(rival)];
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
      return {
        score: (shareAhead + shareBehind) / 2,
        reason: `Shown first: ${ahead.reason}\nShown second: ${behind.reason}`,
        ordersAgree: shareAhead === shareBehind,
      };
    },
  };
}
