import { SimAgentError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { suggest } from '../base/text.js';
import type { Most } from '../compiler/bound.js';
import { review } from '../compiler/warnings.js';
import type { Scenario } from '../journal/events.js';
import { MAX_TRIALS } from '../journal/format.js';
import { NO_QUESTION, questionIn } from '../roles/kit/question.js';
import type { Template, Use } from '../roles/kit/template.js';
import { scenarioBound } from '../scenario/scenario-run.js';
import { isSameName, type Row, rowsOf } from './dataset/dataset.js';
import { goldProblem } from './scoring/score-trial.js';
import type { Study } from './study.js';

/** The most that a whole sweep can do. */
export type SweepBound = Most & { scoringCalls: number; byVariant: Record<string, Most> };

/** A study's rows, held to what its scorers and its templates need of them. */
export async function* checkedRows(study: Study, limitRows = Number.POSITIVE_INFINITY): AsyncGenerator<Row> {
  const { dataset, variants, repeats, scorers, diagnostics } = study;
  const unseen = inputUses(study);
  let hasQuestion = false;
  let hasListedNumbers = false;
  let columns: string[] = [];
  const problemWith = ({ input, gold }: Row): string | undefined => {
    hasListedNumbers ||= Array.isArray(gold) && gold.length > 1 && gold.every((each) => typeof each === 'number');
    hasQuestion ||= questionIn(input) !== undefined;
    if (columns.length === 0 && isObject(input)) columns = Object.keys(input);
    for (const name of unseen.keys()) {
      const column = isObject(input) ? Object.keys(input).find((key) => isSameName(key, name)) : undefined;
      if (isObject(input) && Object.hasOwn(input, name)) unseen.delete(name);
      else if (column !== undefined)
        return `the column is "${column}" here, and a template uses input.${name}. Spell them alike.`;
    }
    return goldProblem(scorers, gold);
  };
  let trials = 0;
  for await (const row of rowsOf({ ...dataset, limit: Math.min(dataset.limit, limitRows) }, problemWith)) {
    trials += variants.length * repeats;
    if (trials > MAX_TRIALS)
      throw new SimAgentError(
        `This sweep has more than the limit of ${MAX_TRIALS} trials. Split it with (skip N) and (limit N).`,
      );
    yield row;
  }
  const matching = scorers.list.find(({ method }) => method.place)?.method.place;
  if (hasListedNumbers && matching)
    diagnostics.warn(
      matching,
      'A gold is a list of numbers, and any one of them will score 1. If the whole list is the answer, write it as text.',
    );
  const needs = templatesOf(study).flatMap((template) => template.needs.filter(({ name }) => name === 'input'));
  const asking = needs.find(({ asksQuestion, member }) => asksQuestion && member === undefined);
  if (asking && !hasQuestion)
    diagnostics.error(
      asking.place,
      `In every row of ${dataset.name}, ${NO_QUESTION}. Rename a column, or name it here, like {{ input.${columns[0] ?? 'NAME'} }}.`,
    );
  for (const [name, { place }] of unseen) {
    const why = dataset.gold.some((column) => isSameName(column, name))
      ? 'it is gold, which only an oracle sees, as {{ gold }}'
      : `${dataset.name} has no such column`;
    const need = needs.find(({ member }) => member === name);
    if (need) diagnostics.error(need.place, `No row gives input.${name}: ${why}.${suggest(name, columns)}`);
    else diagnostics.warn(place, `No row gives input.${name}: ${why}.`);
  }
  diagnostics.throwIfErrors();
}

/** Adds the plans' warnings to the study's diagnostics, and gives the bound. */
export function reviewStudy(
  { variants, repeats, scorers, diagnostics }: Study,
  rows: number,
  scenarios: Scenario[],
): SweepBound {
  const each = rows * repeats;
  const bound: SweepBound = { activations: 0, calls: 0, scoringCalls: 0, byVariant: Object.create(null) };
  for (const { name, compiled } of variants) {
    const once = review(compiled);
    const wholes = scenarios.map((scenario) => scenarioBound(compiled.plan, scenario, null, once));
    const inAll = (figure: keyof Most): number =>
      repeats * (wholes.length > 0 ? wholes.reduce((sum, whole) => sum + whole[figure], 0) : rows * once[figure]);
    const [activations, calls] = [inAll('activations'), inAll('calls')];
    diagnostics.adopt(compiled.diagnostics);
    const draftsOf = (agent = ''): number => {
      const behaviour = compiled.plan.agents.get(agent)?.behaviour;
      return behaviour
        ? (once.byAgent[agent]?.activations ?? 0) * (activations / each / once.activations) * (behaviour.drafts ?? 1)
        : 0;
    };
    const scoringCalls = scorers.list.reduce(
      (sum, scorer) => sum + scorer.method.calls * (1 + draftsOf(scorer.each?.text)),
      0,
    );
    bound.byVariant[name] = { activations, calls };
    bound.activations += activations;
    bound.calls += calls + Math.round(scoringCalls * each);
    bound.scoringCalls += Math.round(scoringCalls * each);
  }
  return bound;
}

function templatesOf({ variants, scorers }: Study): Template[] {
  const agents = variants.flatMap(({ compiled }) => [...compiled.declared.values()]);
  return [
    ...agents.flatMap(({ definition }) => definition.templates),
    ...scorers.list.flatMap(({ method }) => method.template ?? []),
  ];
}

function inputUses(study: Study): Map<string, Use> {
  const uses = templatesOf(study).flatMap((template) => template.uses);
  return new Map(
    uses.flatMap((use) =>
      use.name === 'input' && use.member !== undefined && use.member !== 'size' ? [[use.member, use]] : [],
    ),
  );
}
