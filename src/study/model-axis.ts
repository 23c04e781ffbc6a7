import type { ModelOverride } from '../models/declaration.js';
import type { Fields } from '../syntax/fields.js';
import { keyword } from '../syntax/form.js';
import { printForm } from '../syntax/print.js';

/** One of `(models …)`. `override` is what `--model` would have to be, with the options of a declared model. */
export type AxisModel = { name: string; override: string };

export function readModelAxis(fields: Fields, given: ModelOverride | undefined): AxisModel[] {
  const field = fields.get('models');
  const axis = (field?.words() ?? []).map(({ text: name }) => ({ name, override: overrideFor(name, fields) }));
  if (!field || given === undefined) return axis;
  fields.diagnostics.warn(
    field.form,
    '--model takes the place of these models, so each variant runs once, on that one.',
  );
  return [];
}

function overrideFor(name: string, fields: Fields): string {
  const [, string, ...options] = fields.each('model').find(({ values }) => values[0]?.text === name)?.values ?? [];
  if (!string) return name;
  for (const option of options) {
    const head = keyword(option.items[0]?.text ?? '');
    if (head === 'fallback' || head === 'depends-on')
      fields.diagnostics.error(
        option,
        `A model in (models …) cannot bring (${head} …) into a plan. Declare that in the plan.`,
      );
  }
  return [string.text, ...options.map(printForm)].join('\n');
}
