import { messageOf } from '../base/errors.js';
import { normalisePath } from '../base/paths.js';
import { suggest } from '../base/text.js';
import type { Diagnostics } from '../syntax/diagnostics.js';
import { type Field, Fields } from '../syntax/fields.js';
import type { Place } from '../syntax/form.js';
import { parseForms } from '../syntax/parse.js';
import { isModulePath, type Sources } from '../syntax/sources.js';
import { findPriceWarning } from './cost/prices.js';
import type { GivenModel } from './model.js';
import { isSdkModel, type Model, modelOf, modelString } from './model.js';
import { functionProvider } from './providers/function.js';
import { parseModelString, splitOptions } from './providers/providers.js';
import { TEST_MODEL } from './providers/test.js';
import { readBudget, withDeclared } from './read-options.js';
import { type ModelSwaps, swapModel } from './swap.js';

/** `--model`, or the library's `model`. */
export type ModelOverride = string | GivenModel;

/** What takes the place of a plan's models. */
interface Replacement {
  model: Model;
  /** It is a declared model, which brings its own options. */
  isWhole?: boolean;
  /** Those of `--model-option`. */
  extraFields?: Fields;
  /** The names in `(replace …)`. Without it, every model is replaced. */
  replaces?: string[];
}

/** The models that a file declares, and what each `(model X)` in it means. */
export class ModelCatalog {
  private readonly declared = new Map<string, Model>();
  private readonly literals = new Map<string, Model>();
  private readonly replacement: Replacement | undefined;
  private readonly declarations = new Map<Model, Place>();
  /** Each model that was asked for, with the place that declares it, or else the one that asks. */
  readonly used = new Map<Model, Place>();
  /** The files that the plan's hooks and function models read. */
  readonly dependsOn: string[];
  private readonly replaced = new Map<Model | undefined, Model>();
  /** The model string behind each name that the replacement was weighed for, here and in inner plans. */
  readonly originals: { name: string; string: string }[] = [];

  constructor(
    fields: Fields,
    private readonly sources: Sources,
    /** That of a catalog is whatever replaces its own models. */
    override?: ModelOverride | Model | ModelCatalog,
    private readonly diagnostics: Diagnostics = fields.diagnostics,
  ) {
    this.dependsOn = this.filesIn(fields.get('depends-on'));
    const fallbacks = new Map<Model, Field>();
    for (const field of fields.each('model')) this.declare(field, fallbacks);
    this.linkFallbacks(fallbacks, fields.get('budget'));
    if (override instanceof ModelCatalog)
      [this.replacement, this.originals] = [override.replacement, override.originals];
    else if (typeof override === 'function' || isSdkModel(override))
      this.replacement = { model: { ...modelOf(functionProvider), function: override } };
    else if (typeof override === 'object') this.replacement = { model: override };
    else if (override !== undefined) this.replacement = this.readReplacement(override);
  }

  /** The model that a field names, or without a field the one declared as `default`. */
  resolve(field: Field | undefined, place: Place): Model | undefined {
    const named = field ? this.named(field) : this.declared.get('default');
    const model = this.replacement ? this.replace(named, this.replacement) : named;
    return this.use(model, field?.form ?? place);
  }

  /** Every declared model by its name, each as `--model` leaves it. */
  allDeclared(place: Place): Map<string, Model> {
    const resolved = (model: Model): Model =>
      this.use(this.replacement ? this.replace(model, this.replacement) : model, place) as Model;
    return new Map([...this.declared].map(([name, model]) => [name, resolved(model)]));
  }

  /** A model that `--model` leaves alone: an embedder's by its field, or a driver's by its name or string. */
  own(name: Field | string, place: Place, option = ''): Model | undefined {
    return this.use(
      typeof name === 'string'
        ? (this.findDeclared(name) ?? this.fromString(name, placeOfOption(option, name)))
        : this.named(name),
      place,
    );
  }

  /** What each model that has been asked for becomes, where a branch sends a call to one of these. */
  prepareSwaps(names: string[], place: Place): ModelSwaps {
    const originals = [...this.used.keys()];
    const swapEach = (replacement: Replacement): Map<Model, Model> =>
      new Map(
        originals.map((original) => [
          original,
          this.use(this.swap(replacement.isWhole ? undefined : original, replacement), place) as Model,
        ]),
      );
    return new Map(names.map((name) => [name, swapEach(this.readReplacement(name))]));
  }

