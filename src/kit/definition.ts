import { posix } from 'node:path';
import { messageOf } from '../base/errors.js';
import type { Json, JsonObject } from '../base/json.js';
import { normalisePath } from '../base/paths.js';
import { suggest } from '../base/text.js';
import type { OuterStep } from '../effects/effects.js';
import type { CommandCall } from '../effects/kinds/command.js';
import type { Hook, ReturnShape } from '../effects/kinds/hook.js';
import { ModelConfig } from '../effects/kinds/model.js';
import type { ModelCatalog } from '../models/declaration.js';
import type { Model } from '../models/model.js';
import { TEST_MODEL } from '../models/providers/test.js';
import type { Limits } from '../plan/limits.js';
import type { Taint } from '../plan/packet.js';
import type { Behaviour, Context, Made, Needs } from '../plan/plan.js';
import type { Field, Fields } from '../syntax/fields.js';
import { type Form, type Place, placeInString } from '../syntax/form.js';
import { isModulePath, type Sources } from '../syntax/sources.js';
import type { DeclaredTools } from './declared-tools.js';
import { JsonCall, type JsonOptions } from './json/json-call.js';
import type { Schemas } from './json/schemas.js';
import { PROMPT, Question, TEXT, type TemplateOrHook } from './prompt.js';
import { Template } from './templates/template.js';
import type { TextName, Texts } from './texts.js';

/** A role reads its own fields, and says how an agent with those fields behaves. */
export type Role = (definition: Definition) => Behaviour;

/** What the agents of one plan share. */
export interface Scope {
  sources: Sources;
  models: ModelCatalog;
  texts: Texts;
  schemas: Schemas;
  /** The variables that every template has. */
  names: string[];
  mounts: CommandCall['mounts'];
  hasEnvironment: boolean;
  needs: Needs;
  params: JsonObject;
  tools: DeclaredTools;
  /** It is read after the agents, so a role finds it only when it acts. */
  embedder?: Model;
  /** The compiler's, for an agent that runs another plan. */
  innerPlan?(field: Field, definition: Definition): InnerPlan | undefined;
}

export interface InnerPlan {
  /** The most in one run of it. */
  calls: number;
  toolCalls: number;
  /** Those that see its input, and whether something else does too. */
  templates: Template[];
  passesInputOn: boolean;
  run(input: Json, context: Context, place: OuterStep): Promise<Made & { taints: Taint[] }>;
}

const MAX_REPAIRS = 100;

/** One agent's fields, as its role reads them. A reader that finds an error reports it, and carries on. */
export class Definition {
  readonly routes = new Map<string, Form[]>();
  readonly ownTemplates: Template[] = [];
  /** Those of an inner plan that gets the same input. They name that plan's agents. */
  innerTemplates: Template[] = [];
  /** The templates and hooks that have a field of their own, by its name. */
  readonly stages = new Map<string, TemplateOrHook<Json>>();
  /** Those that it has asked for. */
  readonly models = new Set<Model>();
  private readonly modelField: Field | undefined;

  constructor(
    readonly name: string,
    readonly fields: Fields,
    readonly limits: Limits,
    readonly scope: Scope,
  ) {
    this.modelField = fields.get('model');
    if (this.modelField) scope.models.check(this.modelField);
  }

  get templates(): Template[] {
    return [...this.ownTemplates, ...this.innerTemplates];
  }

  /** Reads `(name A B…)`, and says whether it is there. */
  route(name: string): boolean {
    const targets = this.fields.get(name)?.words();
    if (targets) this.routes.set(name, targets);
    return targets !== undefined;
  }

  /** Whether a field or its `-file` twin is there. */
  has(name: string): boolean {
    return this.fields.has(name) || this.fields.has(`${name}-file`);
  }

  /** The model that a field names, or else the agent's own. */
  model(field = this.modelField): Model {
    const model = this.scope.models.resolve(field, this.fields.form);
    if (!model && !field)
      this.fields.error(
        `${this.name} calls a model but has none. Add (model …) to it, or declare (model default "…").`,
      );
    if (model) this.models.add(model);
    return model ?? TEST_MODEL;
  }

  /** Reads `(name "TEMPLATE")` or `(name-file "PATH")`. `names` are the variables that the role adds. */
  templateOrHook<Value extends Json>(
    name: string,
    shape: ReturnShape<Value>,
    names: string[] = [],
    fields = this.fields,
    hasOptions = false,
  ): TemplateOrHook<Value> | undefined {
    const [inline, file] = [name, `${name}-file`].map((each) =>
      hasOptions ? fields.get(each)?.at(0) : fields.get(each),
    );
    if (inline && file) file.error(`(${name} …) and (${name}-file …) cannot both stand here. Keep one.`);
    const stage = inline ? this.template(inline, names) : file && this.fromFile(file, shape, names);
    if (stage) this.stages.set(name, stage);
    return stage;
  }

