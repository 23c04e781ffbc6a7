import { messageOf } from '../base/errors.js';
import { suggest } from '../base/text.js';
import type { Diagnostics } from '../syntax/diagnostics.js';
import type { Field, Fields } from '../syntax/fields.js';
import type { Place } from '../syntax/form.js';
import { isModulePath, type Sources } from '../syntax/sources.js';
import { isRemote } from './hosts.js';
import { type FunctionModel, type Model, modelOf, modelString } from './model.js';
import { functionProvider } from './providers/function.js';
import { parseModelString } from './providers/providers.js';
import { TEST_MODEL } from './providers/test.js';
import { optionsFor, readBudget, withDeclared } from './read-options.js';

/** `--model`, or the library's `model`. */
export type ModelOverride = string | FunctionModel;

/** The models that a file declares, and what each `(model X)` in it means. */
export class ModelCatalog {
  private readonly declared = new Map<string, Model>();
  private readonly literals = new Map<string, Model>();
  private readonly replacement: Model | undefined;
  /** Each model that was asked for, and where. */
  readonly used = new Map<Model, Place>();
  private readonly replaced = new Map<Model | undefined, Model>();

  constructor(
    fields: Fields,
    private readonly sources: Sources,
    private readonly override?: ModelOverride | Model,
    private readonly diagnostics: Diagnostics = fields.diagnostics,
  ) {
    const fallbacks = new Map<Model, Field>();
    for (const field of fields.each('model')) this.declare(field, fallbacks);
    this.linkFallbacks(fallbacks, fields.get('budget'));
    if (typeof override === 'function') this.replacement = { ...modelOf(functionProvider), function: override };
    else if (typeof override === 'object') this.replacement = override;
    else if (override !== undefined)
      this.replacement = this.declared.get(override) ?? this.fromString(override, placeOfOption('--model', override));
  }

  /** The model that a field names, or without a field the one declared as `default`. */
  resolve(field: Field | undefined, place: Place): Model | undefined {
    const named = field ? this.named(field) : this.declared.get('default');
    const model = this.replacement ? this.replace(named, this.replacement) : named;
    return this.use(model, field?.form ?? place);
  }

  /** A model that `--model` leaves alone: an embedder's by its field, or a driver's by its name or string. */
  own(name: Field | string, place: Place, option = ''): Model | undefined {
    return this.use(
      typeof name === 'string'
        ? (this.declared.get(name) ?? this.fromString(name, placeOfOption(option, name)))
        : this.named(name),
      place,
    );
  }

  /** Reports a field that names no model, whether or not the model is ever called. */
  check(field: Field): void {
    this.named(field);
  }

  warnOfUnpriced(): void {
    for (const [model, place] of this.used) {
      if (model.price || !isRemote(model)) continue;
      const cure = 'Declare it with (price IN OUT), or with (price 0 0) if it is free.';
      this.diagnostics.warn(
        place,
        `${modelString(model)} is not on this machine and has no price, so max_cost_usd cannot protect you. ${cure}`,
      );
    }
  }

  private use(model: Model | undefined, place: Place): Model | undefined {
    for (const each of [model, model?.fallback?.model]) if (each && !this.used.has(each)) this.used.set(each, place);
    return model;
  }

  private named(field: Field): Model | undefined {
    const form = field.word();
    if (!form) return undefined;
    if (this.declared.has(form.text) && (form.kind === 'symbol' || form.loose)) return this.declared.get(form.text);
    if (form.kind === 'string' || form.text === 'test') return this.fromString(form.text, form);
    const quoted = ` A provider's model goes in quotes: (${field.name} "${form.text}").`;
    return this.diagnostics.error(
      form,
      `No model is declared as "${form.text}".${suggest(form.text, this.declared.keys())}${quoted}`,
    );
  }

  /** Swaps the string, and keeps the declared options that still apply. */
  private replace(original: Model | undefined, replacement: Model): Model {
    if (!original || this.declared.has(String(this.override))) return replacement;
    const { provider } = replacement;
    const { host, apiKeyEnv, price, fallback, timeoutS, retries } = original;
    const model = this.replaced.get(original) ?? {
      ...replacement,
      ...(original.provider === provider && { host, apiKeyEnv }),
      ...(!provider.isFake && {
        price,
        fallback,
      }),
      options: optionsFor(provider, original.options),
      timeoutS,
      retries,
    };
    this.replaced.set(original, model);
    return model;
  }

  private linkFallbacks(fallbacks: Map<Model, Field>, budgetField: Field | undefined): void {
    const budget = readBudget(budgetField);
    if (budgetField && fallbacks.size === 0)
      this.diagnostics.warn(
        budgetField.form,
        'This budget does nothing, since no model has a (fallback MODEL). Add one, or use max_cost_usd.',
      );
    for (const [owner, field] of fallbacks) {
      const model = this.named(field);
      if (model && fallbacks.has(model))
        field.error('A fallback cannot have a fallback of its own. Name another model.');
      else if (model) owner.fallback = { model, budget };
    }
  }

  private declare(field: Field, fallbacks: Map<Model, Field>): void {
    const [name, string] = field.values;
    if (name?.kind !== 'symbol' || !string) {
      field.error('Declare a model as (model NAME "STRING" OPTION…), like (model default "llama3.2:1b").');
      return;
    }
    if (this.declared.has(name.text))
      this.diagnostics.error(name, `The model "${name.text}" is declared twice. Rename one.`);
    const model = this.fromString(field.at(1).text() ?? 'test', string);
    const fields = field.fields('A model', 2);
    const declared = withDeclared(model, fields);
    this.declared.set(name.text, declared);
    const fallback = fields.get('fallback');
    if (fallback) fallbacks.set(declared, fallback);
    fields.finish();
  }

  private fromString(text: string, place: Place): Model {
    const model = this.literals.get(text) ?? this.parse(text, place);
    this.literals.set(text, model);
    return model;
  }

  private parse(text: string, place: Place): Model {
    const { provider, name } = parseModelString(text);
    if (provider === TEST_MODEL.provider) return TEST_MODEL;
    const model = modelOf(provider, name);
    if (name === '') this.diagnostics.error(place, `"${text}" names no model. Write one like "llama3.2:1b".`);
    else if (provider.isUserCode) {
      try {
        if (!isModulePath(name)) throw new Error(`The function model ${name} must be a .ts, .mts, .js or .mjs file.`);
        model.module = this.sources.module(name);
      } catch (error) {
        this.diagnostics.error(place, messageOf(error));
      }
    }
    return model;
  }
}

/** A string from outside the plan is reported as the option that gave it. */
function placeOfOption(option: string, text: string): Place {
  return { document: { file: option, text }, offset: 0 };
}
