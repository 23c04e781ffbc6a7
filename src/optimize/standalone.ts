import { SimAgentError } from '../base/errors.js';
import { canonicalJson } from '../base/json.js';
import type { Compiled } from '../compiler/compiled.js';
import type { Study } from '../experiment/study.js';
import type { Variant } from '../experiment/variants.js';
import type { PlanEdit } from '../journal/sweep-events.js';
import { splitOptions } from '../models/providers/providers.js';
import { childOf, formsOf, headOf, replaced, rootOf } from '../syntax/edit.js';
import type { Form } from '../syntax/form.js';
import { printForm, quoted } from '../syntax/print.js';
import { compileEdit } from './edits.js';
import { accountOf } from './reach.js';

/** A candidate's text with its variant's limits and its model written in, so that it runs by itself as it did in its trials. */
export function standaloneText(study: Study, edit: PlanEdit): string {
  const { model, variantLimits } = (study.variants[edit.variant] as Variant).compiled;
  const text = variantLimits === undefined ? edit.text : withLimits(edit.text, variantLimits);
  if (typeof model !== 'string') return text;
  const rewritten = withModel(text, model);
  const settingsOf = ({ plan }: Compiled): string =>
    canonicalJson([...new Set(plan.models.map((each) => accountOf(each) + canonicalJson(each.options)))].sort());
  try {
    if (
      settingsOf(compileEdit(study, { ...edit, text: rewritten }, { model: undefined })) ===
      settingsOf(compileEdit(study, edit))
    )
      return rewritten;
  } catch (error) {
    if (!(error instanceof SimAgentError)) throw error;
  }
  // An inner plan or a hook's model may lie beyond the reach of an edit to this file.
  return `; Its trials ran with --model ${model.replaceAll('\n', ' and the option ')}\n${text}`;
}

function withLimits(text: string, limits: string): string {
  const root = rootOf(text);
  const own = childOf(root, 'limits');
  if (!own) return replaced(text, root.items[0] as Form, `system\n  ${limits}`);
  return replaced(text, own, `(limits ${overlaid(own.items.slice(1), formsOf(limits)[0]?.items.slice(1) ?? [])})`);
}

function withModel(text: string, override: string): string {
  const [name, options] = splitOptions(override);
  const added = formsOf(options);
  const declarations = rootOf(text).items.filter((form) => headOf(form) === 'model');
  return declarations.reduceRight((edited, form) => {
    const parts = [form.items[1]?.text, quoted(name), overlaid(form.items.slice(3), added)];
    return replaced(edited, form, `(model ${parts.join(' ').trimEnd()})`);
  }, text);
}

function overlaid(under: Form[], over: Form[]): string {
  return [...under.filter((form) => !over.some((other) => headOf(other) === headOf(form))), ...over]
    .map(printForm)
    .join(' ');
}
