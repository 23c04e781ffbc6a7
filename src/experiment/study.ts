import { resolve } from 'node:path';
import type { PlanText } from '../compiler/compile.js';
import { declaresCostCap, readLimits } from '../compiler/read-limits.js';
import type { SweepServices } from '../effects/services.js';
import { FORMAT_VERSION } from '../journal/format.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import { ModelCatalog, type ModelOverride } from '../models/declaration.js';
import type { Model } from '../models/model.js';
import type { Limits } from '../plan/limits.js';
import { DEFAULT_LIMITS } from '../plan/limits.js';
import type { Needs } from '../plan/plan.js';
import { readScope } from '../roles/kit/scope.js';
import { Texts } from '../roles/kit/texts.js';
import { Diagnostics } from '../syntax/diagnostics.js';
import { Fields } from '../syntax/fields.js';
import { parse } from '../syntax/parse.js';
import { type Dataset, readDatasetField } from './dataset/dataset.js';
import type { Scorers } from './scoring/score-trial.js';
import { DeclaredScorer, PASSED, SCORED_NAMES, type Scorer } from './scoring/scorer.js';
import { agentsOf, readVariants, requireAgent, type Variant } from './variants.js';

/** An experiment's file, checked, with its plans compiled. */
export interface Study extends PlanText {
  dataset: Dataset;
  repeats: number;
  variants: Variant[];
  scorers: Scorers;
  /** Each is a baseline and a variant, by their places. */
  comparisons: [number, number][];
  maxCostUsd: number;
  hasCostCap: boolean;
  texts: Texts;
  diagnostics: Diagnostics;
}

const MAX_REPEATS = 1000;

export function fieldsOf({ document }: PlanText): Fields {
  const diagnostics = new Diagnostics();
  const root = parse(document, 'experiment', diagnostics);
  return new Fields('An experiment', root, root.items.slice(1), diagnostics);
}

export function compileStudy(
  text: PlanText,
  model: ModelOverride | undefined,
  texts = new Texts(),
  format = FORMAT_VERSION,
): Study {
  const fields = fieldsOf(text);
  const { diagnostics } = fields;
  const datasetField = fields.get('scenarios') ?? fields.require('dataset');
  if (fields.has('scenarios'))
    fields.get('dataset')?.error('(dataset …) and (scenarios …) cannot both stand here. Keep one.');
  const dataset = datasetField && readDatasetField(datasetField, text.sources.folder);
  const repeats = fields.get('repeats')?.integer(1, MAX_REPEATS) ?? 1;
  const { variants, names } = readVariants(fields, text, model, texts);
  const limits = readSweepLimits(fields);
  const scorers = readScorers(fields, text, { goldColumns: dataset?.gold ?? ['gold'], format, limits }, texts);
  const comparisons =
    readComparisons(fields, names) ?? names.slice(1).map((_, index): [number, number] => [0, index + 1]);
  for (const { each } of scorers.list)
    if (each && variants.length > 0) requireAgent(each, agentsOf(variants), diagnostics);
  for (const { oracles } of variants) {
    if (oracles[0] && dataset?.gold.length === 0)
      diagnostics.error(
        oracles[0],
        'An oracle is given the gold, and there is none. Add (gold COLUMN) to the dataset.',
      );
  }
  fields.finish();
  diagnostics.throwIfErrors();
  return {
    ...text,
    dataset: dataset as Dataset,
    repeats,
    variants,
    scorers,
    comparisons,
    maxCostUsd: limits.max_cost_usd,
    hasCostCap: declaresCostCap(fields),
    texts,
    diagnostics,
  };
}

export function readScorers(
  fields: Fields,
  { sources }: PlanText,
  setup: { goldColumns: string[]; format: number; limits: Limits },
  texts: Texts,
): Scorers {
  const models = new ModelCatalog(fields, sources);
  const scope = readScope(fields, { sources, models, texts, params: {}, names: SCORED_NAMES });
  const scorers: Scorer[] = fields.has('scenarios') ? [PASSED] : [];
  for (const field of fields.each('scorer')) {
    const scorer = new DeclaredScorer(field, scope, setup);
    if (scorers.some(({ name }) => name === scorer.name))
      field.error(`The scorer "${scorer.name}" is declared twice. Rename one.`);
    scorers.push(scorer);
  }
  models.warnOfHosts();
  return { list: scorers, format: setup.format, models: [...models.used.keys()], needs: scope.needs };
}

/** Nothing, if the file names no pair. */
export function readComparisons(fields: Fields, names: string[]): [number, number][] | undefined {
  const pairs = new Map<string, [number, number]>();
  for (const field of fields.each('compare')) {
    const [baseline = '', variant = ''] =
      field.values.length === 2 ? [0, 1].map((at) => field.at(at).choice(names, true)) : [];
    if (field.values.length !== 2) field.error('Write a comparison as (compare BASELINE VARIANT).');
    else if (baseline !== '' && baseline === variant) field.error('This compares a variant with itself. Name two.');
    pairs.set(JSON.stringify([baseline, variant]), [names.indexOf(baseline), names.indexOf(variant)]);
  }
  return pairs.size > 0 ? [...pairs.values()] : undefined;
}

/** The sweep's cost, and the time of its scorers' hooks. */
export function readSweepLimits(fields: Fields): Limits {
  return readLimits(
    fields.get('limits'),
    DEFAULT_LIMITS,
    ['max_cost_usd', 'hook_timeout_s'],
    "An experiment's (limits …)",
  );
}

export function modelsOf({ variants }: Study): Model[] {
  return variants.flatMap(({ compiled }) => compiled.plan.models);
}

/** With its trials on a queue, this machine needs only what the scorers do. */
export function needsOf({ scorers, variants }: Study, { isLocal } = { isLocal: true }): Needs[] {
  return [scorers.needs, ...(isLocal ? variants : []).map(({ compiled }) => compiled.plan.needs)];
}

export function archivesOf({ sources }: Study, { archives }: Pick<SweepEvent, 'archives'>): SweepServices {
  return {
    archiveSizes: new Map(Object.entries(archives).map(([path, bytes]) => [resolve(sources.folder, path), bytes])),
  };
}
