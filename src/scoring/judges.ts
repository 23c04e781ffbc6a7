import type { Definition } from '../kit/definition.js';
import { requireValid } from '../kit/json/json-call.js';
import { objectSchema, STRING } from '../kit/json/json-schema.js';
import { scoreCall } from '../kit/json/score-call.js';
import { withPrompt } from '../kit/prompt.js';
import type { Template } from '../kit/templates/template.js';
import type { Model } from '../models/model.js';
import type { Field } from '../syntax/fields.js';
import type { Method } from './method.js';

/** A judge that writes a reason first more often runs out of tokens, or strays from the form. */
export const DEFAULT_REPAIRS = 1;
const MAX_SCALE = 1000;

/** `(judge MODEL "TEMPLATE")`, with a `(scale LOW HIGH)` inside it or beside it. */
export function judgeMethod(field: Field, definition: Definition): Method {
  if (field.values.length < 2) field.error('Write a judge as (judge MODEL "TEMPLATE").');
  const template = definition.template(field.at(1));
  const model = definition.model(field.at(0));
  const options = field.fields('A judge', 2);
  const scale = options.get('scale') ?? definition.fields.get('scale');
  options.finish();
  const method = scale ? scaleJudge(template, model, scale, definition) : plainJudge(template, model, definition);
  return { ...method, isJudge: true, asked: field.values[1]?.text };
}

function plainJudge(template: Template, model: Model, definition: Definition): Method {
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
    scale: [low, high],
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
