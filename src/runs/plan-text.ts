import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { cleanText, readText } from '../base/files.js';
import type { Overrides, PlanText } from '../compiler/compiled.js';
import { listChangedModels } from '../effects/branching.js';
import type { StartEvent } from '../journal/events.js';
import type { ModelOverride } from '../models/declaration.js';
import type { FunctionModel } from '../models/model.js';
import { withModulePath } from '../models/providers/providers.js';
import { MAX_PLAN_MEGABYTES } from '../syntax/parse.js';
import type { Sexpr } from '../syntax/sexpr.js';
import { portablePath, Sources } from '../syntax/sources.js';

export type RecordedFiles = Pick<StartEvent, 'plan' | 'sources'>;

const UNNAMED_PLAN = '<source>';

export function readPlan({ plan, source }: { plan?: string; source?: string | Sexpr }): PlanText {
  if (source !== undefined && plan === undefined) {
    return { document: { file: UNNAMED_PLAN, text: cleanText(String(source)) }, sources: new Sources(process.cwd()) };
  }
  if (plan === undefined || source !== undefined)
    throw new SimAgentError('Give either the option plan (a path) or source (the text of a plan).');
  const text = readText(plan, MAX_PLAN_MEGABYTES);
  return { document: { file: plan, text }, sources: new Sources(realpathSync(dirname(plan))) };
}

/** A plan and where it lies, as the journal in `folder` records them. */
export function placeOf({ document, sources }: PlanText, folder: string): StartEvent['plan'] {
  const file = document.file === UNNAMED_PLAN ? null : basename(document.file);
  return { file, folder: sources.folder, relativeFolder: portablePath(folder, sources.folder), text: document.text };
}

/** The plan as a journal holds it. It reads no file, and its modules cannot be loaded. */
export function recordedPlan({ plan, sources }: RecordedFiles): PlanText {
  return {
    document: { file: plan.file ?? UNNAMED_PLAN, text: plan.text },
    sources: Sources.recorded(plan.folder, sources),
  };
}

/** Where a recorded plan's files are: beside the journal, as in a study that was copied or moved, or else where they were. */
export function findPlanFolder({ start: { plan, sources }, folder }: { start: RecordedFiles; folder: string }): string {
  const beside = resolve(folder, plan.relativeFolder);
  const paths = plan.file === null ? sources.map(({ path }) => path) : [plan.file];
  const hasFiles = (place: string): boolean => paths.every((path) => existsSync(resolve(place, path)));
  return !hasFiles(beside) && hasFiles(plan.folder) ? plan.folder : beside;
}

/** A recorded plan as its files are now. Code is never loaded from a journal's copies. */
export function currentPlan(record: { start: RecordedFiles; folder: string }): PlanText {
  const { file, text } = record.start.plan;
  const folder = findPlanFolder(record);
  if (file === null) return { document: { file: UNNAMED_PLAN, text }, sources: new Sources(folder) };
  const plan = relative('', resolve(folder, file));
  if (existsSync(plan)) return readPlan({ plan });
  throw new SimAgentError(
    `This run's plan is no longer at ${resolve(record.start.plan.folder, file)}. Put it back, or say where it is with --plan FILE.`,
  );
}

/** The first of a recorded plan's files that is no longer as it was. */
export function changedFile({ plan, sources }: RecordedFiles, now: PlanText): string | undefined {
  return now.document.text === plan.text
    ? sources.find(({ path, hash }) => now.sources.read(path).hash !== hash)?.path
    : now.document.file;
}

export function requireFunction({ model }: Pick<StartEvent, 'model'>, given: ModelOverride | undefined): void {
  if (given !== undefined || model === null || typeof model === 'string') return;
  throw new SimAgentError(
    "This run's model was a function handed to the library. Hand it over again, as the option model.",
  );
}

/** Stands for such a function in a replay, which calls no model. */
const absentFunction: FunctionModel = () => '';

/** What a recorded run changed about its plan. */
export function recordedOverrides(start: StartEvent): Overrides {
  const { set, model, texts, scenario, variantLimits, environment, branch } = start;
  return {
    inheritedParams: set,
    variantLimits,
    environment,
    model: typeof model === 'string' ? model : model ? absentFunction : undefined,
    texts,
    drivers: scenario?.models,
    swaps: listChangedModels(branch?.changes),
  };
}

/** A caller names a function model's file from the working folder, and a plan names it from its own. */
export function modelFor(
  model: ModelOverride | undefined,
  { sources }: PlanText,
  from = process.cwd(),
): ModelOverride | undefined {
  if (typeof model !== 'string') return model;
  return withModulePath(model, (path) => portablePath(sources.folder, resolve(from, path)));
}

export function driversFor(
  models: Record<string, string | undefined> = {},
  text: PlanText,
  from?: string,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(models).flatMap(([use, model]) =>
      model === undefined ? [] : [[use, modelFor(model, text, from) as string]],
    ),
  );
}
