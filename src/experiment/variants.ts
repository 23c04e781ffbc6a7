import { dirname, join, resolve } from 'node:path';
import { messageOf } from '../base/errors.js';
import { asText, type JsonObject } from '../base/json.js';
import { suggest } from '../base/text.js';
import { type Compiled, compile, type PlanText } from '../compiler/compile.js';
import type { ModelOverride } from '../models/declaration.js';
import { pathIn } from '../roles/kit/definition.js';
import type { Texts } from '../roles/kit/texts.js';
import { modelFor } from '../runs/plan-text.js';
import { type Diagnostics, PlanError } from '../syntax/diagnostics.js';
import type { Field, Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { formToJson } from '../syntax/params.js';
import { portablePath, Sources } from '../syntax/sources.js';

/** One plan with one set of parameters. */
export interface Variant {
  name: string;
  compiled: Compiled;
  oracles: Form[];
}

const MAX_VARIANTS = 1000;

/** `names` has those of the variants that did not compile, too. */
export function readVariants(
  fields: Fields,
  study: PlanText,
  model: ModelOverride | undefined,
  texts: Texts,
): { variants: Variant[]; names: string[] } {
  const variants: Variant[] = [];
  const names: string[] = [];
  if (!fields.has('variant')) fields.error('An experiment needs a (variant NAME (plan "FILE")). Add one.');
  for (const field of fields.each('variant')) {
    const stem = field.at(0).word()?.text ?? '';
    const own = field.fields(`The variant ${stem}`, 1);
    const plan = planIn(own.require('plan'), study);
    const set = Object.fromEntries(pairsIn(own.get('set'), 1).map(([name, [value = null]]) => [name, value]));
    const ownModel = own.get('model')?.word()?.text;
    const oracles = own.get('oracle')?.words() ?? [];
    const grid = gridOf(own.get('grid'), MAX_VARIANTS - names.length);
    own.finish();

    for (const point of grid) {
      const values = Object.entries(point).map(([name, value]) => `${name}=${asText(value)}`);
      const name = values.length > 0 ? `${stem}[${values.join(',')}]` : stem;
      if (names.includes(name)) field.error(`There are two variants named "${name}". Rename one.`);
      names.push(name);
      if (!plan) continue;
      const override = modelFor(model ?? ownModel, plan, study.sources.folder);
      try {
        variants.push({
          name,
          oracles,
          compiled: compile(plan, { params: { ...set, ...point }, model: override, texts: texts.archived }),
        });
        for (const oracle of oracles) requireAgent(oracle, agentsOf(variants.slice(-1)), fields.diagnostics);
      } catch (error) {
        if (!(error instanceof PlanError)) throw error;
        field.error(`The plan of the variant ${stem} has errors.`);
        fields.diagnostics.adopt(error.source);
      }
    }
  }
  // The sweep's record covers every file of every plan, so that a resume notices a change to any.
  for (const { compiled } of variants) {
    for (const { path } of compiled.sources.list())
      study.sources.load(portablePath(study.sources.folder, resolve(compiled.sources.folder, path)));
    Object.assign(texts.used, compiled.texts.used);
  }
  return { variants, names };
}

export function agentsOf(variants: Variant[]): string[] {
  return variants.flatMap(({ compiled }) => [...compiled.plan.agents.keys()]);
}

export function requireAgent(name: Form, agents: string[], diagnostics: Diagnostics): void {
  if (!agents.includes(name.text))
    diagnostics.error(name, `There is no agent "${name.text}".${suggest(name.text, agents)}`);
}

function planIn(field: Field | undefined, { document, sources }: PlanText): PlanText | undefined {
  const path = field && pathIn(field);
  if (!field || path === undefined) return undefined;
  try {
    const { text } = sources.read(path);
    return {
      document: { file: join(dirname(document.file), path), text },
      sources: new Sources(dirname(resolve(sources.folder, path))),
    };
  } catch (error) {
    return field.error(messageOf(error));
  }
}

function pairsIn(field: Field | undefined, mostValues = Number.POSITIVE_INFINITY): [string, JsonObject[string][]][] {
  const seen = new Set<string>();
  return (field?.values ?? []).flatMap((pair) => {
    const [name, ...values] = pair.items;
    if (name?.kind === 'symbol' && values.length > 0 && values.length <= mostValues && !seen.has(name.text)) {
      seen.add(name.text);
      return [[name.text, values.map(formToJson)]];
    }
    return (
      field?.diagnostics.error(pair, `Write each parameter once, as (NAME VALUE${mostValues > 1 ? '…' : ''}).`) ?? []
    );
  });
}

function gridOf(field: Field | undefined, room: number): JsonObject[] {
  const axes = pairsIn(field);
  if (axes.reduce((size, [, values]) => size * values.length, 1) > room) {
    return field?.error(`This makes more than the limit of ${MAX_VARIANTS} variants. Use a smaller grid.`) ?? [];
  }
  return axes.reduce(
    (points: JsonObject[], [name, values]) =>
      points.flatMap((point) => values.map((value) => ({ ...point, [name]: value }))),
    [{}],
  );
}
