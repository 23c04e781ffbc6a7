import type { Json } from '../base/json.js';
import { asText, isObject, jsonOrText, roundFloatNoise } from '../base/json.js';
import { Stop } from '../base/stop.js';
import { oneLine } from '../base/text.js';
import type { Criterion, Score } from '../journal/schemas/score-shapes.js';
import type { Definition } from '../kit/definition.js';
import { objectSchema, STRING } from '../kit/json/json-schema.js';
import { withPrompt } from '../kit/prompt.js';
import type { Template } from '../kit/templates/template.js';
import { joinSaid } from '../models/message-files.js';
import { findColumn } from '../records/rows/columns.js';
import { Field } from '../syntax/fields.js';
import { numberIn } from '../syntax/form.js';
import { DEFAULT_REPAIRS } from './judges.js';
import type { Method } from './method.js';

const MAX_CRITERIA = 100;
const FORMS = 'Write it as (rubric MODEL (criterion "TEXT" WEIGHT)…), or as (rubric MODEL (criteria COLUMN)).';
const SCHEMA = objectSchema({ reason: STRING, met: { type: 'string', enum: ['yes', 'no'] } });

type Verdict = { reason: string; met: 'yes' | 'no' };

/** `(rubric MODEL (criterion "TEXT" WEIGHT)… (criteria COLUMN))`: one call for each criterion, so that none sways another. */
export function rubricMethod(field: Field, definition: Definition): Method {
  const { texts } = definition.scope;
  const hasTemplate = field.values[1]?.kind === 'string';
  const subject = definition.template(hasTemplate ? field.at(1) : makeTextField(field, texts.get('rubricSubject')()));
  const options = field.fields('A rubric', hasTemplate ? 2 : 1);
  const declared = options.each('criterion').map((each) => readCriterion(each, definition));
  const column = (options.get('criteria') ?? definition.fields.get('criteria'))?.word()?.text;
  options.finish();
  const fixed = declared.map(({ text, weight }) => ({ text, weight }));
  const problem = column === undefined && (fixed.length === 0 ? FORMS : findRubricProblem(fixed));
  if (problem) field.error(problem);
  const call = definition.jsonCall<Verdict>(SCHEMA, definition.model(field.at(0)), {}, DEFAULT_REPAIRS);
  const request = texts.get('rubricVerdict');

  /** A row's own, or what is wrong with them. */
  const readOwn = (input: Json): Criterion[] | string => {
    const own = column === undefined ? [] : parseCriteria(findColumn(input, column));
    const wrong = typeof own === 'string' ? own : findRubricProblem([...fixed, ...own]);
    return wrong === undefined ? own : `the criteria in ${column} cannot be used. ${wrong}`;
  };
  return {
    calls: call.calls * (column === undefined ? fixed.length : MAX_CRITERIA),
    isJudge: true,
    criteria: fixed,
    ...(column !== undefined && {
      rowNeeds: {
        column,
        findProblem: (input) => [readOwn(input)].find((own) => typeof own === 'string'),
        countCalls: (input) => call.calls * (fixed.length + readOwn(input).length),
      },
    }),
    async score(scored, effects) {
      const own = readOwn(scored.input);
      if (typeof own === 'string') throw new Stop('scorer_error', `In this row, ${own}`);
      const rendered = declared.map(({ template, weight }) => ({ text: template.render(scored), weight }));
      const criteria: NonNullable<Score['criteria']> = [];
      for (const { text, weight } of [...rendered, ...own]) {
        const prompt = joinSaid([subject.renderPrompt(scored), request({ criterion: text })], '\n\n');
        // All have one seed, so a rubric that gains a criterion pays only for that.
        const { reason, met } = await call.require(
          effects().standIn('criterion'),
          withPrompt(null, prompt),
          scored.output,
        );
        criteria.push({ text, weight, met: met === 'yes', reason });
      }
      const lines = criteria.map(
        ({ text, weight, met, reason }) => `${met ? 'Yes' : 'No'} (${weight}): ${text}\n  ${reason}`,
      );
      return { score: computeRubricScore(criteria), criteria, reason: lines.join('\n') };
    },
  };
}

export function computeRubricScore(verdicts: (Criterion & { met: boolean })[]): number {
  const earned = sumWeights(verdicts.filter(({ met }) => met));
  return Math.max(0, roundFloatNoise(earned / sumWeights(verdicts.filter(({ weight }) => weight > 0))));
}

/** As if `field` had just this text. */
function makeTextField({ name, form, diagnostics }: Field, text: string): Field {
  return new Field(name, form, [{ ...form, kind: 'string', text, items: [] }], diagnostics);
}

function readCriterion(field: Field, definition: Definition): Criterion & { template: Template } {
  if (field.values.length > 2) field.error('Write a criterion as (criterion "TEXT" WEIGHT).');
  const weight = field.values.length > 1 ? (field.at(1).number() ?? 1) : 1;
  return { text: field.values[0]?.text ?? '', weight, template: definition.template(field.at(0)) };
}

/** A list, the JSON of one, or one criterion on each line. Gives what is wrong with any other. */
function parseCriteria(cell: Json | undefined): Criterion[] | string {
  const value = typeof cell === 'string' && /^\s*[[{]/.test(cell) ? jsonOrText(cell) : (cell ?? []);
  if (typeof value === 'string' && /^\s*(\[\s*["'{]|\{)/.test(value))
    return 'They look like a list, but are not JSON. Save them as JSON, with double quotes.';
  const members = typeof value === 'string' ? value.split('\n').filter((line) => line.trim() !== '') : [value].flat();
  const criteria = members.map((member) => {
    if (!isObject(member)) return { text: typeof member === 'string' ? member.trim() : '', weight: 1 };
    const pick = (...names: string[]): Json | undefined =>
      names.map((name) => findColumn(member, name)).find((each) => each !== undefined);
    const weight = numberIn(asText(pick('weight', 'points') ?? 1).trim()) ?? Number.NaN;
    return { text: asText(pick('text', 'criterion')).trim(), weight };
  });
  const bad = criteria.findIndex(({ text, weight }) => text === '' || Number.isNaN(weight));
  return bad < 0
    ? criteria
    : `${oneLine(asText(members[bad]), 60)} is no criterion. Give a text, or {"text": …, "weight": NUMBER}.`;
}

function findRubricProblem(criteria: Criterion[]): string | undefined {
  if (criteria.length > MAX_CRITERIA) return `A rubric has at most ${MAX_CRITERIA} criteria. Use fewer.`;
  if (criteria.some(({ text }) => text.trim() === '')) return 'A criterion is blank. Write it, or remove it.';
  return criteria.some(({ weight }) => weight > 0)
    ? undefined
    : 'No criterion has a weight above 0, so nothing can be earned. Add one.';
}

function sumWeights(criteria: Criterion[]): number {
  return criteria.reduce((sum, { weight }) => sum + weight, 0);
}
