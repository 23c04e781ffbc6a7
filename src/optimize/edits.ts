import { posix } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { Compiled, Overrides } from '../compiler/compiled.js';
import type { PlanEdit } from '../journal/schemas/sweep-events.js';
import { compileEdited, writeParamsIn } from '../study/plan-edits.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { childOf, findAgentForm, replaced, rootOf, withString } from '../syntax/edit.js';
import type { Form } from '../syntax/form.js';
import { printForm, quoted } from '../syntax/print.js';

/** A declared variant as a plan that runs by itself: its parameters are the plan's defaults. */
export function editOfVariant({ compiled }: Variant, variant: number): PlanEdit {
  return { variant, ...writeParamsIn(compiled) };
}

export function compileEdit({ variants }: Study, edit: PlanEdit, overrides?: Overrides): Compiled {
  return compileEdited((variants[edit.variant] as Variant).compiled, edit, overrides);
}

/** Puts a template where the old one stands: in the plan, or in its own file. */
export function withTemplate(edit: PlanEdit, agent: string, field: string, template: string): PlanEdit {
  const owner = findAgentForm(rootOf(edit.text), agent);
  const inline = childOf(owner, field)?.items[1];
  if (inline) return { ...edit, text: withString(edit.text, inline, template) };
  const file = childOf(owner, `${field}-file`);
  if (!file)
    throw new SimAgentError(
      `The ${field} of ${agent} comes whole from a parameter, so it cannot be tuned. Write it in the agent.`,
    );
  const path = file.items[1] as Form;
  if (path.kind === 'string')
    return { ...edit, files: { ...edit.files, [posix.normalize(path.text.replaceAll('\\', '/'))]: `${template}\n` } };
  return { ...edit, text: replaced(edit.text, file, `(${field} ${quoted(template)})`) };
}

/** The same for two edits that differ only in comments and layout. */
export function identityOf({ variants }: Study, { variant, text, files }: PlanEdit): string {
  const { sources, model, variantLimits } = (variants[variant] as Variant).compiled;
  const changed = Object.entries(files).filter(([path, own]) => own.trimEnd() !== sources.load(path).text.trimEnd());
  return hashJson([
    printForm(rootOf(text)),
    Object.fromEntries(changed),
    sources.folder,
    typeof model === 'string' ? model : '',
    variantLimits ?? '',
  ]);
}