  /** Reads a field that must name a module. */
  hook<Value extends Json>(name: string, shape: ReturnShape<Value>, mayAsk = true): Hook<Value> | undefined {
    const field = this.fields.get(name);
    const hook = field && this.hookAt(field, shape, mayAsk);
    if (hook) this.stages.set(name, hook);
    return hook;
  }

  /** Reads `system` and `prompt`. */
  question(request?: TextName, values?: Record<string, unknown>): Question | undefined {
    const system = this.templateOrHook('system', TEXT);
    const prompt = this.templateOrHook('prompt', PROMPT);
    if (this.has('system') && !this.has('prompt'))
      this.fields.error(`${this.name} has (system …) but no (prompt …). Add one.`);
    return prompt && new Question(system, prompt, request && this.scope.texts.get(request)(values));
  }

  /** A call for JSON, with the agent's `repairs`. */
  jsonCall<Value extends Json>(
    schema: JsonObject,
    model = this.model(),
    options?: JsonOptions,
    defaultRepairs = 0,
  ): JsonCall<Value> {
    return new JsonCall(
      model,
      schema,
      this.fields.get('repairs')?.integer(0, MAX_REPAIRS) ?? defaultRepairs,
      this.scope.texts,
      options,
    );
  }

  template(field: Field, names: string[] = []): Template {
    const form = field.string();
    return this.compile(form?.text ?? '', (offset) => (form ? placeInString(form, offset) : field.form), names);
  }

  /** For a command's word or file. */
  textTemplate(field: Field, names: string[]): Template {
    return this.template(field, names).asText(this.fields.diagnostics);
  }

  /** A variable like `input.chunks`, as a template that gives its JSON. */
  expression(field: Field): Template {
    const form = field.word();
    return this.compile(form ? `{{ ${form.text} | json }}` : '', () => form ?? field.form, []);
  }

  warnIfNotRandom(samples: Field, model = this.model()): void {
    if (model.options.temperature !== 0) return;
    this.fields.diagnostics.warn(
      samples.form,
      'At temperature 0 these samples will all be alike. Raise the temperature, or take one.',
    );
  }

  private fromFile<Value extends Json>(
    field: Field,
    shape: ReturnShape<Value>,
    names: string[],
  ): TemplateOrHook<Value> {
    const path = parsePath(field);
    if (path !== undefined && isModulePath(path)) return this.hookAt(field, shape);
    let text = '';
    try {
      if (path !== undefined && !/\.(md|txt|liquid)$/i.test(path)) {
        throw new Error(
          `${path} is neither a template (.md, .txt, .liquid) nor a hook (.ts, .mts, .js, .mjs). Rename or rewrite it.`,
        );
      }
      // The line end with which editors close a file is no part of the prompt.
      if (path !== undefined) text = this.scope.sources.read(path).text.trimEnd();
      if (path !== undefined && text === '') throw new Error(`${path} is empty. Write the template into it.`);
    } catch (error) {
      field.error(messageOf(error));
    }
    const document = { file: posix.join(posix.dirname(field.form.document.file), path ?? ''), text };
    return this.compile(text, (offset) => ({ document, offset }), names);
  }

  private compile(text: string, placeAt: (offset: number) => Place, names: string[]): Template {
    const { diagnostics } = this.fields;
    const template = Template.compile(
      this.name,
      text,
      placeAt,
      [...this.scope.names, ...names],
      diagnostics,
      this.scope.texts,
    );
    const params = Object.keys(this.scope.params);
    for (const use of template.uses) {
      if (use.name !== 'params' || use.member === undefined || params.includes(use.member)) continue;
      diagnostics.error(
        use.place,
        `There is no parameter "${use.member}".${suggest(use.member, params) || ' Declare it in (params …).'}`,
      );
    }
    this.ownTemplates.push(template);
    return template;
  }

  hookAt<Value extends Json>(field: Field, shape: ReturnShape<Value>, mayAsk = true): Hook<Value> {
    const path = parsePath(field);
    const model =
      mayAsk && this.limits.max_hook_calls > 0
        ? this.scope.models.resolve(this.modelField, this.fields.form)
        : undefined;
    const hook: Hook<Value> = {
      module: { path: path ?? '', file: '', hash: '', files: [] },
      folder: this.scope.sources.folder,
      shape,
      config: model && new ModelConfig(model),
      calls: model ? this.limits.max_hook_calls : 0,
      timeoutS: this.limits.hook_timeout_s,
    };
    try {
      if (path !== undefined && !isModulePath(path))
        throw new Error(`The hook ${path} must be a .ts, .mts, .js or .mjs file. Rename or rewrite it.`);
      if (path !== undefined) {
        hook.module = this.scope.sources.module(path, this.scope.models.dependsOn);
        this.scope.needs.hooks.push(hook.module);
      }
    } catch (error) {
      field.error(messageOf(error));
    }
    return hook;
  }
}

/** A path as a plan gives it, with either kind of slash. */
export function parsePath(field: Field): string | undefined {
  const text = field.text();
  return text === undefined ? undefined : normalisePath(text);
}
