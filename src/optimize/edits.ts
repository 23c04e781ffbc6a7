import { posix } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { hashJson, sha256 } from '../base/hash.js';
import { compile } from '../compiler/compile.js';
import type { Compiled, Overrides } from '../compiler/compiled.js';
import { grantHosts, toPart } from '../compiler/reach.js';
import type { PlanEdit } from '../journal/sweep-events.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { Diagnostics } from '../syntax/diagnostics.js';
import { childOf, replaced, rootOf, withParams, withString } from '../syntax/edit.js';
import type { Form } from '../syntax/form.js';
import { applyParams } from '../syntax/params.js';
import { printForm, quoted } from '../syntax/print.js';
import { isModulePath, Sources } from '../syntax/sources.js';

/** A declared variant as a plan that runs by itself: its parameters are the plan's defaults. */
export function editOfVariant({ compiled: { document, plan, set } }: Variant, variant: number): PlanEdit {
  const params = Object.fromEntries(Object.keys(set).map((name) => [name, plan.params[name] ?? null]));
  return { variant, text: withParams(document.text, params), files: {} };
}

/** It sees only the files of its variant, as they were when the study was compiled, and never the disk. */
export function compileEdit(
  { variants, texts }: Study,
  { variant, text, files }: PlanEdit,
  overrides: Overrides = {},
): Compiled {
  const { document, sources, model, variantLimits, studyEnvironment, allowHosts } = (variants[variant] as Variant)
    .compiled;
  const edited = sources.list().map((source) => {
    const own = Object.hasOwn(files, source.path) && !isModulePath(source.path) ? files[source.path] : undefined;
    return own === undefined ? source : { ...source, text: own, hash: sha256(own) };
  });
  const plan = { document: { file: document.file, text }, sources: Sources.recorded(sources.folder, edited) };
  const compiled = compile(plan, {
    model,
    variantLimits,
    environment: studyEnvironment,
    texts: texts.archived,
    ...overrides,
  });
  grantHosts([toPart(compiled)], allowHosts);
  return compiled;
}

/** Puts a template where the old one stands: in the plan, or in its own file. */
export function withTemplate(edit: PlanEdit, agent: string, field: string, template: string): PlanEdit {
  const root = rootOf(edit.text);
  // The agent's name may be a parameter.
  const { offset } = childOf(applyParams(root, {}, {}, new Diagnostics()).root, 'agent', agent) ?? {};
  const owner = root.items.find((form) => form.offset === offset);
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