  /** Reports a field that names no model, whether or not the model is ever called. */
  check(field: Field): void {
    this.named(field);
  }

  warnOfHosts(): void {
    for (const [model, place] of this.used) {
      const warning = findPriceWarning(model);
      if (warning) this.diagnostics.warn(place, warning);
    }
  }

  /** A plan cannot take over a model's string, like `openai:gpt-5`, by declaring it as a name. */
  private findDeclared(name: string): Model | undefined {
    return name.includes(':') ? undefined : this.declared.get(name);
  }

  private use(model: Model | undefined, place: Place): Model | undefined {
    for (const each of [model, model?.fallback?.model])
      if (each && !this.used.has(each)) this.used.set(each, this.declarations.get(each) ?? place);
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

  private readReplacement(override: string): Replacement {
    const [name, extra] = splitOptions(override);
    const declared = this.findDeclared(name);
    const model = declared ?? this.fromString(name, placeOfOption('--model', name));
    const extraFields = extra === '' ? undefined : this.optionFields(extra);
    const replaces = extraFields
      ?.get('replace')
      ?.words()
      .map(({ text }) => text);
    return { model, isWhole: declared !== undefined, extraFields, replaces };
  }

  private replace(original: Model | undefined, replacement: Replacement): Model {
    const { replaces, isWhole } = replacement;
    if (original) {
      const string = modelString(original);
      const name = [...this.declared].find(([, model]) => model === original)?.[0] ?? string;
      this.originals.push({ name, string });
      if (replaces && !replaces.includes(name) && !replaces.includes(string)) return original;
    }
    const replaced = isWhole ? undefined : original;
    const model = this.replaced.get(replaced) ?? this.swap(replaced, replacement);
    this.replaced.set(replaced, model);
    return model;
  }

  private swap(original: Model | undefined, { model: replacement, extraFields }: Replacement): Model {
    const host = extraFields?.get('host');
    const choice = { host: host?.values[0]?.text, keepsHost: extraFields?.get('keep-host')?.boolean() };
    const swapped = original ? swapModel(original, replacement, choice) : replacement;
    const model = extraFields ? withDeclared(swapped, extraFields) : swapped;
    extraFields?.finish();
    const declaration = this.declarations.get(original ?? replacement);
    if (declaration && !host) this.declarations.set(model, declaration);
    return model;
  }

  private optionFields(text: string): Fields {
    const root = parseForms({ file: '--model-option', text }, this.diagnostics);
    return new Fields('A model', root, root.items, this.diagnostics);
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
    const dependsOn = fields.get('depends-on');
    if (declared.module && dependsOn)
      declared.module = this.sources.module(model.name, [...this.dependsOn, ...this.filesIn(dependsOn)]);
    else if (!model.provider.isUserCode) dependsOn?.error('Only a function model reads files. Remove (depends-on …).');
    this.declared.set(name.text, declared);
    this.declarations.set(declared, field.form);
    const fallback = fields.get('fallback');
    if (fallback) fallbacks.set(declared, fallback);
    fields.finish();
  }

  private filesIn(field: Field | undefined): string[] {
    return (field?.words() ?? []).flatMap((form) => {
      try {
        return this.sources.load(normalisePath(form.text)).path;
      } catch (error) {
        return this.diagnostics.error(form, messageOf(error)) ?? [];
      }
    });
  }

  private fromString(text: string, place: Place): Model {
    const model = this.literals.get(text) ?? this.parse(text, place);
    this.literals.set(text, model);
    return model;
  }

  private parse(text: string, place: Place): Model {
    const { provider, name } = parseModelString(text);
    if (provider === TEST_MODEL.provider) return TEST_MODEL;
    const service = provider.serviceFor?.(name) ?? provider;
    if (typeof service === 'string') return this.diagnostics.error(place, service) ?? TEST_MODEL;
    const model = modelOf(service, name);
    if (name === '') this.diagnostics.error(place, `"${text}" names no model. Write one like "llama3.2:1b".`);
    else if (provider.isUserCode) {
      try {
        if (!isModulePath(name)) throw new Error(`The function model ${name} must be a .ts, .mts, .js or .mjs file.`);
        model.module = this.sources.module(name, this.dependsOn);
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
