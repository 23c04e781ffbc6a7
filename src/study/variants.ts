import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../base/errors.js';
import { asText, type JsonObject } from '../base/json.js';
import { suggest } from '../base/text.js';
import { compile } from '../compiler/compile.js';
import type { Compiled, PlanText } from '../compiler/compiled.js';
import { readLimits } from '../compiler/read-limits.js';
import type { Branch } from '../journal/schemas/branch.js';
import type { PlanEdit } from '../journal/schemas/sweep-events.js';
import { parsePath } from '../kit/definition.js';
import type { Texts } from '../kit/texts.js';
import type { ModelOverride } from '../models/declaration.js';
import { DEFAULT_LIMITS, LIMIT_NAMES } from '../plan/limits.js';
import { modelFor } from '../runs/plan-text.js';
import type { VariantName } from '../scoring/variant-names.js';
import { type Diagnostics, PlanError } from '../syntax/diagnostics.js';
import type { Field, Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { pairsIn, paramsSetIn } from '../syntax/params.js';
import { printForm } from '../syntax/print.js';
import { portablePath } from '../syntax/sources.js';
import { readModelAxis, readVariantModel } from './model-axis.js';

/** One plan with one set of parameters. */
export interface Variant extends VariantName {
  compiled: Compiled;
  oracles: Form[];
  /** For an optimisation's child: how it differs from a declared variant. */
  edit?: PlanEdit;
  /** For `why --upgrade`: the agent that is on another model. */
  branch?: Branch;
}

const MAX_VARIANTS = 1000;

/** `names` has those of the variants that did not compile, too. */
export function readVariants(
  fields: Fields,
  study: PlanText,
  { model, texts, environment }: { model: ModelOverride | undefined; texts: Texts; environment: string | undefined },
): { variants: Variant[]; names: VariantName[] } {
  const variants: Variant[] = [];
  const names: VariantName[] = [];
  const axis = readModelAxis(fields, model);
  if (!fields.has('variant')) fields.error('An experiment needs a (variant NAME (plan "FILE")). Add one.');
  for (const field of fields.each('variant')) {
    const stem = field.at(0).word()?.text ?? '';
    const own = field.fields(`The variant ${stem}`, 1);
    const plan = planIn(own.require('plan'), study);
    const set = paramsSetIn(own.get('set'));
    const ownModel = readVariantModel(own.get('model'), fields);
    const oracles = own.get('oracle')?.words() ?? [];
    if (fields.has('models') && ownModel !== undefined)
      own.error('With (models …), every variant runs on each model. Remove its own (model …).');
    const variantLimits = limitsIn(own.get('limits'));
    const models = axis.length > 0 ? axis : [undefined];
    const grid = gridOf(own.get('grid'), (MAX_VARIANTS - names.length) / models.length, field);
    own.finish();
    for (const [point, onAxis] of grid.flatMap((each) => models.map((entry) => [each, entry] as const))) {
      const named = nameOf(stem, point, onAxis?.name);
      if (names.some(({ name }) => name === named.name))
        field.error(`There are two variants named "${named.name}". Rename one.`);
      names.push(named);
      if (!plan) continue;
      const swapped = model === undefined ? (onAxis ?? ownModel) : undefined;
      const override = modelFor(model ?? swapped?.override, plan, study.sources.folder);
      try {
        const overrides = {
          params: { ...set, ...point },
          model: override,
          texts: texts.archived,
          variantLimits,
          ...(environment !== undefined && {
            environment: { text: environment, folder: portablePath(plan.sources.folder, study.sources.folder) || '.' },
          }),
        };
        const compiled = compile(plan, overrides);
        swapped?.swap.checkPlan(stem, compiled);
        variants.push({ ...named, oracles, compiled });
        for (const oracle of oracles) requireAgent(oracle, listAgents(variants.slice(-1)), fields.diagnostics);
      } catch (error) {
        if (!(error instanceof PlanError)) throw error;
        field.error(`The plan of the variant ${stem} has errors.`);
        fields.diagnostics.adopt(error.source);
      }
    }
    ownModel?.swap.checkNames();
  }
  if (variants.length === names.length) axis[0]?.swap.checkNames();
  // The sweep's record covers every file of every plan, so that a resume notices a change to any.
  for (const { compiled } of variants) {
    for (const { path } of compiled.sources.list())
      study.sources.load(portablePath(study.sources.folder, resolve(compiled.sources.folder, path)));
    Object.assign(texts.used, compiled.texts.used);
  }
  return { variants, names };
}

export function listAgents(variants: Variant[]): string[] {
  return variants.flatMap(({ compiled }) => [...compiled.plan.agents.keys()]);
}

export function requireAgent(name: Form, agents: string[], diagnostics: Diagnostics): void {
  if (!agents.includes(name.text))
    diagnostics.error(name, `There is no agent "${name.text}".${suggest(name.text, agents)}`);
}

function nameOf(stem: string, point: JsonObject, model: string | undefined): VariantName {
  const values = Object.entries(point).map(([name, value]) => `${name}=${asText(value)}`);
  const base = values.length > 0 ? `${stem}[${values.join(',')}]` : stem;
  return model === undefined
    ? { name: base }
    : { name: `${stem}[${[...values, `model=${model}`].join(',')}]`, base, model };
}

/** They are checked here, where an error has its place, and go to the plan as text, which a journal can hold. */
function limitsIn(field: Field | undefined): string | undefined {
  if (!field) return undefined;
  const { errorCount } = field.diagnostics;
  readLimits(field, DEFAULT_LIMITS, LIMIT_NAMES, "A variant's (limits …)");
  return field.diagnostics.errorCount === errorCount ? printForm(field.form) : undefined;
}

function planIn(field: Field | undefined, { document, sources }: PlanText): PlanText | undefined {
  const path = field && parsePath(field);
  if (!field || path === undefined) return undefined;
  try {
    const { text } = sources.read(path);
    return {
      document: { file: join(dirname(document.file), path), text },
      sources: sources.beside(path),
    };
  } catch (error) {
    return field.error(messageOf(error));
  }
}

function gridOf(field: Field | undefined, room: number, variant: Field): JsonObject[] {
  const axes = pairsIn(field);
  if (axes.reduce((size, [, values]) => size * values.length, 1) > room) {
    return (
      (field ?? variant).error(`This makes more than the limit of ${MAX_VARIANTS} variants. Use a smaller grid.`) ?? []
    );
  }
  return axes.reduce(
    (points: JsonObject[], [name, values]) =>
      points.flatMap((point) => values.map((value) => ({ ...point, [name]: value }))),
    [{}],
  );
}
