import { resolve } from 'node:path';
import type { Json } from '../base/json.js';
import { suggest } from '../base/text.js';
import type { Compiled, PlanText } from '../compiler/compiled.js';
import { readLimits } from '../compiler/read-limits.js';
import { type Dataset, listAddresses, readDatasetField } from '../dataset/dataset.js';
import type { DownloadOptions } from '../dataset/remote/downloader.js';
import type { SweepServices } from '../effects/services.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { scoresAlone } from '../journal/trial-scores.js';
import type { ReadEnvironment } from '../kit/commands/environment.js';
import { parsePath, type Scope } from '../kit/definition.js';
import { readScope } from '../kit/scope.js';
import { Texts } from '../kit/texts.js';
import { ModelCatalog, type ModelOverride } from '../models/declaration.js';
import type { Model } from '../models/model.js';
import type { Limits } from '../plan/limits.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import type { Needs, Plan } from '../plan/plan.js';
import { isSameName } from '../records/rows/columns.js';
import type { Setting } from '../scoring/method.js';
import { readMetrics } from '../scoring/metrics.js';
import { makeRewardScorer } from '../scoring/reward.js';
import type { Scorers } from '../scoring/score-trial.js';
import { listHiddenColumns, pickScorers } from '../scoring/score-trial.js';
import { DeclaredScorer, PASSED, SCORED_NAMES, type Scorer } from '../scoring/scorer.js';
import { Diagnostics } from '../syntax/diagnostics.js';
import { type Field, Fields } from '../syntax/fields.js';
import { parse } from '../syntax/parse.js';
import type { Analysis } from './analysis.js';
import { readAnalysis } from './analysis.js';
import { checkEnvironmentUse, readStudyEnvironment } from './study-environment.js';
import { listAgents, readVariants, requireAgent, type Variant } from './variants.js';

/** An experiment's file, checked, with its plans compiled. */
export interface Study extends PlanText {
  dataset: Dataset;
  environment: ReadEnvironment | undefined;
  repeats: number;
  seed: number;
  /** `(optimize …)`, which a sweep leaves unread, and what it is read in. */
  optimize: Field | undefined;
  scope: Scope;
  /** The file of `(overrides …)`, which only a rescoring reads. */
  overridesPath: string | undefined;
  variants: Variant[];
  /** Each variant with each value of `(vary …)`, once `(optimize …)` has been read. */
  varied?: Compiled[];
  scorers: Scorers;
  analysis: Analysis;
  maxCostUsd: number;
  texts: Texts;
  diagnostics: Diagnostics;
}

const MAX_REPEATS = 1000;

export function parseExperiment({ document }: PlanText): Fields {
  const diagnostics = new Diagnostics();
  const root = parse(document, 'experiment', diagnostics);
  return new Fields('An experiment', root, root.items.slice(1), diagnostics);
}

/** What a sweep is given besides its file. */
interface StudySetup {
  model?: ModelOverride;
  /** The built-in texts, as a journal archived them. */
  texts?: Record<string, string>;

  /** In place of the dataset's file. */
  rows?: Json[];
}

export function compileStudy(text: PlanText, { model, texts: archived, rows }: StudySetup): Study {
  const fields = parseExperiment(text);
  const { diagnostics } = fields;
  const [first, second] = ['scenarios', 'tasks', 'dataset'].flatMap((name) => fields.get(name) ?? []);
  second?.error(`(${second.name} …) and (${first?.name} …) cannot both stand here. Keep one.`);
  const datasetField = first ?? (rows ? undefined : fields.require('dataset'));
  const dataset = readDatasetField(datasetField, fields.form, text.sources, rows);
  const texts = new Texts(archived);
  const repeats = fields.get('repeats')?.integer(1, MAX_REPEATS) ?? 1;
  const seed = fields.get('seed')?.integer(Number.NEGATIVE_INFINITY) ?? 0;
  const optimize = fields.get('optimize');
  const environment = readStudyEnvironment(fields, text, texts);
  const { variants, names } = readVariants(fields, text, { model, texts, environment: environment?.text });
  const limits = readSweepLimits(fields);
  const goldColumns = datasetField || rows ? dataset.gold : ['gold'];
  const scorers = readScorers(fields, text, { goldColumns, limits, variants: names }, texts);
  const findPlan = (place: number): Plan | undefined =>
    variants.find(({ name }) => name === names[place]?.name)?.compiled.plan;
  const analysis = readAnalysis(fields, names, scorers, { repeats, findPlan });
  dataset.hidden = [
    ...dataset.hidden,
    ...listHiddenColumns(scorers).filter((name) => !goldColumns.some((gold) => isSameName(gold, name))),
  ];
  const overrides = fields.get('overrides');
  if (overrides)
    diagnostics.warn(
      overrides.form,
      'A sweep leaves these overrides out. "sim-agent report SWEEP --rescore FILE" applies them.',
    );
  if (variants.length > 0) requireScoredAgents(scorers, listAgents(variants), diagnostics);
  for (const { oracles } of variants) {
    if (oracles[0] && goldColumns.length === 0)
      diagnostics.error(
        oracles[0],
        'An oracle is given the gold, and there is none. Add (gold COLUMN) to the dataset.',
      );
  }
  checkEnvironmentUse(fields, variants, scorers);
  fields.finish();
  diagnostics.throwIfErrors();
  return {
    ...text,
    dataset,
    environment,
    repeats,
    seed,
    optimize,
    scope: scorers.scope,
    overridesPath: overrides?.values[0]?.text,
    variants,
    scorers,
    analysis,
    maxCostUsd: limits.max_cost_usd,
    texts,
    diagnostics,
  };
}

