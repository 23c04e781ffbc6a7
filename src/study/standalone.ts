import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { canonicalJson } from '../base/json.js';
import type { Compiled } from '../compiler/compiled.js';
import { type Model, modelString } from '../models/model.js';
import { splitOptions, withModulePath } from '../models/providers/providers.js';
import { childOf, formsOf, headOf, replaced, rootOf, withFieldAdded } from '../syntax/edit.js';
import type { Form } from '../syntax/form.js';
import { printForm, quoted } from '../syntax/print.js';
import { portablePath } from '../syntax/sources.js';
import { compileEdited, type PlanTexts } from './plan-edits.js';

/** What belongs to a model at one host. */
const HOST_FIELDS = ['host', 'api-key-env', 'header', 'price', 'rate'];

/** A plan with its variant's limits and its model written in, so that it runs by itself as it did in its trials. */
export function standalone(compiled: Compiled, edit: PlanTexts): PlanTexts & { hasModel: boolean } {
  const { model, variantLimits, sources } = compiled;
  const text = variantLimits === undefined ? edit.text : withLimits(edit.text, variantLimits);
  if (typeof model !== 'string') return { ...edit, text, hasModel: true };
  // The trials' model has kept the plan's host or left it, and only one of the two gives its settings.
  for (const keepsHost of [true, false]) {
    try {
      const files = { ...edit.files };
      for (const { path, text: inner } of sources.list().filter((source) => /\.sexpr$/i.test(source.path))) {
        const fromThere = (file: string): string =>
          portablePath(dirname(resolve(sources.folder, path)), resolve(sources.folder, file));
        files[path] = withModel(inner, withModulePath(model, fromThere), keepsHost);
      }
      const rewritten = { ...edit, text: withModel(text, model, keepsHost), files, hasModel: true };
      if (
        settingsOf(compileEdited(compiled, rewritten, { model: undefined })) ===
        settingsOf(compileEdited(compiled, edit))
      )
        return rewritten;
    } catch (error) {
      if (!(error instanceof SimAgentError)) throw error;
    }
  }
  // A model that no file declares lies beyond the reach of an edit.
  return {
    ...edit,
    text: `; Its trials ran with --model ${model.replaceAll('\n', ' and the option ')}\n${text}`,
    hasModel: false,
  };
}

export function accountOf(model: Model): string {
  const { host, apiKeyEnv, headers, price, fallback } = model;
  return canonicalJson({ model: modelString(model), host, apiKeyEnv, headers, price, budget: fallback?.budget });
}

/** A function goes by its file, since an inner plan in another folder names it by another path. */
function settingsOf({ plan }: Compiled): string {
  const settings = plan.models.map(
    (model) => accountOf({ ...model, name: model.module?.file ?? model.name }) + canonicalJson(model.options),
  );
  return canonicalJson([...new Set(settings)].sort());
}

function withLimits(text: string, limits: string): string {
  const root = rootOf(text);
  const own = childOf(root, 'limits');
  if (!own) return replaced(text, root.items[0] as Form, `system\n  ${limits}`);
  return replaced(text, own, `(limits ${overlaid(own.items.slice(1), formsOf(limits)[0]?.items.slice(1) ?? [])})`);
}

function withModel(text: string, override: string, keepsHost: boolean): string {
  const [name, options] = splitOptions(override);
  const added = formsOf(options).filter((form) => !['keep-host', 'replace'].includes(headOf(form)));
  const named = formsOf(options)
    .find((form) => headOf(form) === 'replace')
    ?.items.slice(1)
    .map((form) => form.text);
  const isKept = (form: Form): boolean => keepsHost || !HOST_FIELDS.includes(headOf(form));
  const all = rootOf(text).items.filter((form) => headOf(form) === 'model');
  if (all.length === 0)
    return withFieldAdded(text, `(model default ${[quoted(name), ...added.map(printForm)].join(' ')})`);
  const declarations = all.filter(({ items }) => !named || items.slice(1, 3).some((form) => named.includes(form.text)));
  return declarations.reduceRight((edited, form) => {
    const parts = [form.items[1]?.text, quoted(name), overlaid(form.items.slice(3).filter(isKept), added)];
    return replaced(edited, form, `(model ${parts.join(' ').trimEnd()})`);
  }, text);
}

function overlaid(under: Form[], over: Form[]): string {
  return [...under.filter((form) => !over.some((other) => headOf(other) === headOf(form))), ...over]
    .map(printForm)
    .join(' ');
}
