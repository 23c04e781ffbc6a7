// A `why` runs a part of its sweep's study: one variant, and one scorer.

import { resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { Json } from '../base/json.js';
import { compile } from '../compiler/compile.js';
import type { PlanText } from '../compiler/compiled.js';
import { listChangedModels } from '../effects/branching.js';
import { FileStore } from '../journal/files/file-store.js';
import type { RunRecord } from '../journal/record.js';
import type { CallChange } from '../journal/schemas/branch.js';
import type { Basis } from '../journal/schemas/sweep-events.js';
import { listRowFiles } from '../records/named-files.js';
import type { Row } from '../records/rows/row.js';
import type { SweepPlace } from '../records/rows/sweep-rows.js';
import { hasSameFiles, hasSameHashes } from '../runs/branch.js';
import { recordedPlan } from '../runs/plan-text.js';
import { changedSinceSweepError } from '../runs/unchanged.js';
import { pickScorers } from '../scoring/score-trial.js';
import type { RowChoice } from '../study/checked-rows.js';
import { parseExperiment, readRecordedScorers, type Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { printForm } from '../syntax/print.js';
import { portablePath } from '../syntax/sources.js';

export function narrowStudy(
  study: Study,
  { variant: name, scorer }: Pick<Basis, 'variant' | 'scorer'>,
  repeats: number,
): Study {
  const variant = study.variants.find((each) => each.name === name);
  const scorers = pickScorers(study.scorers, [scorer]);
  if (!variant || scorers.list.length === 0)
    throw new SimAgentError(
      `${study.document.file} no longer has the ${variant ? `scorer ${scorer}` : `variant ${name}`}. Put it back, or fork the sweep and ask about that.`,
    );
  const { compiled, oracles } = variant;
  const analysis = { comparisons: [], cluster: study.analysis.cluster };
  return { ...study, repeats, variants: [{ name, compiled, oracles }], scorers, analysis };
}

/** The same variant, able to send calls to the models of these changes. The study's record covers their files. */
export function allowChanges(study: Study, variant: Variant, changes: CallChange[]): Variant {
  const swaps = listChangedModels(changes);
  if (swaps.length === 0) return variant;
  const { set: params, model, texts, variantLimits, studyEnvironment: environment } = variant.compiled;
  const compiled = compile(variant.compiled, {
    params,
    model,
    texts: texts.archived,
    variantLimits,
    environment,
    swaps,
  });
  for (const { path } of compiled.sources.list())
    study.sources.load(portablePath(study.sources.folder, resolve(compiled.sources.folder, path)));
  return { ...variant, compiled };
}

/** Reruns of another plan would say nothing of this run. */
export function requireSamePlan({ name, compiled }: Variant, { start: run, folder: address }: RunRecord): void {
  const describe = (params: Json, model: unknown, limits = ''): string =>
    hashJson([params, typeof model === 'string' ? model : Boolean(model), limits]);
  const isSame =
    hasSameFiles(run, compiled) &&
    describe(run.params, run.model, run.variantLimits) ===
      describe(compiled.plan.params, compiled.model, compiled.variantLimits);
  if (!isSame)
    throw new SimAgentError(
      `${address} ran with another plan, other files or other settings than the variant ${name} has now. Put those back, or fork the sweep and ask about that.`,
    );
}

/** Another scorer would not fail the same outputs. The study may have gained scorers and models since. */
export function requireSameScorer(study: Study, { start, folder }: SweepPlace, name: string): void {
  const recorded = recordedPlan(start);
  const hasModels = readRecordedScorers(start, recorded).list.some((each) => each.name === name && each.models?.length);
  const printForms = (text: PlanText): string[] => {
    const fields = parseExperiment(text);
    const own = fields.each('scorer').filter(({ values }) => values[0]?.text === name);
    return [...own, ...(hasModels ? fields.each('model') : [])].map(({ form }) => printForm(form));
  };
  const forms = new Set(printForms(study));
  if (!printForms(recorded).every((form) => forms.has(form)) || !hasSameHashes(recorded.sources.list(), study))
    throw new SimAgentError(
      `The scorer ${name}, a model of the study or a file of its scorers has changed since ${folder} ran. Put it back, or fork the sweep and ask about that.`,
    );
}

/** Each rerun would stop at a changed file. Those of other rows do not matter. */
export async function requireSameCopies(study: Study, { start, folder }: SweepPlace, rows: Row[]): Promise<void> {
  if (!start.stamps?.copies) return;
  const { listRowSources } = await import('../study/row-environments.js');
  const { findChangedCopy } = await import('../sandbox/environment/staging.js');
  const base = study.sources.folder;
  const used = new Set(rows.flatMap((row) => listRowSources(study, row)));
  const stamps = Object.entries(start.stamps.copies).filter(([path]) => used.has(resolve(base, path)));
  const changed = findChangedCopy(base, Object.fromEntries(stamps));
  if (changed) throw changedSinceSweepError(changed, folder);
}

/** Hands some of a sweep's rows to a new record, with their files and the stamps of their environments. */
export function takeRows({ folder, start }: SweepPlace, rows: Row[], { sweep }: RowChoice): Row[] {
  sweep?.files.copyFrom(FileStore.open(folder), rows.flatMap(listRowFiles));
  const { copies = {}, images = {} } = start.stamps ?? {};
  if (sweep) sweep.preparation.stamps = { copies, images };
  return rows;
}