export function readScorers(
  fields: Fields,
  { sources }: PlanText,
  setup: Setting & { limits: Limits },
  texts: Texts,
): Scorers & { scope: Scope } {
  const models = new ModelCatalog(fields, sources);
  const scope = readScope(fields, {
    sources,
    models,
    texts,
    params: {},
    names: SCORED_NAMES,
    hasEnvironment: true,
  });
  const scorers: Scorer[] = fields.has('scenarios') ? [PASSED] : [];
  for (const tasks of fields.each('tasks').slice(0, 1)) {
    scorers.push(makeRewardScorer(parsePath(tasks.at(0)) ?? '', sources.folder));
    scope.needs.sandbox = true;
  }
  for (const field of fields.each('scorer')) {
    const scorer = new DeclaredScorer(field, scope, setup);
    if (scorers.some(({ name }) => name === scorer.name))
      field.error(`The scorer "${scorer.name}" is declared twice. Rename one.`);
    scorers.push(scorer);
  }
  checkOnlyFailed(scorers);
  const metrics = readMetrics(fields, { ...setup, scorers, scope });
  models.warnOfHosts();
  return { list: scorers, metrics, models: [...models.used.keys()], needs: scope.needs, folder: sources.folder, scope };
}

function checkOnlyFailed(scorers: Scorer[]): void {
  const names = scorers.flatMap(({ name, method }) => (scoresAlone(method) ? name : []));
  for (const { field, scorers: named } of scorers.flatMap(({ method }) => method.onlyFailed ?? [])) {
    if (names.length === 0)
      field.error(
        'No scorer here says which trials failed. Add that scorer to this file. A rescoring reuses what its judge said.',
      );
    for (const { text } of named.filter((form) => names.length > 0 && !names.includes(form.text)))
      field.error(`There is no scorer "${text}" of single outputs.${suggest(text, names)}`);
  }
}

export function requireScoredAgents({ list }: Scorers, agents: string[], diagnostics: Diagnostics): void {
  for (const form of list.flatMap(({ each, of }) => [each ?? [], of ?? []].flat()))
    requireAgent(form, agents, diagnostics);
}

/** The scorers of an experiment's text, for the variants and the rows of a record. */
export function readRecordedScorers(
  start: SweepEvent,
  text: PlanText,
  fields = parseExperiment(text),
): Scorers & { scope: Scope } {
  const scorers = readScorers(fields, text, { ...start, limits: readSweepLimits(fields) }, new Texts(start.texts));
  return start.basis ? { ...scorers, ...pickScorers(scorers, [start.basis.scorer]) } : scorers;
}

/** The sweep's cost, and the time and the calls of its scorers' hooks. */
export function readSweepLimits(fields: Fields): Limits {
  return readLimits(
    fields.get('limits'),
    DEFAULT_LIMITS,
    ['max_cost_usd', 'hook_timeout_s', 'max_hook_calls'],
    "An experiment's (limits …)",
  );
}

/** Must come before the rows are read. */
export async function downloadFiles({ dataset, diagnostics }: Study, options: DownloadOptions): Promise<void> {
  if (listAddresses(dataset).length === 0 && !dataset.files?.hosts.length) return;
  const { downloadDataset } = await import('../dataset/remote/download-dataset.js');
  await downloadDataset(dataset, diagnostics, options);
}

export function listModels({ variants }: Study): Model[] {
  return variants.flatMap(({ compiled }) => compiled.plan.models);
}

/** With its trials on a queue, this machine needs only what the scorers do. */
export function listNeeds({ scorers, variants }: Study, { isLocal } = { isLocal: true }): Needs[] {
  return [scorers.needs, ...(isLocal ? variants : []).map(({ compiled }) => compiled.plan.needs)];
}

export function freezeArchives({ sources }: Study, { archives }: Pick<SweepEvent, 'archives'>): SweepServices {
  return {
    archiveSizes: new Map(Object.entries(archives).map(([path, bytes]) => [resolve(sources.folder, path), bytes])),
  };
}

export function hasEnvironment({ variants }: Study): boolean {
  return variants.some(({ compiled }) => compiled.plan.environment);
}
