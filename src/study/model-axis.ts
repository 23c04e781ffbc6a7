import { suggest } from '../base/text.js';
import type { Compiled } from '../compiler/compiled.js';
import type { ModelOverride } from '../models/declaration.js';
import type { Field, Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { keyword } from '../syntax/form.js';
import { printForm } from '../syntax/print.js';

const KEEP_HOST = '(keep-host true)';

/** A model that a study puts into its plans. `override` is what `--model` would have to be, with all its options. */
type AxisModel = { name: string; override: string; swap: ModelSwap };

/** `(models A B… (replace NAME…))`, or a variant's `(model A (replace NAME…))`. */
class ModelSwap {
  readonly models: Form[];
  private readonly replace: Field | undefined;
  private readonly names: Form[];
  private readonly known = new Set<string>();

  constructor(private readonly field: Field) {
    const [models, options] = field.split('replace');
    this.models = models.words();
    this.replace = options.get('replace');
    this.names = this.replace?.words() ?? [];
    options.finish();
  }

  /** A study is written together with its plans, so its models stay on their hosts. */
  toOverride(model: string): string {
    const keeping = model.includes('\n(keep-host ') ? [] : [KEEP_HOST];
    return [model, ...keeping, ...(this.replace ? [printForm(this.replace.form)] : [])].join('\n');
  }

  /** Two different models that both became one would quietly make another design. */
  checkPlan(variant: string, { models: { originals } }: Compiled): void {
    for (const { name, string } of originals) this.known.add(name).add(string);
    const named = [...new Set(originals.map(({ name }) => name))];
    const isNamed = (text: string): boolean => this.names.some((form) => form.text === text);
    if (!this.replace && new Set(originals.map(({ string }) => string)).size > 1)
      this.field.error(
        `The plan of ${variant} has different models, ${named.join(' and ')}, which would all become one. Say which to replace, with (replace ${JSON.stringify(named[0])}) at the end of (${this.field.name} …).`,
      );
    if (named.length > 0 && !originals.some(({ name, string }) => isNamed(name) || isNamed(string)))
      this.replace?.error(
        `This replaces no model of ${variant}, whose plan has ${named.join(' and ')}. Add one of those.`,
      );
  }

  /** Once every plan has been checked. */
  checkNames(): void {
    for (const form of this.names.filter(({ text }) => this.known.size > 0 && !this.known.has(text)))
      this.field.diagnostics.error(form, `No plan has a model "${form.text}".${suggest(form.text, this.known)}`);
  }
}

export function readModelAxis(fields: Fields, given: ModelOverride | undefined): AxisModel[] {
  const field = fields.get('models');
  if (!field) return [];
  const swap = new ModelSwap(field);
  const axis = swap.models.map(({ text: name }) => ({
    name,
    override: swap.toOverride(overrideFor(name, fields)),
    swap,
  }));
  if (given === undefined) return axis;
  fields.diagnostics.warn(
    field.form,
    '--model takes the place of these models, so each variant runs once, on that one.',
  );
  return [];
}

export function readVariantModel(field: Field | undefined, experiment: Fields): AxisModel | undefined {
  if (!field) return undefined;
  const swap = new ModelSwap(field);
  const [model, other] = swap.models;
  if (other) field.error('A variant has one model. To run it on several, use (models …) in the experiment.');
  return model && { name: model.text, override: swap.toOverride(overrideFor(model.text, experiment)), swap };
}

/** A model that the experiment declares brings its options. */
export function overrideFor(name: string, fields: Fields): string {
  const [, string, ...options] = fields.each('model').find(({ values }) => values[0]?.text === name)?.values ?? [];
  if (!string) return name;
  for (const option of options) {
    const head = keyword(option.items[0]?.text ?? '');
    if (head === 'fallback' || head === 'depends-on')
      fields.diagnostics.error(
        option,
        `An experiment's model cannot bring (${head} …) into a plan. Declare that in the plan.`,
      );
  }
  return [string.text, ...options.map(printForm)].join('\n');
}
