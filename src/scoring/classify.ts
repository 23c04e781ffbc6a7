import type { Gap, Score } from '../journal/schemas/score-shapes.js';
import { IDLE, isGap, isRight } from '../journal/trial-scores.js';
import type { Definition } from '../kit/definition.js';
import { objectSchema, STRING } from '../kit/json/json-schema.js';
import { withPrompt } from '../kit/prompt.js';
import type { Field } from '../syntax/fields.js';
import { DEFAULT_REPAIRS } from './judges.js';
import type { Method } from './method.js';

const FORM = 'Write it as (classify MODEL "TEMPLATE" (classes A B…)).';

/** `(classify MODEL "TEMPLATE" (classes A B…))`, with an `(only failed SCORER…)` inside it or beside it. */
export function classifyMethod(field: Field, definition: Definition): Method {
  if (field.values.length < 3) field.error(FORM);
  const template = definition.template(field.at(1));
  const options = field.fields('(classify …)', 2);
  const listed = options.get('classes');
  const classes = listed?.words().map(({ text }) => text) ?? [];
  if (new Set(classes.map((name) => name.toLowerCase())).size < Math.max(2, classes.length))
    (listed ?? field).error(`There have to be two classes at least, which differ by more than case. ${FORM}`);
  const only = options.get('only') ?? definition.fields.get('only');
  only?.at(0).choice(['failed']);
  options.finish();
  const schema = objectSchema({ reason: STRING, class: { type: 'string', enum: classes } });
  const call = definition.jsonCall<{ reason: string; class: string }>(
    schema,
    definition.model(field.at(0)),
    {},
    DEFAULT_REPAIRS,
  );
  const request = definition.scope.texts.get('classChoice')({ classes: JSON.stringify(classes) });
  return {
    calls: call.calls,
    seesBlank: true,
    classes,
    onlyFailed: only && { field: only, scorers: only.values.length > 1 ? only.words(1) : [] },
    async score(scored, effects) {
      const answer = await call.require(
        effects(),
        withPrompt(null, template.renderPrompt(scored), request),
        scored.output,
      );
      return { ...IDLE, class: answer.class, reason: answer.reason };
    },
  };
}

/** What stands in place of a class, unless one of these entries is a failure. While one is missing, that is not known. */
export function skipUnlessFailed(entries: (Score | Gap)[]): Score | Gap | undefined {
  if (entries.some((entry) => !isGap(entry) && !entry.isIdle && !isRight(entry.score))) return undefined;
  const gap = entries.find(isGap);
  return gap ? { error: gap.error, missing: gap.missing } : IDLE;
}
