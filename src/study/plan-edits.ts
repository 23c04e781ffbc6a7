import { sha256 } from '../base/hash.js';
import { compile } from '../compiler/compile.js';
import type { Compiled, Overrides } from '../compiler/compiled.js';
import { grantHosts, toPart } from '../compiler/reach.js';
import type { PlanEdit } from '../journal/schemas/sweep-events.js';
import { withParams } from '../syntax/edit.js';
import { isModulePath, Sources } from '../syntax/sources.js';

/** A plan's text, and other texts for some of its files. */
export type PlanTexts = Pick<PlanEdit, 'text' | 'files'>;

/** The plan with the parameters that it was given as its defaults. */
export function writeParamsIn({ document, plan, set }: Compiled): PlanTexts {
  const params = Object.fromEntries(Object.keys(set).map((name) => [name, plan.params[name] ?? null]));
  return { text: withParams(document.text, params), files: {} };
}

/** It sees only the files of the original, as they were when that was compiled, and never the disk. */
export function compileEdited(original: Compiled, { text, files }: PlanTexts, overrides: Overrides = {}): Compiled {
  const { document, sources, model, variantLimits, studyEnvironment, allowHosts, texts } = original;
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
