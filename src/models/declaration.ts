import { messageOf } from '../base/errors.js';
import { suggest } from '../base/text.js';
import type { Diagnostics } from '../syntax/diagnostics.js';
import type { Field, Fields } from '../syntax/fields.js';
import type { Place } from '../syntax/form.js';
import { isModulePath, type Sources } from '../syntax/sources.js';
import { hasCredentials, parseHost } from './hosts.js';
import { type FunctionModel, type Model, type ModelOptions, type ProviderName, TEST_MODEL } from './model.js';

const DEFAULTS = TEST_MODEL;
const MAX_TIMEOUT_S = 2_000_000;
const UNSUPPORTED: Record<ProviderName, string[]> = { ollama: [], function: ['host'], test: ['host'] };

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
    private readonly override?: ModelOverride,
    private readonly diagnostics: Diagnostics = fields.diagnostics,
  ) {
    for (const field of fields.each('model')) this.declare(field);
    if (typeof override === 'function')
      this.replacement = { ...DEFAULTS, provider: 'function', name: '', function: override };
    else if (override !== undefined)
      this.replacement = this.declared.get(override) ?? this.fromString(override, fields.form);
  }

  /** The model that a field names, or without a field the one declared as `default`. */
  resolve(field: Field | undefined, place: Place): Model | undefined {
    const named = field ? this.named(field) : this.declared.get('default');
    const model = this.replacement ? this.replace(named, this.replacement) : named;
    if (model && !this.used.has(model)) this.used.set(model, field?.form ?? place);
    return model;
  }

  /** Reports a field that names no model, whether or not the model is ever called. */
  check(field: Field): void {
    this.named(field);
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
    const { provider, name, module } = replacement;
    const host = original.provider === provider ? original.host : undefined;
    const model = this.replaced.get(original) ?? {
      ...original,
      provider,
      name,
      module,
      host,
      function: replacement.function,
    };
    this.replaced.set(original, model);
    return model;
  }

  private declare(field: Field): void {
    const [name, string] = field.values;
    if (name?.kind !== 'symbol' || !string) {
      field.error('Declare a model as (model NAME "STRING" OPTION…), like (model default "llama3.2:1b").');
      return;
    }
    if (this.declared.has(name.text))
      this.diagnostics.error(name, `The model "${name.text}" is declared twice. Rename one.`);
    const model = this.fromString(field.at(1).text() ?? 'test', string);
    const fields = field.fields('A model', 2);
    for (const option of UNSUPPORTED[model.provider]) {
      fields.get(option)?.error(`The ${model.provider} provider cannot honour (${option} …). Remove it.`);
    }
    this.declared.set(name.text, {
      ...model,
      options: readOptions(fields),
      host: readHost(fields.get('host')),
      timeoutS: fields.get('timeout-s')?.number(0.001, MAX_TIMEOUT_S) ?? DEFAULTS.timeoutS,
    });
    fields.finish();
  }

  private fromString(text: string, place: Place): Model {
    const model = this.literals.get(text) ?? this.parse(text, place);
    this.literals.set(text, model);
    return model;
  }

  private parse(text: string, place: Place): Model {
    if (text === 'test') return TEST_MODEL;
    const [, prefix = 'ollama', name = ''] = /^(?:(ollama|function):)?(.*)$/is.exec(text.trim()) ?? [];
    const model: Model = { ...DEFAULTS, provider: prefix.toLowerCase() as ProviderName, name };
    if (name === '') this.diagnostics.error(place, `"${text}" names no model. Write one like "llama3.2:1b".`);
    else if (model.provider === 'function') {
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

function readOptions(fields: Fields): ModelOptions {
  const stop = fields.get('stop');
  const think = fields.get('think')?.choice(['true', 'false', 'low', 'medium', 'high']);
  const options: ModelOptions = {
    temperature: fields.get('temperature')?.number(0),
    topP: fields.get('top-p')?.number(0, 1),
    maxTokens: fields.get('max-tokens')?.integer(1) ?? DEFAULTS.options.maxTokens,
    context: fields.get('context')?.integer(1),
    stop: stop?.words().map(({ text }) => text),
    think: think === 'true' || think === 'false' ? think === 'true' : think,
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as ModelOptions;
}

function readHost(field: Field | undefined): string | undefined {
  const host = field?.text();
  if (!field || host === undefined) return undefined;
  const url = parseHost(host);
  if (!url) return field.error('This host is not an address. Write one like "http://127.0.0.1:11434".');
  if (hasCredentials(url))
    return field.error('This host has credentials in it, which would enter the journal. Remove them.');
  return host;
}
